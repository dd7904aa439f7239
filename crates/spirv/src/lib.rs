//! Internal to chiaro: SPIR-V's grammar, and its binary and text forms with ids kept.
//!
//! Opcodes and enumerants are numbers with named constants rather than Rust enums, so that one which the grammar
//! does not know still passes through.

#[macro_use]
mod enumeration;
#[rustfmt::skip]
mod constants;
pub mod grammar;
mod target;

pub use constants::*;
pub use target::{Client, Target, Version};

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
