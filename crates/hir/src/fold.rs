//! Constant expressions.

use crate::{ConstantId, ConstantKind, ExpressionKind, Module, TypeId};

impl Module {
    /// The value of an expression of type `ty` whose operands are all constants. Where some depend on
    /// specialisation, so does the result; it is `None` if SPIR-V cannot work it out before the shader runs.
    pub fn fold(&mut self, kind: ExpressionKind, _ty: TypeId) -> Option<ConstantId> {
        if let ExpressionKind::Constant(constant) = kind { Some(constant) } else { None }
    }

    /// The value of an integer constant when nothing is specialised.
    pub fn default_integer(&self, constant: ConstantId) -> Option<i128> {
        match self.constants[constant].kind {
            ConstantKind::Specializable { default, .. } => Some(default.into()),
            _ => self.constants.as_integer(constant),
        }
    }
}
