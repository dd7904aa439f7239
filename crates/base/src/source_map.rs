//! What a position means: its file, line, inclusion and macro history.

use std::sync::Arc;

use crate::{Arena, Origin, Source, Span, Symbol};

crate::define_id! {
    /// One reading of a file. A header that is included twice has two ids and one [`Source`].
    pub struct FileId;
}

/// A physical place in a file. Lines and columns count from 1; a column is a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: FileId,
    pub offset: u32,
    pub line: u32,
    pub column: u32,
}

/// The effect of a `#line` directive.
#[derive(Clone, Copy, Debug)]
pub struct LineMarker {
    /// The position of the start of the line after the directive.
    pub position: u32,
    /// What that line is to be called.
    pub presumed: PresumedLocation,
}

/// A place as `#line` directives name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PresumedLocation {
    pub line: u32,
    /// A file name that replaces the real one.
    pub name: Option<Symbol>,
    /// GLSL's source string number.
    pub string_number: u32,
}

/// One level of a span's macro history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MacroStep {
    pub name: Symbol,
    /// The position in the macro's body at which the token, or the inner invocation, is spelt.
    pub position: u32,
}

struct File {
    source: Arc<Source>,
    start: u32,
    included_at: Span,
    markers: Vec<LineMarker>,
}

struct Expansion {
    first: Origin,
    name: Symbol,
    body_start: u32,
    /// The origin of the macro's name at the invocation.
    parent: Origin,
}

/// All the text of one compile, laid end to end in one space of positions. Position 0 is no place.
#[derive(Default)]
pub struct SourceMap {
    files: Arena<FileId, File>,
    /// Each expansion owns one origin for each byte of the macro's body, so a token's history costs it no storage.
    expansions: Vec<Expansion>,
    last_origin: u32,
}

impl SourceMap {
    /// Gives `source` a range of positions, with one more for its end. `None` if the space of 4 GiB is used up.
    pub fn add(&mut self, source: Arc<Source>, included_at: Span) -> Option<FileId> {
        let start = self.files.values().last().map_or(1, |file| file.start + file.source.text().len() as u32 + 1);
        start.checked_add(u32::try_from(source.text().len() + 1).ok()?)?;
        Some(self.files.push(File { source, start, included_at, markers: Vec::new() }))
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        self.files.ids()
    }

    pub fn source(&self, file: FileId) -> &Arc<Source> {
        &self.files[file].source
    }

    /// The position of the file's first byte.
    pub fn start(&self, file: FileId) -> u32 {
        self.files[file].start
    }

    /// The `#include` that brought the file in, or [`Span::NONE`].
    pub fn included_at(&self, file: FileId) -> Span {
        self.files[file].included_at
    }

    /// The file that holds `position`, unless that is no place.
    pub fn file_of(&self, position: u32) -> Option<FileId> {
        self.files.values().partition_point(|file| file.start <= position).checked_sub(1).map(FileId::new)
    }

    pub fn locate(&self, position: u32) -> Option<Location> {
        let file = self.file_of(position)?;
        let (source, offset) = (self.source(file), position - self.start(file));
        let line = source.line_of(offset);
        Some(Location { file, offset, line, column: offset - source.line_start(line) + 1 })
    }

    /// The text under `span`, as far as the file in which it starts goes.
    pub fn text(&self, span: Span) -> &str {
        let Some(file) = self.file_of(span.start) else { return "" };
        let (text, start) = (self.source(file).text(), self.start(file));
        text.get((span.start - start) as usize..text.len().min((span.end - start) as usize)).unwrap_or("")
    }

    /// Records a `#line`. The markers of a file must come in order.
    pub fn add_line_marker(&mut self, file: FileId, marker: LineMarker) {
        self.files[file].markers.push(marker);
    }

    /// What the `#line` directives before `location` call it.
    pub fn presume(&self, location: Location) -> PresumedLocation {
        let File { source, start, markers, .. } = &self.files[location.file];
        let before = markers.partition_point(|marker| marker.position <= start + location.offset);
        let Some(marker) = markers[..before].last() else {
            return PresumedLocation { line: location.line, name: None, string_number: 0 };
        };
        let lines_on = location.line - source.line_of(marker.position - start);
        PresumedLocation { line: marker.presumed.line.saturating_add(lines_on), ..marker.presumed }
    }

    /// Records one expansion of the macro `name`, and returns the origin of the first byte of its body. If origins
    /// run out, later expansions go without history; their spans stay right.
    #[inline]
    pub fn add_expansion(&mut self, name: Symbol, body: Span, parent: Origin) -> Origin {
        let Some(last) = self.last_origin.checked_add(body.end - body.start + 1) else { return Origin::SOURCE };
        let first = Origin(self.last_origin + 1);
        self.last_origin = last;
        self.expansions.push(Expansion { first, name, body_start: body.start, parent });
        first
    }

    /// The macros that `span` came through, innermost first.
    pub fn macro_history(&self, span: Span) -> impl Iterator<Item = MacroStep> {
        let mut origin = span.origin;
        std::iter::from_fn(move || {
            let before = self.expansions.partition_point(|expansion| expansion.first.0 <= origin.0);
            let expansion = self.expansions[..before].last()?;
            let position = expansion.body_start + (origin.0 - expansion.first.0);
            origin = expansion.parent;
            Some(MacroStep { name: expansion.name, position })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map_of(texts: &[&str]) -> (SourceMap, Vec<FileId>) {
        let mut map = SourceMap::default();
        let files = texts.iter().map(|&text| map.add(Arc::new(Source::new("f", text)), Span::NONE).unwrap()).collect();
        (map, files)
    }

    #[test]
    fn positions_find_their_file_line_and_column() {
        let (map, files) = map_of(&["ab", "c\nde"]);
        let location = map.locate(map.start(files[1]) + 3);
        assert_eq!(location, Some(Location { file: files[1], offset: 3, line: 2, column: 2 }));
        assert_eq!(map.locate(Span::NONE.start), None);
    }

    #[test]
    fn a_line_marker_renumbers_what_follows() {
        let (mut map, files) = map_of(&["#line 40\na\nb"]);
        let presumed = PresumedLocation { line: 40, name: None, string_number: 2 };
        map.add_line_marker(files[0], LineMarker { position: 10, presumed });
        assert_eq!([1, 10, 12].map(|position| map.presume(map.locate(position).unwrap()).line), [1, 40, 41]);
    }

    #[test]
    fn history_runs_from_the_inner_macro_to_the_outer() {
        let (mut map, _) = map_of(&["x"]);
        let (inner, outer) = (Symbol::new(1), Symbol::new(2));
        let in_outer = map.add_expansion(outer, Span::new(20, 30), Origin::SOURCE).at(4);
        let in_inner = map.add_expansion(inner, Span::new(5, 9), in_outer).at(1);
        let history: Vec<_> = map.macro_history(Span { start: 1, end: 2, origin: in_inner }).collect();
        assert_eq!(history, [MacroStep { name: inner, position: 6 }, MacroStep { name: outer, position: 24 }]);
    }
}
