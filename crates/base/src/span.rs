//! Places in the source.

/// Where in a macro's body a token was spelt. [`SourceMap::macro_history`](crate::SourceMap::macro_history) reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(pub(crate) u32);

impl Origin {
    /// The text stands where the span says.
    pub const SOURCE: Self = Self(0);

    /// The origin of the token that starts `offset` bytes into the body whose expansion is `self`.
    #[inline]
    pub fn at(self, offset: u32) -> Self {
        if self == Self::SOURCE { self } else { Self(self.0 + offset) }
    }
}

/// A range of positions in the [`SourceMap`](crate::SourceMap).
///
/// The range is always text that the user sees outside any macro definition: a token from a macro's body has the
/// range of the outermost invocation. So joining spans and finding a line need no look at the history, which only
/// diagnostics read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub origin: Origin,
}

impl Span {
    /// No place: built-in declarations, and faults of the program as a whole.
    pub const NONE: Self = Self::new(0, 0);

    #[inline]
    pub const fn new(start: u32, end: u32) -> Self {
        Self { start, end, origin: Origin::SOURCE }
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.start == 0
    }

    /// From the start of `self` to the end of `last`.
    #[inline]
    pub fn to(self, last: Self) -> Self {
        let origin = if self.end >= last.end { self.origin } else { Origin::SOURCE };
        Self { start: self.start, end: self.end.max(last.end), origin }
    }

    /// The empty span just past this one.
    pub fn after(self) -> Self {
        Self { start: self.end, ..self }
    }
}
