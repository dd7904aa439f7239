//! Internal to chiaro: SPIR-V's grammar, and its binary and text forms with ids kept.
//!
//! Opcodes and enumerants are numbers with named constants rather than Rust enums, so that one which the grammar
//! does not know still passes through.

#[macro_use]
mod enumeration;
mod assemble;
pub mod binary;
#[rustfmt::skip]
mod constants;
mod disassemble;
mod friendly_names;
pub mod grammar;
mod number;
pub mod operand;
pub mod printf;
mod target;

pub use assemble::{TextError, assemble};
pub use constants::*;
pub use disassemble::{IdStyle, disassemble};
pub use number::NumberType;
pub use target::{Client, Target, Version};

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
