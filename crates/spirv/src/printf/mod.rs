//! `NonSemantic.DebugPrintf`: its format strings, and its calls as writes to a buffer. `docs/printf.md` has the layout.

mod calls;
mod catalog;
mod check;
mod decode;
mod format;
mod instrument;
mod render;

pub use catalog::Catalog;
pub use check::{Mismatch, check};
pub use decode::{Decoded, Decoder, Message};
pub use format::{ArgumentType, Class, Format};
pub use instrument::{Placement, instrument};
pub use render::Argument;

use crate::binary::ReadError;

/// The name of the extended instruction set.
pub const SET: &str = "NonSemantic.DebugPrintf";

/// The flags and the count of words requested.
pub const BUFFER_HEADER_WORDS: usize = 2;
/// The size, the shader id, the ordinal and the format's id.
pub const RECORD_HEADER_WORDS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("at byte {offset}: {problem}")]
    Module { offset: usize, problem: &'static str },
    #[error("at byte {offset} of the buffer: {problem}")]
    Buffer { offset: usize, problem: String },
    #[error("binding {binding} of set {set} is in use, so the printf buffer needs another place")]
    BindingInUse { set: u32, binding: u32 },
}
