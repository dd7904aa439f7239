//! Precision qualifiers (GLSL 4.60 §4.7).

use chiaro_hir::{Precision, TypeId};

use crate::checker::Checker;

impl Checker<'_> {
    /// `precision`, if a value of `ty` can have one.
    pub fn precision_for(&self, ty: TypeId, precision: Precision) -> Precision {
        if ty == TypeId::BOOL { Precision::None } else { precision }
    }
}
