//! SPIR-V between binary and the text that spirv-as and spirv-dis use.
//!
//! ```
//! use chiaro::{Optimization, Source, spirv};
//!
//! let listing = Source::new("empty.spvasm", r#"
//!     OpCapability Shader
//!     OpMemoryModel Logical GLSL450
//!     OpEntryPoint GLCompute %main "main"
//!     OpExecutionMode %main LocalSize 1 1 1
//!     %unused = OpTypeBool
//!     %void = OpTypeVoid
//!     %signature = OpTypeFunction %void
//!     %main = OpFunction %void None %signature
//!     %start = OpLabel
//!     OpReturn
//!     OpFunctionEnd"#);
//! let words = spirv::assemble(&listing).output.expect("the listing is well formed");
//! let optimised = spirv::optimize(&words, Optimization::Size).output.expect("the module is valid");
//! assert!(!spirv::disassemble(&optimised, spirv::Ids::Friendly)?.contains("OpTypeBool"));
//! # Ok::<(), spirv::Error>(())
//! ```

use chiaro_base::{Session, Span};
use chiaro_spirv::IdStyle;
use chiaro_spirv::binary::{self, ReadError};

use crate::pipeline::Code;
use crate::{Optimization, Outcome, Source};

/// Why some bytes or words are not a module. It displays with the offset of the fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(ReadError);

/// How a listing spells ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ids {
    /// By debug name, type or value where they have one: `%v4float`.
    #[default]
    Friendly,
    /// By number, which [`assemble`] keeps: `%7`.
    Raw,
}

/// The words of a file in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    binary::words_from_bytes(bytes).map_err(Error)
}

/// Lists a module. An instruction that does not fit the grammar appears as `OpUnknown`, with its words.
pub fn disassemble(words: &[u32], ids: Ids) -> Result<String, Error> {
    chiaro_spirv::disassemble(words, if ids == Ids::Raw { IdStyle::Raw } else { IdStyle::Friendly }).map_err(Error)
}

/// Assembles a listing, without validating it. The version is that of the comment `; Version:` at its top, or 1.6.
pub fn assemble(source: &Source) -> Outcome<Vec<u32>> {
    let mut session = Session::default();
    let start = session.sources.add(source.0.clone(), Span::NONE).map(|file| session.sources.start(file));
    let words = chiaro_spirv::assemble(source.text()).map_err(|error| {
        let (first, end) = (error.range.start as u32, error.range.end as u32);
        let span = start.map_or(Span::NONE, |start| Span::new(start + first, start + end));
        session.error(Code::Assembly, span, error.message).emit()
    });
    Outcome::new(&session, false, words.ok())
}

/// Optimises any compiler's module. It keeps its version, its entry points and the level of its debug information.
pub fn optimize(words: &[u32], optimization: Optimization) -> Outcome<Vec<u32>> {
    let mut session = Session::default();
    let optimized = chiaro_ir::read_structured(words)
        .map_err(|error| (Code::InvalidModule, error.to_string()))
        .and_then(|mut module| {
            // The writer refuses an opcode that the grammar lacks, since its ids cannot be told from its numbers.
            if module.unknown.is_none() {
                crate::optimize::optimize(&mut module, optimization);
            }
            // The reader is no whole validator, and what it misses may have misled the passes.
            let invalid = |error| (Code::InvalidModule, format!("the module cannot be optimised: {error}"));
            chiaro_ir::verify(&module).map_err(invalid)?;
            chiaro_ir::write(&module).map_err(|error| (Code::Unwritable, error.to_string()))
        });
    let words = optimized.map_err(|(code, message)| session.error(code, Span::NONE, message).emit());
    Outcome::new(&session, false, words.ok())
}
