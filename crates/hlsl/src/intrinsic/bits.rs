//! Reinterpreting, counting and packing bits. Vulkan's bit instructions take only 32-bit integers.

use chiaro_direct3d::Operation as Dx;
use chiaro_hir::BinaryOp::{Add, And, Less, Multiply, Or, ShiftLeft, ShiftRight, Subtract, Xor};
use chiaro_spirv::{GlslStd450 as Std, Op};

use super::Class::{Bits, Numeric, Only};
use super::Gives::{Same, With};
use super::Operation::{Rows, Whole};
use super::Parameter::{Of, Raw, T};
use super::{Intrinsic, fixed, inputs, number, row};
use crate::Checked;
use crate::build::{Setup, Values};
use crate::checker::Checker;
use crate::place::Value;
use crate::types::{Base, Number, Shape, Type};

const UINT: Type = Type::UINT;
const UINT4: Type = Type::vector(Base::Uint, 4);
const INT4: Type = Type::vector(Base::Int, 4);
const UINT2: Type = Type::vector(Base::Uint, 2);
const FLOAT2: Type = Type::vector(Base::Float, 2);

pub const ROWS: &[Intrinsic] = &[
    row("asfloat", &[T], Numeric, With(Base::Float), Rows(reinterpret)),
    row("asint", &[T], Numeric, With(Base::Int), Rows(reinterpret)),
    row("asuint", &[T, Raw, Raw], Numeric, With(Base::Uint), Whole(as_uint)).optional(2),
    row("asfloat16", &[T], Numeric, With(Base::Float16), Rows(reinterpret)),
    row("asint16", &[T], Numeric, With(Base::Int16), Rows(reinterpret)),
    row("asuint16", &[T], Numeric, With(Base::Uint16), Rows(reinterpret)),
    row("asdouble", &[T, T], Only(Base::Uint), With(Base::Double), Rows(as_double)),
    row("f16tof32", &[T], Only(Base::Uint), With(Base::Float), Rows(from_half)),
    row("f32tof16", &[T], Only(Base::Float), With(Base::Uint), Rows(to_half)),
    row("countbits", &[T], Bits, With(Base::Uint), Rows(count_bits)),
    row("reversebits", &[T], Bits, Same, Rows(reverse_bits)),
    row("firstbitlow", &[T], Bits, With(Base::Uint), Rows(first_bit_low)),
    row("firstbithigh", &[T], Bits, With(Base::Uint), Rows(first_bit_high)),
    row("AddUint64", &[T, T], Only(Base::Uint), Same, Whole(add_pairs)),
    fixed("D3DCOLORtoUBYTE4", &[Of(Type::vector(Base::Float, 4))], INT4, Whole(color_to_bytes)),
    fixed("pack_u8", &[Of(UINT4)], UINT, Whole(|this, arguments, _| pack(this, arguments[0], None))),
    fixed("pack_s8", &[Of(INT4)], UINT, Whole(|this, arguments, _| pack(this, arguments[0], None))),
    fixed("pack_clamp_u8", &[Of(INT4)], UINT, Whole(|this, arguments, _| pack(this, arguments[0], Some([0.0, 255.0])))),
    fixed(
        "pack_clamp_s8",
        &[Of(INT4)],
        UINT,
        Whole(|this, arguments, _| pack(this, arguments[0], Some([-128.0, 127.0]))),
    ),
    fixed("unpack_u8u32", &[Of(UINT)], UINT4, Whole(unpack)),
    fixed("unpack_s8s32", &[Of(UINT)], INT4, Whole(unpack)),
    fixed("unpack_u8u16", &[Of(UINT)], Type::vector(Base::Uint16, 4), Whole(unpack)),
    fixed("unpack_s8s16", &[Of(UINT)], Type::vector(Base::Int16, 4), Whole(unpack)),
    fixed("dot4add_u8packed", &[Of(UINT), Of(UINT), Of(UINT)], UINT, Whole(dot_of_bytes)),
    fixed("dot4add_i8packed", &[Of(UINT), Of(UINT), Of(Type::INT)], Type::INT, Whole(dot_of_bytes)),
    fixed("dot2add", &[Of(FLOAT2), Of(FLOAT2), Of(Type::FLOAT)], Type::FLOAT, Whole(dot_of_halves)),
    fixed("msad4", &[Of(UINT), Of(UINT2), Of(UINT4)], UINT4, Whole(masked_differences)),
];

impl Checker<'_> {
    /// The same bits as a `ty` of the same size.
    pub(super) fn bit_cast(&mut self, value: Value, ty: Type) -> Value {
        if number(value.ty).lowered() == number(ty).lowered() {
            Value::temporary(value.expression, ty)
        } else {
            self.core(Op::Bitcast, ty, &[value.into()])
        }
    }
}

fn reinterpret(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let (from, to) = (number(arguments[0].ty).base, number(ty).base);
    let value = match from {
        _ if from.bytes() == to.bytes() => arguments[0],
        Base::Double => return this.wrong_arguments(&format!("as{}", this.spell(Type::scalar(to))), arguments),
        _ if from.is_float() => {
            this.with_base(arguments[0], if to.bytes() == 2 { Base::Float16 } else { Base::Float })?
        }
        _ => this.with_base(arguments[0], to.unsigned())?,
    };
    Ok(this.bit_cast(value, ty))
}

/// Has `make` turn each component of the operands into a scalar or vector.
fn by_components(
    this: &mut Checker<'_>,
    operands: &[Value],
    setup: &mut Setup,
    mut make: impl FnMut(&mut Checker<'_>, &[Value]) -> Value,
) -> Values {
    let shape = number(operands[0].ty).shape;
    let columns = shape.as_grid().map_or(4, |grid| grid.1);
    let operands: Values = operands.iter().map(|&operand| this.share(operand, setup)).collect();
    let one = |index| {
        let scalars: Values =
            operands.iter().map(|&operand| this.cell(operand, (index / columns, index % columns))).collect();
        make(this, &scalars)
    };
    (0..shape.count()).map(one).collect()
}

fn map_components(
    this: &mut Checker<'_>,
    operands: &[Value],
    ty: Type,
    make: impl FnMut(&mut Checker<'_>, &[Value]) -> Value,
) -> Checked<Value> {
    let mut setup = Setup::new();
    let components = by_components(this, operands, &mut setup, make);
    let result = this.gather(&components, number(ty));
    Ok(this.after(&setup, result))
}

fn as_uint(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    if arguments.len() != 3 {
        return if arguments.len() == 1 {
            this.by_rows(arguments, number(ty), reinterpret)
        } else {
            this.wrong_arguments("asuint", arguments)
        };
    }
    let (doubles, mut setup) = (this.with_base(arguments[0], Base::Double)?, Setup::new());
    let pairs = by_components(this, &[doubles], &mut setup, |this, double| this.bit_cast(double[0], UINT2));
    let pairs: Values = pairs.into_iter().map(|pair| this.share(pair, &mut setup)).collect();
    let halves = [0, 1].map(|half| {
        let words: Values = pairs.iter().map(|&pair| this.components(pair, &[half])).collect();
        this.gather(&words, number(ty))
    });
    this.write_outputs(&arguments[1..], &halves, &mut setup)?;
    Ok(this.effects_of(&setup))
}

fn as_double(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    map_components(this, arguments, ty, |this, words| {
        let pair = this.gather(words, number(UINT2));
        this.bit_cast(pair, Type::scalar(Base::Double))
    })
}

fn from_half(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    map_components(this, arguments, ty, |this, word| {
        let pair = this.glsl(Std::UnpackHalf2x16, FLOAT2, &inputs(word));
        this.components(pair, &[0])
    })
}

fn to_half(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    map_components(this, arguments, ty, |this, float| {
        let zero = this.zero(Type::FLOAT);
        let pair = this.gather(&[float[0], zero], number(FLOAT2));
        this.glsl(Std::PackHalf2x16, UINT, &[pair.into()])
    })
}

/// The low word of each component, zero-extended, and the high word if there is one.
fn words(this: &mut Checker<'_>, value: Value, setup: &mut Setup) -> Checked<(Value, Option<Value>)> {
    let base = number(value.ty).base;
    let unsigned = this.with_base(value, base.unsigned())?;
    if base.bytes() < 8 {
        return Ok((this.with_base(unsigned, Base::Uint)?, None));
    }
    let unsigned = this.share(unsigned, setup);
    let high = this.with_constant(ShiftRight, unsigned, 32);
    Ok((this.with_base(unsigned, Base::Uint)?, Some(this.with_base(high, Base::Uint)?)))
}

fn count_bits(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let (low, high) = words(this, arguments[0], &mut setup)?;
    let (low, high) =
        (this.core(Op::BitCount, ty, &[low.into()]), high.map(|high| this.core(Op::BitCount, ty, &[high.into()])));
    let count = high.map_or(low, |high| this.arithmetic(Add, low, high, ty));
    Ok(this.after(&setup, count))
}

fn reverse_bits(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let (low, high) = words(this, arguments[0], &mut setup)?;
    let (low, high) = (
        this.core(Op::BitReverse, low.ty, &[low.into()]),
        high.map(|high| this.core(Op::BitReverse, low.ty, &[high.into()])),
    );
    let reversed = match high {
        Some(high) => {
            let (low, high) = (this.with_base(low, Base::Uint64)?, this.with_base(high, Base::Uint64)?);
            let raised = this.with_constant(ShiftLeft, low, 32);
            this.arithmetic(Or, raised, high, high.ty)
        }
        None if number(ty).base.bytes() == 2 => this.with_constant(ShiftRight, low, 16),
        None => low,
    };
    let reversed = this.cast(reversed, ty)?;
    Ok(this.after(&setup, reversed))
}

/// Finds a bit in each word. Where there is none the answer is all ones, which stays so when 32 is ORed into it.
fn find_bit(this: &mut Checker<'_>, value: Value, find: Std, join: Std, mut setup: Setup) -> Checked<Value> {
    let (low, high) = words(this, value, &mut setup)?;
    let mut found = this.glsl(find, low.ty, &[low.into()]);
    if let Some(high) = high {
        let high = this.glsl(find, low.ty, &[high.into()]);
        let high = this.with_constant(Or, high, 32);
        found = this.glsl(join, low.ty, &inputs(&[found, high]));
    }
    Ok(this.after(&setup, found))
}

fn first_bit_low(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    find_bit(this, arguments[0], Std::FindILsb, Std::UMin, Setup::new())
}

/// In a negative number, the first bit that is clear.
fn first_bit_high(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let (mut value, mut setup, base) = (arguments[0], Setup::new(), number(arguments[0].ty).base);
    if base.scalar().is_signed() && base.bytes() == 4 {
        let found = this.glsl(Std::FindSMsb, value.ty, &[value.into()]);
        return this.cast(found, ty);
    }
    if base.scalar().is_signed() {
        let shared = this.share(value, &mut setup);
        let signs = this.with_constant(ShiftRight, shared, (base.bytes() * 8 - 1).into());
        value = this.arithmetic(Xor, shared, signs, value.ty);
    }
    find_bit(this, value, Std::FindUMsb, Std::SMax, setup)
}

/// Adds 64-bit numbers that are held as pairs of words.
fn add_pairs(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let (Shape::Vector(size @ (2 | 4)), mut setup) = (number(ty).shape, Setup::new()) else {
        return this.wrong_arguments("AddUint64", arguments);
    };
    let first = this.share(arguments[0], &mut setup);
    let sum = this.arithmetic(Add, first, arguments[1], ty);
    let (sum, zero) = (this.share(sum, &mut setup), this.uint(0));
    let mut carries = Values::new();
    for low in (0..size).step_by(2) {
        let (after, before) = (this.components(sum, &[low]), this.components(first, &[low]));
        let has_wrapped = this.arithmetic(Less, after, before, Type::BOOL);
        carries.extend([zero, this.cast(has_wrapped, UINT)?]);
    }
    let carries = this.gather(&carries, number(ty));
    let sum = this.arithmetic(Add, sum, carries, ty);
    Ok(this.after(&setup, sum))
}

fn color_to_bytes(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let (swapped, scale) = (this.components(arguments[0], &[2, 1, 0, 3]), this.filled(number(Type::FLOAT), 255.001953));
    let scaled = this.arithmetic(Multiply, swapped, scale, swapped.ty);
    this.cast(scaled, ty)
}

fn shifts(this: &mut Checker<'_>, base: Base, amounts: [i128; 4]) -> Value {
    let amounts = amounts.map(|amount| this.integer_constant(base, amount));
    this.gather(&amounts, Number { base, shape: Shape::Vector(4) })
}

/// The sum of a vector's four components.
fn total(this: &mut Checker<'_>, vector: Value) -> Value {
    let mut setup = Setup::new();
    let vector = this.share(vector, &mut setup);
    let [first, rest @ ..] = [0, 1, 2, 3].map(|index| this.components(vector, &[index]));
    let sum = rest.into_iter().fold(first, |sum, term| this.arithmetic(Add, sum, term, sum.ty));
    this.after(&setup, sum)
}

fn pack(this: &mut Checker<'_>, mut value: Value, bounds: Option<[f64; 2]>) -> Checked<Value> {
    if let Some([least, most]) = bounds.map(|bounds| bounds.map(|bound| this.filled(number(INT4), bound))) {
        value = this.glsl(Std::SClamp, INT4, &inputs(&[value, least, most]));
    }
    let (value, amounts) = (this.cast(value, UINT4)?, shifts(this, Base::Uint, [0, 8, 16, 24]));
    let bytes = this.with_constant(And, value, 0xff);
    let placed = this.arithmetic(ShiftLeft, bytes, amounts, UINT4);
    Ok(total(this, placed))
}

fn unpack(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let base = if number(ty).base.scalar().is_signed() { Base::Int } else { Base::Uint };
    let (copies, amounts) = (this.cast(arguments[0], Type::vector(base, 4))?, shifts(this, base, [24, 16, 8, 0]));
    let raised = this.arithmetic(ShiftLeft, copies, amounts, copies.ty);
    let bytes = this.with_constant(ShiftRight, raised, 24);
    this.cast(bytes, ty)
}

fn dot_of_bytes(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    if this.options.is_for_direct3d && this.options.shader_model >= 4 {
        let operation = if ty == UINT { Dx::Dot4AddU8Packed } else { Dx::Dot4AddI8Packed };
        // The sum comes first there, and is evaluated last here.
        let mut setup = Setup::new();
        let [left, right] = [0, 1].map(|index| this.snapshot(arguments[index], &mut setup));
        let sum = this.operate("", operation, ty, &inputs(&[arguments[2], left, right]))?;
        return Ok(this.after(&setup, sum));
    }
    let vector = Type::vector(number(ty).base, 4);
    let (left, right) = (unpack(this, &arguments[..1], vector)?, unpack(this, &arguments[1..], vector)?);
    let products = this.arithmetic(Multiply, left, right, vector);
    let sum = total(this, products);
    Ok(this.arithmetic(Add, sum, arguments[2], ty))
}

fn dot_of_halves(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let dot = this.core(Op::Dot, ty, &inputs(&arguments[..2]));
    Ok(this.arithmetic(Add, dot, arguments[2], ty))
}

/// For four alignments of the source, the sum of the absolute differences from the reference's bytes that are not zero.
fn masked_differences(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let reference = unpack(this, arguments, UINT4).and_then(|bytes| this.cast(bytes, INT4))?;
    let (reference, source, zero) =
        (this.share(reference, &mut setup), this.share(arguments[1], &mut setup), this.zero(INT4));
    let mut sums = Values::new();
    for shift in [0, 8, 16, 24] {
        let (low, high) = (this.components(source, &[0]), this.components(source, &[1]));
        let mut window = this.with_constant(ShiftRight, low, shift);
        if shift > 0 {
            let high = this.with_constant(ShiftLeft, high, 32 - shift);
            window = this.arithmetic(Or, window, high, UINT);
        }
        let window = unpack(this, &[window], UINT4).and_then(|bytes| this.cast(bytes, INT4))?;
        let difference = this.arithmetic(Subtract, reference, window, INT4);
        let distance = this.glsl(Std::SAbs, INT4, &[difference.into()]);
        let counted = this.selection(reference, distance, zero)?;
        sums.push(total(this, counted));
    }
    let sums = this.gather(&sums, number(INT4));
    let sums = this.cast(sums, ty)?;
    let sums = this.arithmetic(Add, sums, arguments[2], ty);
    Ok(this.after(&setup, sums))
}
