//! Arithmetic, geometry and linear algebra.

use chiaro_hir::BinaryOp::{self, Add, Divide, Multiply};
use chiaro_hir::{ExpressionKind, Opcode, UnaryOp};
use chiaro_spirv::{GlslStd450 as Std, Op};

use super::Class::{Any, Float, Numeric, Only, Single};
use super::Gives::{Component, Fixed, Same, With};
use super::Operation::{Instruction, Rows, Whole};
use super::Parameter::{Of, Raw, T};
use super::{Intrinsic, Operation, core, fixed, glsl, inputs, number, row, unsupported};
use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::operator::common_base;
use crate::place::Value;
use crate::types::{Base, Number, Shape, Type};
use crate::{Checked, Code};

const FLOAT: Type = Type::FLOAT;
const FLOAT4: Type = Type::vector(Base::Float, 4);

const fn by_kind(signed: Std, unsigned: Std, float: Std) -> Operation {
    Instruction([Opcode::Glsl(signed), Opcode::Glsl(unsigned), Opcode::Glsl(float)])
}

pub const ROWS: &[Intrinsic] = &[
    row(
        "abs",
        &[T],
        Numeric,
        Same,
        Instruction([Opcode::Glsl(Std::SAbs), Opcode::Core(Op::CopyObject), Opcode::Glsl(Std::FAbs)]),
    ),
    row("min", &[T, T], Numeric, Same, by_kind(Std::SMin, Std::UMin, Std::NMin)),
    row("max", &[T, T], Numeric, Same, by_kind(Std::SMax, Std::UMax, Std::NMax)),
    row("clamp", &[T, T, T], Numeric, Same, by_kind(Std::SClamp, Std::UClamp, Std::NClamp)),
    row("saturate", &[T], Float, Same, Rows(saturate)),
    row("sign", &[T], Numeric, With(Base::Int), Rows(sign)),
    row("floor", &[T], Float, Same, glsl(Std::Floor)),
    row("ceil", &[T], Float, Same, glsl(Std::Ceil)),
    row("round", &[T], Float, Same, glsl(Std::RoundEven)),
    row("trunc", &[T], Float, Same, glsl(Std::Trunc)),
    row("frac", &[T], Float, Same, glsl(Std::Fract)),
    row("fmod", &[T, T], Float, Same, core(Op::FRem)),
    row("modf", &[T, Raw], Float, Same, Whole(|this, arguments, _| split(this, arguments, Std::ModfStruct))),
    row("frexp", &[T, Raw], Float, Same, Whole(|this, arguments, _| split(this, arguments, Std::FrexpStruct))),
    row("ldexp", &[T, T], Single, Same, Rows(ldexp)),
    row("lerp", &[T, T, T], Float, Same, glsl(Std::FMix)),
    row("step", &[T, T], Float, Same, glsl(Std::Step)),
    row("smoothstep", &[T, T, T], Float, Same, glsl(Std::SmoothStep)),
    row("fma", &[T, T, T], Float, Same, glsl(Std::Fma)),
    row("mad", &[T, T, T], Numeric, Same, Rows(mad)),
    row("rcp", &[T], Float, Same, Rows(rcp)),
    row("sqrt", &[T], Float, Same, glsl(Std::Sqrt)),
    row("rsqrt", &[T], Float, Same, glsl(Std::InverseSqrt)),
    row("pow", &[T, T], Single, Same, Rows(pow)),
    row("exp", &[T], Single, Same, glsl(Std::Exp)),
    row("exp2", &[T], Single, Same, glsl(Std::Exp2)),
    row("log", &[T], Single, Same, glsl(Std::Log)),
    row("log2", &[T], Single, Same, glsl(Std::Log2)),
    row("log10", &[T], Single, Same, Rows(log10)),
    row("radians", &[T], Single, Same, glsl(Std::Radians)),
    row("degrees", &[T], Single, Same, glsl(Std::Degrees)),
    row("sin", &[T], Single, Same, glsl(Std::Sin)),
    row("cos", &[T], Single, Same, glsl(Std::Cos)),
    row("tan", &[T], Single, Same, glsl(Std::Tan)),
    row("asin", &[T], Single, Same, glsl(Std::Asin)),
    row("acos", &[T], Single, Same, glsl(Std::Acos)),
    row("atan", &[T], Single, Same, glsl(Std::Atan)),
    row("atan2", &[T, T], Single, Same, glsl(Std::Atan2)),
    row("sinh", &[T], Single, Same, glsl(Std::Sinh)),
    row("cosh", &[T], Single, Same, glsl(Std::Cosh)),
    row("tanh", &[T], Single, Same, glsl(Std::Tanh)),
    row("sincos", &[T, Raw, Raw], Single, Fixed(Type::Void), Whole(sincos)),
    row("isnan", &[T], Float, With(Base::Bool), core(Op::IsNan)),
    row("isinf", &[T], Float, With(Base::Bool), core(Op::IsInf)),
    row("isfinite", &[T], Float, With(Base::Bool), Rows(is_finite)),
    row("isnormal", &[T], Float, With(Base::Bool), Rows(is_normal)),
    row(
        "all",
        &[T],
        Only(Base::Bool),
        Fixed(Type::BOOL),
        Whole(|this, arguments, _| this.reduce(Op::All, arguments[0])),
    ),
    row(
        "any",
        &[T],
        Only(Base::Bool),
        Fixed(Type::BOOL),
        Whole(|this, arguments, _| this.reduce(Op::Any, arguments[0])),
    ),
    row("and", &[T, T], Only(Base::Bool), Same, core(Op::LogicalAnd)),
    row("or", &[T, T], Only(Base::Bool), Same, core(Op::LogicalOr)),
    fixed("select", &[Raw, Raw, Raw], Type::Void, Whole(select)),
    row("length", &[T], Float, Component, glsl(Std::Length)),
    row("distance", &[T, T], Float, Component, glsl(Std::Distance)),
    row("dot", &[T, T], Numeric, Component, Whole(|this, arguments, _| Ok(dot(this, arguments[0], arguments[1])))),
    row("normalize", &[T], Float, Same, glsl(Std::Normalize)),
    row("reflect", &[T, T], Float, Same, glsl(Std::Reflect)),
    row("refract", &[T, T, Raw], Float, Same, Rows(refract)),
    row("faceforward", &[T, T, T], Float, Same, glsl(Std::FaceForward)),
    row("cross", &[T, T], Float, Same, Whole(cross)),
    row("dst", &[T, T], Numeric, Same, Whole(distance_vector)),
    fixed("lit", &[Of(FLOAT), Of(FLOAT), Of(FLOAT)], FLOAT4, Whole(lit)),
    fixed("mul", &[Raw, Raw], Type::Void, Whole(mul)),
    row("transpose", &[T], Any, Same, Whole(|this, arguments, _| this.transpose(arguments[0]))),
    row("determinant", &[T], Float, Same, Whole(determinant)),
    unsupported("noise"),
];

impl Checker<'_> {
    /// `OpAll` or `OpAny` of booleans in any shape.
    pub(super) fn reduce(&mut self, op: Op, value: Value) -> Checked<Value> {
        let (shape, mut setup) = (number(value.ty).shape, Setup::new());
        let vector = match shape.as_grid() {
            _ if shape.count() == 1 => return self.cast(value, Type::BOOL),
            None => value,
            Some((rows, _)) => {
                let matrix = self.share(value, &mut setup);
                let each: Values =
                    self.parts(matrix)?.into_iter().map(|row| self.core(op, Type::BOOL, &[row.into()])).collect();
                self.gather(&each, number(Type::vector(Base::Bool, rows)))
            }
        };
        let verdict = self.core(op, Type::BOOL, &[vector.into()]);
        Ok(self.after(&setup, verdict))
    }

    pub(super) fn transpose(&mut self, matrix: Value) -> Checked<Value> {
        let Number { base, shape: Shape::Matrix(rows, columns) } = number(matrix.ty) else {
            return self.wrong_arguments("transpose", &[matrix]);
        };
        let (ty, mut setup) = (Type::new(base, Shape::Matrix(columns, rows)), Setup::new());
        if rows == 1 || columns == 1 {
            return Ok(Value::temporary(matrix.expression, ty));
        }
        if base.is_float() {
            return Ok(self.core(Op::Transpose, ty, &[matrix.into()]));
        }
        let matrix = self.share(matrix, &mut setup);
        let cells: Values = (0..rows * columns).map(|index| self.cell(matrix, (index % rows, index / rows))).collect();
        let transposed = self.gather(&cells, number(ty));
        Ok(self.after(&setup, transposed))
    }
}

fn saturate(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let [zero, one] = [0.0, 1.0].map(|bound| this.filled(number(ty), bound));
    Ok(this.glsl(Std::NClamp, ty, &inputs(&[arguments[0], zero, one])))
}

fn sign(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let own = arguments[0].ty;
    let sign = match super::kind_index(number(own).base) {
        0 => this.glsl(Std::SSign, own, &inputs(arguments)),
        1 => this.with_base(arguments[0], Base::Bool)?,
        _ => this.glsl(Std::FSign, own, &inputs(arguments)),
    };
    this.cast(sign, ty)
}

/// `modf` and `frexp`, whose second result goes to the second argument.
fn split(this: &mut Checker<'_>, arguments: &[Value], op: Std) -> Checked<Value> {
    let (whole, mut setup) = (number(arguments[0].ty), Setup::new());
    let second_base = if op == Std::FrexpStruct { Base::Int } else { whole.base };
    let value = this.share(arguments[0], &mut setup);
    let rows = if whole.shape.as_grid().is_some() { this.parts(value)? } else { Values::from_slice(&[value]) };
    let (mut firsts, mut seconds) = (Values::new(), Values::new());
    for row in rows {
        let second = number(row.ty).with(second_base);
        let pair = this.pair_type(number(row.ty).lowered(), number(second).lowered());
        let pair = this.instruction(Opcode::Glsl(op), pair, &[row.into()]);
        let pair = Value::temporary(this.hold(pair, &mut setup), Type::Void);
        firsts.push(this.member(pair, 0, row.ty));
        seconds.push(this.member(pair, 1, second));
    }
    let second = this.gather(&seconds, Number { base: second_base, ..whole });
    this.write_outputs(&arguments[1..], &[second], &mut setup)?;
    let first = this.gather(&firsts, whole);
    Ok(this.after(&setup, first))
}

fn ldexp(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let scale = this.glsl(Std::Exp2, ty, &[arguments[1].into()]);
    Ok(this.arithmetic(Multiply, arguments[0], scale, ty))
}

fn mad(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    if number(ty).base.is_float() {
        return Ok(this.glsl(Std::Fma, ty, &inputs(arguments)));
    }
    let product = this.arithmetic(Multiply, arguments[0], arguments[1], ty);
    Ok(this.arithmetic(Add, product, arguments[2], ty))
}

fn rcp(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let one = this.filled(number(ty), 1.0);
    Ok(this.arithmetic(Divide, one, arguments[0], ty))
}

/// Shaders rely on squaring negative numbers this way, and on 1 for the exponent 0, which SPIR-V's `Pow` leaves undefined.
fn pow(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let ([zero, one, two], mut setup) = ([0.0, 1.0, 2.0].map(|value| this.filled(number(ty), value)), Setup::new());
    if this.constant_of(arguments[1]) == this.constant_of(zero) && this.constant_of(arguments[0]).is_none() {
        return Ok(this.after(&[arguments[0].expression], one));
    }
    if this.constant_of(arguments[1]) != this.constant_of(two) {
        return Ok(this.glsl(Std::Pow, ty, &inputs(arguments)));
    }
    let base = this.share(arguments[0], &mut setup);
    let square = this.arithmetic(Multiply, base, base, ty);
    Ok(this.after(&setup, square))
}

fn log10(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let (binary, scale) =
        (this.glsl(Std::Log2, ty, &inputs(arguments)), this.filled(number(ty), std::f64::consts::LOG10_2));
    Ok(this.arithmetic(Multiply, binary, scale, ty))
}

fn sincos(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let angle = this.snapshot(arguments[0], &mut setup);
    let mut each = |op| this.by_rows(&[angle], number(angle.ty), |this, row, ty| Ok(this.glsl(op, ty, &inputs(row))));
    let results = [each(Std::Sin)?, each(Std::Cos)?];
    this.write_outputs(&arguments[1..], &results, &mut setup)?;
    Ok(this.effects_of(&setup))
}

fn is_finite(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let value = this.share(arguments[0], &mut setup);
    let [is_nan, is_infinite] = [Op::IsNan, Op::IsInf].map(|op| this.core(op, ty, &[value.into()]));
    let operand = this.arithmetic(BinaryOp::Or, is_nan, is_infinite, ty).expression;
    let is_finite = this.value(ExpressionKind::Unary { op: UnaryOp::Not, operand }, ty);
    Ok(this.after(&setup, is_finite))
}

/// Tests the exponent's bits, since a device may flush subnormal numbers in comparisons.
fn is_normal(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let own = number(arguments[0].ty);
    let (fraction, exponent) = [(10, 5), (23, 8), (52, 11)][own.base.bytes().ilog2() as usize - 1];
    let bits = this.core(Op::Bitcast, own.with(own.base.unsigned()), &inputs(arguments));
    let field = this.with_constant(BinaryOp::ShiftRight, bits, fraction);
    let next = this.with_constant(Add, field, 1);
    let rest = this.with_constant(BinaryOp::And, next, (1 << exponent) - 2);
    this.cast(rest, ty)
}

fn select(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    match *arguments {
        [condition, accept, reject] if this.as_arithmetic(accept.ty).is_none() => {
            this.conditional(condition, accept, reject)
        }
        _ => this.selection(arguments[0], arguments[1], arguments[2]),
    }
}

/// Of two scalars or vectors of one type.
fn dot(this: &mut Checker<'_>, left: Value, right: Value) -> Value {
    let (Number { base, shape }, mut setup) = (number(left.ty), Setup::new());
    if base.is_float() && shape.count() > 1 {
        return this.core(Op::Dot, Type::scalar(base), &inputs(&[left, right]));
    }
    let products = this.arithmetic(Multiply, left, right, left.ty);
    let products = if shape.count() > 1 { this.share(products, &mut setup) } else { products };
    let terms: Values = (0..shape.count()).map(|index| this.components(products, &[index])).collect();
    let sum = terms[1..].iter().fold(terms[0], |sum, &term| this.arithmetic(Add, sum, term, sum.ty));
    this.after(&setup, sum)
}

fn refract(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let ratio = this.convert(arguments[2], Type::scalar(number(ty).base))?;
    Ok(this.glsl(Std::Refract, ty, &inputs(&[arguments[0], arguments[1], ratio])))
}

fn cross(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let ty = Type::vector(number(ty).base, 3);
    let operands = [this.convert(arguments[0], ty)?, this.convert(arguments[1], ty)?];
    Ok(this.glsl(Std::Cross, ty, &inputs(&operands)))
}

fn distance_vector(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let (base, mut setup) = (number(ty).base, Setup::new());
    let ty = Type::vector(base, 4);
    let [first, second] =
        [this.convert(arguments[0], ty)?, this.convert(arguments[1], ty)?].map(|value| this.share(value, &mut setup));
    let [first_y, second_y, z, w] =
        [(first, 1), (second, 1), (first, 2), (second, 3)].map(|(vector, index)| this.components(vector, &[index]));
    let (one, y) = (this.filled(number(z.ty), 1.0), this.arithmetic(Multiply, first_y, second_y, z.ty));
    let result = this.gather(&[one, y, z, w], number(ty));
    Ok(this.after(&setup, result))
}

fn lit(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let [light, half, exponent] = [0, 1, 2].map(|index| this.share(arguments[index], &mut setup));
    let [zero, one] = [0.0, 1.0].map(|value| this.filled(number(FLOAT), value));
    let (diffuse, least) =
        (this.glsl(Std::NMax, FLOAT, &inputs(&[light, zero])), this.glsl(Std::NMin, FLOAT, &inputs(&[light, half])));
    let (is_dark, power) = (
        this.arithmetic(BinaryOp::Less, least, zero, Type::BOOL),
        this.glsl(Std::Pow, FLOAT, &inputs(&[half, exponent])),
    );
    let specular = this.selection(is_dark, zero, power)?;
    let result = this.gather(&[one, diffuse, specular, one], number(ty));
    Ok(this.after(&setup, result))
}

fn determinant(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    match number(ty) {
        Number { base, shape } if shape.count() == 1 => this.cast(arguments[0], Type::scalar(base)),
        Number { base, shape: Shape::Matrix(rows, columns) } if rows == columns => {
            Ok(this.glsl(Std::Determinant, Type::scalar(base), &inputs(arguments)))
        }
        _ => this.fail(Code::Call, "`determinant` needs a square matrix"),
    }
}

/// A vector on the left is a row, and one on the right a column. The longer of the inner dimensions is cut.
fn mul(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    let (first, second) = (this.number_of(arguments[0])?, this.number_of(arguments[1])?);
    let (rows, inner, columns, shape) = match (first.shape, second.shape) {
        (Shape::Scalar, _)
        | (_, Shape::Scalar)
        | (Shape::Vector(1), Shape::Vector(_) | Shape::Matrix(2.., _))
        | (Shape::Vector(_) | Shape::Matrix(_, 2..), Shape::Vector(1)) => {
            return this.binary(chiaro_preprocess::TokenKind::Star, arguments[0], arguments[1]);
        }
        (Shape::Vector(left), Shape::Vector(right)) => (1, left.min(right), 1, Shape::Scalar),
        (Shape::Vector(left), Shape::Matrix(right, columns)) => (1, left.min(right), columns, Shape::Vector(columns)),
        (Shape::Matrix(rows, left), Shape::Vector(right)) => (rows, left.min(right), 1, Shape::Vector(rows)),
        (Shape::Matrix(rows, left), Shape::Matrix(right, columns)) => {
            (rows, left.min(right), columns, Shape::Matrix(rows, columns))
        }
    };
    let base = this.concrete_base(arguments[0], common_base(first.base, second.base).max(Base::LiteralInt));
    let left = this.convert(arguments[0], Type::new(base, Shape::Matrix(rows, inner)))?;
    let right = this.convert(arguments[1], Type::new(base, Shape::Matrix(inner, columns)))?;
    let (ty, mut setup) = (Type::new(base, shape), Setup::new());
    if base.is_float() && inner > 1 {
        // The tree's matrices are transposed, so the operands change places. They are still evaluated in order.
        let left = if this.has_effects(left.expression) || this.has_effects(right.expression) {
            this.snapshot(left, &mut setup)
        } else {
            left
        };
        let product = if rows * columns == 1 {
            this.core(Op::Dot, ty, &inputs(&[left, right]))
        } else {
            this.arithmetic(BinaryOp::Product, right, left, ty)
        };
        return Ok(this.after(&setup, product));
    }
    let (left, right, line) =
        (this.share(left, &mut setup), this.share(right, &mut setup), number(Type::vector(base, inner)));
    let product = |index: u8| {
        let row: Values = (0..inner).map(|step| this.cell(left, (index / columns, step))).collect();
        let column: Values = (0..inner).map(|step| this.cell(right, (step, index % columns))).collect();
        let (row, column) = (this.gather(&row, line), this.gather(&column, line));
        dot(this, row, column)
    };
    let cells: Values = (0..rows * columns).map(product).collect();
    let product = this.gather(&cells, number(ty));
    Ok(this.after(&setup, product))
}
