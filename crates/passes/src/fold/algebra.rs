//! Identities of numbers and booleans.

use chiaro_eval::{Scalar, binary};
use chiaro_ir::{Editor, Id, Marks, Operand};
use chiaro_spirv::Op;

use super::{Folded, is_commutative, rewrite};
use crate::build::type_of;
use crate::constant;
use crate::facts::Facts;

/// Comparisons of which exactly one holds, whatever the operands.
const OPPOSITES: [[Op; 2]; 12] = [
    [Op::IEqual, Op::INotEqual],
    [Op::ULessThan, Op::UGreaterThanEqual],
    [Op::SLessThan, Op::SGreaterThanEqual],
    [Op::UGreaterThan, Op::ULessThanEqual],
    [Op::SGreaterThan, Op::SLessThanEqual],
    [Op::LogicalEqual, Op::LogicalNotEqual],
    [Op::FOrdEqual, Op::FUnordNotEqual],
    [Op::FUnordEqual, Op::FOrdNotEqual],
    [Op::FOrdLessThan, Op::FUnordGreaterThanEqual],
    [Op::FOrdGreaterThan, Op::FUnordLessThanEqual],
    [Op::FOrdLessThanEqual, Op::FUnordGreaterThan],
    [Op::FOrdGreaterThanEqual, Op::FUnordLessThan],
];

pub(super) fn fold(ir: &mut Editor, facts: &Facts, id: Id, ty: Id) -> Option<Folded> {
    let op = ir[id].op;
    match *ir.operands(id) {
        [Operand::Id(a)] => unary(ir, facts, id, ty, a),
        [Operand::Id(a), Operand::Id(b)] => match (constant::bits(ir, a), constant::bits(ir, b)) {
            (_, Some(bits)) => with_constant(ir, facts, id, a, bits),
            (Some(bits), _) if is_commutative(op) || matches!(op, Op::FAdd | Op::FMul) => {
                with_constant(ir, facts, id, b, bits)
            }
            (Some(0), _) if op == Op::ISub => rewrite(ir, id, Op::SNegate, &[b]),
            _ if a == b => with_itself(ir, id, ty, a),
            _ => cancel(ir, id, a, b),
        },
        [Operand::Id(condition), Operand::Id(accept), Operand::Id(reject)] if op == Op::Select => {
            select(ir, id, condition, accept, reject)
        }
        _ => None,
    }
}

/// The operands of `id`, if it is an `op` that nothing keeps a rewrite from looking through.
fn operands_of<const COUNT: usize>(ir: &Editor, id: Id, op: Op) -> Option<[Id; COUNT]> {
    let is_plain = ir[id].op == op && ir.operands(id).len() == COUNT && (ir.marks(id) - Marks::RELAXED).is_empty();
    is_plain.then(|| std::array::from_fn(|at| crate::build::operand(ir, id, at)))
}

/// `id` has the bits of `value`, whose type may differ in its sign.
fn same_bits(ir: &mut Editor, id: Id, value: Id) -> Option<Folded> {
    if ir[id].ty == ir[value].ty { Some(Folded::To(value)) } else { rewrite(ir, id, Op::Bitcast, &[value]) }
}

fn splat(ir: &mut Editor, id: Id, bits: u64) -> Option<Folded> {
    constant::splat(ir, type_of(ir, id), bits).map(Folded::To)
}

fn scalar_of(ir: &Editor, value: Id) -> Option<Scalar> {
    Some(constant::numeric(ir, ir[value].ty?)?.scalar)
}

fn unary(ir: &mut Editor, facts: &Facts, id: Id, ty: Id, a: Id) -> Option<Folded> {
    let op = ir[id].op;
    if op == Op::Bitcast && ir[a].ty == Some(ty) {
        return Some(Folded::To(a));
    }
    if op == Op::LogicalNot
        && let Some(pair) = OPPOSITES.iter().find(|pair| pair.contains(&ir[a].op))
    {
        let operands: [Id; 2] = operands_of(ir, a, ir[a].op)?;
        return rewrite(ir, id, pair[usize::from(pair[0] == ir[a].op)], &operands);
    }
    let [inner] = operands_of(ir, a, op)?;
    let (first, second) = (scalar_of(ir, inner)?, scalar_of(ir, a)?);
    let comes_back = ir[inner].ty == Some(ty) && second.bits() > first.bits();
    match op {
        // -(-x), ~(~x), !(!x)
        Op::SNegate | Op::Not | Op::LogicalNot => same_bits(ir, id, inner),
        Op::FNegate if facts.has_default_floats => Some(Folded::To(inner)),
        Op::Bitcast if scalar_of(ir, id).is_some() => same_bits(ir, id, inner),
        // Widening loses nothing.
        Op::UConvert | Op::SConvert if comes_back => Some(Folded::To(inner)),
        Op::FConvert if comes_back && facts.has_default_floats => Some(Folded::To(inner)),
        _ => None,
    }
}

/// `a op constant`, where all components of the constant have `bits`.
fn with_constant(ir: &mut Editor, facts: &Facts, id: Id, a: Id, bits: u64) -> Option<Folded> {
    let (op, scalar) = (ir[id].op, scalar_of(ir, a)?);
    if scalar.is_float() {
        // x + 0 is not here: it turns -0 into 0. Nor is x * 0, for the sake of NaN, infinity and the sign.
        let neutral = match op {
            Op::FMul | Op::FDiv | Op::VectorTimesScalar | Op::MatrixTimesScalar => 1.0,
            Op::FSub => 0.0,
            Op::FAdd => -0.0,
            _ => return None,
        };
        return (facts.has_default_floats && bits == scalar.from_f64(neutral)).then_some(Folded::To(a));
    }
    let is_full = scalar.truncate(bits) == scalar.truncate(u64::MAX);
    match (op, bits) {
        (Op::IAdd | Op::ISub | Op::BitwiseOr | Op::BitwiseXor, 0)
        | (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 0)
        | (Op::IMul | Op::UDiv | Op::SDiv, 1)
        | (Op::LogicalAnd | Op::LogicalEqual, 1)
        | (Op::LogicalOr | Op::LogicalNotEqual, 0) => same_bits(ir, id, a),
        (Op::BitwiseAnd, _) if is_full => same_bits(ir, id, a),
        (Op::IMul | Op::BitwiseAnd | Op::LogicalAnd | Op::ULessThan, 0) | (Op::UMod | Op::SMod | Op::SRem, 1) => {
            splat(ir, id, 0)
        }
        (Op::LogicalOr, 1) | (Op::UGreaterThanEqual, 0) => splat(ir, id, 1),
        (Op::LogicalEqual, 0) | (Op::LogicalNotEqual, 1) => rewrite(ir, id, Op::LogicalNot, &[a]),
        (Op::IAdd | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor, _) => {
            // (x op c) op d is x op (c op d), since integers wrap.
            let [left, right] = operands_of(ir, a, op)?;
            let (x, inner) = constant::bits(ir, right)
                .map(|bits| (left, bits))
                .or_else(|| Some((right, constant::bits(ir, left)?)))?;
            let both = binary(op, scalar, scalar.truncate(inner), scalar.truncate(bits))?;
            let both = constant::splat(ir, type_of(ir, id), both)?;
            rewrite(ir, id, op, &[x, both])
        }
        (Op::INotEqual | Op::IEqual, 0) => {
            // (c ? 1 : 0) != 0 is c.
            let [condition, accept, reject] = operands_of(ir, a, Op::Select)?;
            let is_flag =
                constant::bits(ir, accept)? != 0 && constant::bits(ir, reject)? == 0 && ir[condition].ty == ir[id].ty;
            is_flag.then_some(())?;
            if op == Op::INotEqual {
                Some(Folded::To(condition))
            } else {
                rewrite(ir, id, Op::LogicalNot, &[condition])
            }
        }
        _ => None,
    }
}

fn with_itself(ir: &mut Editor, id: Id, ty: Id, a: Id) -> Option<Folded> {
    constant::numeric(ir, ty)?;
    match ir[id].op {
        Op::BitwiseAnd | Op::BitwiseOr | Op::LogicalAnd | Op::LogicalOr => same_bits(ir, id, a),
        Op::ISub | Op::BitwiseXor | Op::INotEqual | Op::LogicalNotEqual => splat(ir, id, 0),
        Op::ULessThan | Op::SLessThan | Op::UGreaterThan | Op::SGreaterThan => splat(ir, id, 0),
        Op::IEqual | Op::LogicalEqual => splat(ir, id, 1),
        Op::ULessThanEqual | Op::SLessThanEqual | Op::UGreaterThanEqual | Op::SGreaterThanEqual => splat(ir, id, 1),
        _ => None,
    }
}

/// (x + b) - b and (x - b) + b are x.
fn cancel(ir: &mut Editor, id: Id, a: Id, b: Id) -> Option<Folded> {
    let rest = match ir[id].op {
        Op::ISub => {
            operands_of(ir, a, Op::IAdd).and_then(|[x, y]| if y == b { Some(x) } else { (x == b).then_some(y) })
        }
        Op::IAdd => operands_of(ir, a, Op::ISub).and_then(|[x, y]| (y == b).then_some(x)),
        _ => None,
    };
    same_bits(ir, id, rest?)
}

fn select(ir: &mut Editor, id: Id, condition: Id, accept: Id, reject: Id) -> Option<Folded> {
    if let Some(bits) = constant::bits(ir, condition) {
        return Some(Folded::To(if bits == 0 { reject } else { accept }));
    }
    if accept == reject || ir[reject].op == Op::Undef {
        return Some(Folded::To(accept));
    }
    if ir[accept].op == Op::Undef {
        return Some(Folded::To(reject));
    }
    if let Some([inner]) = operands_of(ir, condition, Op::LogicalNot) {
        return rewrite(ir, id, Op::Select, &[inner, reject, accept]);
    }
    match (constant::bits(ir, accept), constant::bits(ir, reject)) {
        _ if ir[condition].ty != ir[id].ty => None,
        (Some(0), Some(1)) => rewrite(ir, id, Op::LogicalNot, &[condition]),
        (_, bits) if bits == Some(0) || reject == condition => rewrite(ir, id, Op::LogicalAnd, &[condition, accept]),
        (bits, _) if bits == Some(1) || accept == condition => rewrite(ir, id, Op::LogicalOr, &[condition, reject]),
        _ => None,
    }
}
