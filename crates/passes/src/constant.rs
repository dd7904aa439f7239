//! Between the module's constants and the values that `chiaro_eval` computes with.

use chiaro_eval::{Numeric, Scalar, ScalarKind, Shape, Value};
use chiaro_ir::{Editor, Id, Module, Operand};
use chiaro_spirv::Op;
use smallvec::SmallVec;

use crate::build::{Operands, operand};

/// Whether `id` is a constant that specialisation cannot change.
#[inline]
pub(crate) fn is_known(module: &Module, id: Id) -> bool {
    matches!(
        module[id].op,
        Op::ConstantTrue | Op::ConstantFalse | Op::Constant | Op::ConstantComposite | Op::ConstantNull
    )
}

/// Floats in other formats than IEEE's have none: what they do out of range is up to the device.
pub(crate) fn scalar(module: &Module, ty: Id) -> Option<Scalar> {
    match (module[ty].op, module.operands(ty)) {
        (Op::TypeBool, _) => Some(Scalar::Bool),
        (Op::TypeInt, &[Operand::Literal(bits), Operand::Literal(0)]) => Scalar::of(ScalarKind::Unsigned, bits),
        (Op::TypeInt, &[Operand::Literal(bits), _]) => Scalar::of(ScalarKind::Signed, bits),
        (Op::TypeFloat, &[Operand::Literal(bits)]) => Scalar::of(ScalarKind::Float, bits),
        _ => None,
    }
}

pub(crate) fn numeric(module: &Module, ty: Id) -> Option<Numeric> {
    let length = |ty| module.literal_at(ty, 1).filter(|length| (2..=4).contains(length)).map(|length| length as u8);
    let part = operand(module, ty, 0);
    Some(match module[ty].op {
        Op::TypeVector => Numeric { scalar: scalar(module, part)?, shape: Shape::Vector(length(ty)?) },
        Op::TypeMatrix => Numeric {
            scalar: scalar(module, operand(module, part, 0))?,
            shape: Shape::Matrix { columns: length(ty)?, rows: length(part)? },
        },
        _ => Numeric { scalar: scalar(module, ty)?, shape: Shape::Scalar },
    })
}

/// The bits of a known scalar, or those that all components of a known vector share. A narrow signed number is
/// extended to 32 bits by its sign.
#[inline]
pub(crate) fn bits(module: &Module, id: Id) -> Option<u64> {
    match (module[id].op, module.operands(id)) {
        (Op::ConstantTrue, _) => Some(1),
        (Op::ConstantFalse | Op::ConstantNull, _) => Some(0),
        (Op::Constant, words) => Some(number(words)),
        (Op::ConstantComposite, [first, rest @ ..])
            if rest.len() < 4 && module[module[id].ty?].op == Op::TypeVector =>
        {
            bits(module, first.as_id().filter(|_| rest.iter().all(|part| part == first))?)
        }
        _ => None,
    }
}

/// A literal number, whose low word comes first.
pub(crate) fn number(words: &[Operand]) -> u64 {
    words.iter().rev().filter_map(|word| word.as_literal()).fold(0, |high, word| high << 32 | u64::from(word))
}

pub(crate) fn value(module: &Module, id: Id) -> Option<Value> {
    let ty = numeric(module, module[id].ty?)?;
    if module[id].op != Op::ConstantComposite {
        return Some(Value::new(ty, [bits(module, id)?]));
    }
    let mut components = SmallVec::<[u64; 16]>::new();
    for part in module.uses(id) {
        components.extend_from_slice(value(module, part)?.components());
    }
    Some(Value::new(ty, components))
}

/// The constant of the numeric type `ty` that has these components.
pub(crate) fn make(ir: &mut Editor, ty: Id, scalar: Scalar, components: &[u64]) -> Id {
    if let Some(part) = ir.part_type(ty, None) {
        let size = components.len() / ir.literal_at(ty, 1).unwrap_or(1) as usize;
        let parts: Operands = components.chunks(size).map(|chunk| make(ir, part, scalar, chunk).into()).collect();
        return ir.intern(Op::ConstantComposite, Some(ty), &parts);
    }
    if scalar == Scalar::Bool {
        return ir.intern(if components[0] == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Some(ty), &[]);
    }
    // §2.2.1: a narrow signed number is extended by its sign.
    let bits = scalar.widen(scalar.truncate(components[0]), scalar.is_signed()) as u64;
    let words = [bits as u32, (bits >> 32) as u32].map(Operand::Literal);
    ir.intern(Op::Constant, Some(ty), &words[..scalar.bits().div_ceil(32) as usize])
}

/// The constant of type `ty` whose components all have `bits`.
pub(crate) fn splat(ir: &mut Editor, ty: Id, bits: u64) -> Option<Id> {
    let Numeric { scalar, shape } = numeric(ir, ty)?;
    Some(make(ir, ty, scalar, &[bits; 16][..shape.components().into()]))
}

pub(crate) fn boolean(ir: &mut Editor, value: bool) -> Id {
    let ty = ir.intern(Op::TypeBool, None, &[]);
    make(ir, ty, Scalar::Bool, &[value.into()])
}
