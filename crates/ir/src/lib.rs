//! Internal to chiaro: the hub that every front end fills and every back end reads.
//!
//! The model is SPIR-V's: its opcodes, one space of ids, and blocks with merge instructions. Three things differ.
//! Capabilities and extensions are [worked out](requirements) rather than stored. Debug information is
//! [typed data](debug) that only the writer turns into instructions. And operands say whether they are ids, so an
//! instruction that the grammar does not know still passes through.
//!
//! This crate knows no source language and no `Session`: a module may as well come from another compiler.

pub mod debug;
mod declare;
mod edit;
mod error;
mod flow;
mod halt;
mod instruction;
mod limit;
mod module;
mod read;
mod requirements;
mod shape;
#[cfg(test)]
mod testing;
mod verify;
mod write;

pub use edit::{Editor, Marks};
pub use error::Error;
pub use flow::{Flow, Node};
pub use halt::does_work;
pub use instruction::{Id, Instruction, Operand, RECORD, ends_block, read_string, string_operands};
pub use limit::Limit;
pub use module::{Block, EntryPoint, Function, Module};
pub use read::{ReadError, read, read_numbered, read_structured};
pub use requirements::{Requirements, requirements};
pub use verify::verify;
pub use write::write;
