//! Internal to chiaro: the arithmetic of every operation, written once.
//!
//! Constant expressions, folding and the interpreter all call it, so they cannot disagree. No result depends on the
//! host's C library.

mod numeric;

pub use numeric::{Numeric, Scalar, ScalarKind, Shape};
