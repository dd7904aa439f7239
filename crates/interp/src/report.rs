//! What a run has to say.

use std::fmt;

use chiaro_ir::{Id, Module};

use crate::Buffer;

/// Why a run could not start, or had to end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", .place.as_ref().map_or(String::new(), |place| format!("{place}: ")))]
pub struct Error {
    pub message: String,
    pub place: Option<Place>,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), place: None }
    }

    #[cold]
    pub(crate) fn unsupported(module: &Module, id: Id, what: impl fmt::Display) -> Self {
        Self { message: format!("the interpreter does not support {what}"), place: Place::of(module, id) }
    }

    #[cold]
    pub(crate) fn malformed(module: &Module, id: Id) -> Self {
        Self { message: format!("the operands of {:?} do not fit it", module[id].op), place: Place::of(module, id) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// 0 if it is not known.
    pub column: u32,
}

impl Place {
    pub(crate) fn of(module: &Module, id: Id) -> Option<Self> {
        let start = module.debug.locations[module[id].location].range?.start;
        Some(Self { file: module.debug.files[start.file].name.clone(), line: start.line, column: start.column })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)?;
        if self.column > 0 { write!(formatter, ":{}", self.column) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Invocation {
    /// With its global id.
    Compute([u32; 3]),
    Vertex(u32),
    Pixel([u32; 2]),
}

impl fmt::Display for Invocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compute([x, y, z]) => write!(formatter, "invocation ({x}, {y}, {z})"),
            Self::Vertex(index) => write!(formatter, "vertex {index}"),
            Self::Pixel([x, y]) => write!(formatter, "pixel ({x}, {y})"),
        }
    }
}

/// What a printf wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub text: String,
    pub place: Option<Place>,
    pub invocation: Invocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    OutOfBounds,
    Uninitialized,
    Race,
    DivergentBarrier,
    DivisionByZero,
    Unreachable,
    Nan,
}

impl FaultKind {
    pub fn code(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::Uninitialized => "uninitialized",
            Self::Race => "race",
            Self::DivergentBarrier => "divergent-barrier",
            Self::DivisionByZero => "division-by-zero",
            Self::Unreachable => "unreachable",
            Self::Nan => "nan",
        }
    }
}

/// Undefined behaviour, as it first happened at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub instruction: Id,
    pub place: Option<Place>,
    pub invocation: Invocation,
    /// How often it happened.
    pub count: u64,
}

/// Printing in an endless loop must not fill the memory before the step limit ends it.
const MOST_PRINTED_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Those of the inputs, as the run left them.
    pub buffers: Vec<Buffer>,
    /// For each buffer, the end of the last byte that was written.
    pub written: Vec<usize>,
    pub messages: Vec<Message>,
    /// The messages that came after 64 MiB of others.
    pub dropped_messages: u64,
    pub faults: Vec<Fault>,
    /// Summed over invocations.
    pub instructions: u64,
    /// What ended the run early.
    pub failure: Option<Error>,
    printed_bytes: usize,
}

impl Outcome {
    pub(crate) fn new(buffers: Vec<Buffer>) -> Self {
        Self { written: vec![0; buffers.len()], buffers, ..Self::default() }
    }

    pub(crate) fn print(&mut self, message: impl FnOnce() -> Message) {
        if self.printed_bytes > MOST_PRINTED_BYTES {
            self.dropped_messages += 1;
        } else {
            let message = message();
            self.printed_bytes += size_of::<Message>() + message.text.len();
            self.messages.push(message);
        }
    }

    /// Appends what a later part of the run has to say.
    pub(crate) fn absorb(&mut self, later: Self) {
        later.messages.into_iter().for_each(|message| self.print(|| message));
        self.dropped_messages += later.dropped_messages;
        self.instructions += later.instructions;
        self.failure = self.failure.take().or(later.failure);
        for fault in later.faults {
            let key = |fault: &Fault| (fault.kind, fault.instruction, std::mem::discriminant(&fault.invocation));
            let has_nan = self.faults.iter().any(|known| known.kind == FaultKind::Nan);
            match self.faults.iter_mut().find(|known| key(known) == key(&fault)) {
                _ if fault.kind == FaultKind::Nan && has_nan => {}
                Some(known) => known.count += fault.count,
                None => self.faults.push(fault),
            }
        }
    }
}
