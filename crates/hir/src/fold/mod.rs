//! Constant expressions.
//!
//! Operators are folded scalar by scalar, so every specialised operation is a scalar and every constant vector
//! has its components at hand, specialised or not.

mod builtin;
mod composite;
mod operator;
mod specialization;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

use crate::{BinaryOp, ConstantId, ExpressionKind, LogicalOp, Module, TypeId};

/// Enough for the components of any numeric type.
type Parts = SmallVec<[ConstantId; 16]>;

impl Module {
    /// The value of an expression of type `ty` whose operands are all constants. Where some depend on
    /// specialisation, so does the result; it is `None` if SPIR-V cannot work it out before the shader runs.
    pub fn fold(&mut self, kind: ExpressionKind, ty: TypeId) -> Option<ConstantId> {
        match kind {
            ExpressionKind::Constant(constant) => Some(constant),
            _ if ty == TypeId::ERROR => None,
            ExpressionKind::Member { base, index } => self.part(self.constant_of(base)?, index as usize),
            ExpressionKind::Index { base, index } => {
                self.part(self.constant_of(base)?, self.integer_of(index)?.try_into().ok()?)
            }
            ExpressionKind::Swizzle { base, swizzle } => self.fold_swizzle(self.constant_of(base)?, swizzle, ty),
            ExpressionKind::Unary { op, operand } => self.fold_unary(op, self.constant_of(operand)?, ty),
            ExpressionKind::Binary { op, left, right } => {
                self.fold_binary(op, self.constant_of(left)?, self.constant_of(right)?, ty)
            }
            ExpressionKind::Logical { op, left, right } => {
                let op = if op == LogicalOp::And { BinaryOp::And } else { BinaryOp::Or };
                self.fold_binary(op, self.constant_of(left)?, self.constant_of(right)?, ty)
            }
            ExpressionKind::Conditional { condition, accept, reject } => {
                self.fold_choice(self.constant_of(condition)?, self.constant_of(accept)?, self.constant_of(reject)?)
            }
            ExpressionKind::Convert(operand) => self.convert_constant(self.constant_of(operand)?, ty),
            ExpressionKind::Construct { constructor, arguments } => {
                let arguments = self.expression_lists[arguments].iter().map(|&argument| self.constant_of(argument));
                self.fold_constructor(constructor, &arguments.collect::<Option<Parts>>()?, ty)
            }
            ExpressionKind::Builtin { recipe, arguments } => self.fold_builtin(recipe, arguments),
            _ => None,
        }
    }
}
