//! Sampling a pixel shader's input somewhere else. The operand is a value; legalisation traces it to its input.

use chiaro_hir::{BinaryOp, Opcode};
use chiaro_spirv::GlslStd450;

use super::Class::{Numeric, Single};
use super::Gives::Same;
use super::Operation::{Rows, Whole};
use super::Parameter::{Of, Raw, T};
use super::{Intrinsic, glsl, inputs, number, row};
use crate::checker::Checker;
use crate::place::Value;
use crate::stage::Need;
use crate::types::{Base, Type};
use crate::{Checked, Code, Stage};

const PIXEL: Need = Need::Stages(&[Stage::Pixel]);

pub const ROWS: &[Intrinsic] = &[
    row("EvaluateAttributeCentroid", &[T], Single, Same, glsl(GlslStd450::InterpolateAtCentroid)).needs(PIXEL),
    row("EvaluateAttributeAtSample", &[T, Of(Type::UINT)], Single, Same, glsl(GlslStd450::InterpolateAtSample))
        .needs(PIXEL),
    row("EvaluateAttributeSnapped", &[T, Of(Type::vector(Base::Int, 2))], Single, Same, Rows(snapped)).needs(PIXEL),
    row("GetAttributeAtVertex", &[Raw, Raw], Numeric, Same, Whole(at_vertex)).needs(Need::Vertices),
];

/// The low four bits of each offset count sixteenths of a pixel, from -8 to 7.
fn snapped(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let raised = this.with_constant(BinaryOp::ShiftLeft, arguments[1], 28);
    let steps = this.with_constant(BinaryOp::ShiftRight, raised, 28);
    let (steps, step) = (this.with_base(steps, Base::Float)?, this.filled(number(Type::FLOAT), 1.0 / 16.0));
    let offset = this.arithmetic(BinaryOp::Multiply, steps, step, steps.ty);
    Ok(this.glsl(GlslStd450::InterpolateAtOffset, ty, &inputs(&[arguments[0], offset])))
}

fn at_vertex(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    let own = this.number_of(arguments[0])?;
    if own.base == Base::Bool || own.base.is_literal() {
        return this.wrong_arguments("GetAttributeAtVertex", arguments);
    }
    let (value, vertex) = (this.cast(arguments[0], Type::Number(own))?, this.cast(arguments[1], Type::UINT)?);
    if this.module.integer_of(vertex.expression).is_some_and(|vertex| vertex > 2) {
        return this.fail_at(Code::Call, this.span_of(arguments[1]), "a triangle has only the vertices 0, 1 and 2");
    }
    let set = this.symbol("SPV_AMD_shader_explicit_vertex_parameter");
    Ok(this.apply(Opcode::Extended { set, number: 1 }, value.ty, &inputs(&[value, vertex])))
}
