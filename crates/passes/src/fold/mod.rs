//! Rewrites of one pure instruction. Each gives the very same bits, for NaN, infinity and both zeros too.

mod algebra;
mod composite;

use chiaro_eval::{Scalar, Value};
use chiaro_ir::{Editor, Id, Marks, Operand};
use chiaro_spirv::{GlslStd450, Op};
use smallvec::SmallVec;

use crate::build::operand;
use crate::constant;
use crate::facts::Facts;

/// How often one instruction is rewritten, and so how far it looks through those before it.
const MOST_STEPS: usize = 32;

enum Folded {
    /// Another value is the same.
    To(Id),
    /// The instruction has been rewritten, and may fold further.
    Again,
}

/// The value that can stand for `id`, if there is one. Otherwise `id` may have been given a simpler form.
pub(crate) fn fold(ir: &mut Editor, facts: &Facts, id: Id) -> Option<Id> {
    let ty = ir[id].ty?;
    for _ in 0..MOST_STEPS {
        let folded = match ir[id].op {
            Op::AccessChain | Op::InBoundsAccessChain if ir.operands(id).len() > 1 => {
                drop_signs(ir, id);
                return None;
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => return Some(operand(ir, id, 0)),
            Op::Undef => return Some(ir.undefined(ty)),
            op if (Op::VectorExtractDynamic..=Op::CompositeInsert).contains(&op) || op == Op::CopyLogical => {
                composite::fold(ir, id, ty)
            }
            _ if ir.marks(id).contains(Marks::PRECISE) => None,
            _ => evaluate(ir, facts, id, ty).map(Folded::To).or_else(|| algebra::fold(ir, facts, id, ty)),
        };
        if let Folded::To(value) = folded? {
            return Some(value);
        }
    }
    None
}

/// An index that has become a negative constant makes the module invalid, even where it is never reached.
fn drop_signs(ir: &mut Editor, chain: Id) {
    for at in 1..ir.operands(chain).len() {
        let index = operand(ir, chain, at);
        let Some(bits) = constant::bits(ir, index) else { continue };
        let scalar = constant::scalar(ir, crate::build::type_of(ir, index)).filter(|scalar| scalar.is_signed());
        if scalar.is_some_and(|scalar| bits >> (scalar.bits() - 1) & 1 != 0) {
            let unsigned = ir.uint(u32::MAX);
            ir.set_operand(chain, at, unsigned);
        }
    }
}

/// The result, if all operands are known.
fn evaluate(ir: &mut Editor, facts: &Facts, id: Id, ty: Id) -> Option<Id> {
    let op = ir[id].op;
    let operands = &ir.operands(id)[if op == Op::ExtInst { 2 } else { 0 }..];
    operands.iter().all(|operand| operand.as_id().is_none_or(|id| constant::is_known(ir, id))).then_some(())?;
    let result = constant::numeric(ir, ty).filter(|_| !facts.is_only_stored(ir, ty))?;
    let value = |operand: &Operand| match *operand {
        Operand::Id(id) => constant::value(ir, id),
        Operand::Literal(word) => Some(Value::scalar(Scalar::U32, word.into())),
    };
    let values: SmallVec<[Value; 3]> = operands.iter().map(value).collect::<Option<_>>()?;
    let has_floats = result.scalar.is_float() || values.iter().any(|value| value.ty().scalar.is_float());
    let value = match op {
        _ if has_floats && !facts.has_default_floats => None,
        Op::ExtInst => chiaro_eval::evaluate_glsl(GlslStd450(ir.literal_at(id, 1)?), result, &values),
        _ => chiaro_eval::evaluate(op, result, &values),
    };
    let value = value.filter(|value| value.components().len() == usize::from(result.shape.components()))?;
    Some(constant::make(ir, ty, result.scalar, value.components()))
}

/// Floats are left out: of two NaNs, a device may prefer the first.
pub(crate) fn is_commutative(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd
            | Op::IMul
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::IEqual
            | Op::INotEqual
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalEqual
            | Op::LogicalNotEqual
    )
}

/// `if (!c) a else b` is `if (c) b else a`.
pub(crate) fn fold_negated_condition(ir: &mut Editor, terminator: Id) {
    if let (Op::BranchConditional, &[Operand::Id(condition), accept, reject]) =
        (ir[terminator].op, ir.operands(terminator))
        && ir[condition].op == Op::LogicalNot
    {
        let condition = operand(ir, condition, 0);
        ir.rewrite(terminator, Op::BranchConditional, &[condition.into(), reject, accept]);
    }
}

fn rewrite(ir: &mut Editor, id: Id, op: Op, operands: &[Id]) -> Option<Folded> {
    ir.rewrite(id, op, &operands.iter().copied().map(Operand::Id).collect::<crate::build::Operands>());
    Some(Folded::Again)
}
