//! Internal to chiaro: the arithmetic of every operation, written once.
//!
//! Constant expressions, folding and the interpreter all call it, so they cannot disagree. No result depends on the
//! host or its C library, nothing allocates, and nothing panics: where SPIR-V leaves a result undefined, it is fixed.
//!
//! A scalar travels as its bits, zero-extended to a `u64`; a boolean is 0 or 1. [`unary`] and [`binary`] work on those.
//! [`evaluate`] and [`evaluate_glsl`] work on whole [`Value`]s. `None` means that the instruction is not arithmetic, or
//! that the operands do not fit it.

mod algebra;
mod float;
mod glsl;
mod instruction;
mod integer;
mod numeric;
mod scalar;
mod value;

pub use glsl::{evaluate_glsl, evaluate_glsl_pair, glsl_component};
pub use instruction::{evaluate, evaluate_pair};
pub use numeric::{Numeric, Scalar, ScalarKind, Shape};
pub use scalar::{binary, unary};
pub use value::Value;
