//! The core instructions that work component by component. They are always inlined, since a caller that knows the opcode
//! and the type is left with a few machine instructions.

use chiaro_spirv::Op;

use crate::Scalar;

/// `op` on `a` of type `operand`, giving a `result`.
#[inline(always)]
pub fn unary(op: Op, result: Scalar, operand: Scalar, a: u64) -> Option<u64> {
    let float = || operand.to_f64(a);
    Some(result.truncate(match op {
        Op::CopyObject | Op::UConvert | Op::Bitcast => a,
        Op::SConvert => operand.signed(a) as u64,
        Op::FConvert => result.from_f64(float()),
        Op::ConvertFToS => result.integer_from(float(), true),
        Op::ConvertFToU => result.integer_from(float(), false),
        Op::ConvertSToF => result.float_from(operand.signed(a).into()),
        Op::ConvertUToF => result.float_from(a.into()),
        Op::QuantizeToF16 => result.from_f64(quantize_to_half(float())),
        Op::SNegate => a.wrapping_neg(),
        Op::FNegate if matches!(operand, Scalar::MxInt8 | Scalar::UE8M0) => result.from_f64(-float()),
        Op::FNegate => a ^ 1 << (operand.bits() - 1),
        Op::Not => !a,
        Op::LogicalNot => (a == 0).into(),
        Op::BitReverse => a.reverse_bits() >> (64 - operand.bits()),
        Op::BitCount => a.count_ones().into(),
        Op::IsNan => float().is_nan().into(),
        Op::IsInf => float().is_infinite().into(),
        _ => return None,
    }))
}

/// What is too small for a normal half becomes zero.
fn quantize_to_half(value: f64) -> f64 {
    const LEAST_NORMAL: f64 = 1.0 / 16384.0;
    let half = Scalar::F16.to_f64(Scalar::F16.from_f64(value));
    if half.abs() < LEAST_NORMAL { 0f64.copysign(value) } else { half }
}

/// `op` on `a` of type `scalar`, and `b`. Dividing by zero gives the largest integer and leaves `a` as the remainder;
/// a shift counts modulo the width.
#[inline(always)]
pub fn binary(op: Op, scalar: Scalar, a: u64, b: u64) -> Option<u64> {
    if scalar.is_float() {
        float_binary(op, scalar, scalar.to_f64(a), scalar.to_f64(b))
    } else {
        integer_binary(op, scalar, a, b).map(|bits| scalar.truncate(bits))
    }
}

#[inline(always)]
fn integer_binary(op: Op, scalar: Scalar, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (scalar.signed(a), scalar.signed(b));
    let shift = b & u64::from(scalar.bits() - 1);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Op::SDiv if signed_b == 0 => scalar.mask() >> 1,
        Op::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Op::UMod => a.checked_rem(b).unwrap_or(a),
        Op::SRem | Op::SMod if signed_b == 0 => a,
        Op::SRem => signed_a.wrapping_rem(signed_b) as u64,
        Op::SMod => {
            let remainder = signed_a.wrapping_rem(signed_b);
            (if remainder != 0 && (remainder < 0) != (signed_b < 0) { remainder + signed_b } else { remainder }) as u64
        }
        Op::ShiftLeftLogical => a << shift,
        Op::ShiftRightLogical => a >> shift,
        Op::ShiftRightArithmetic => (signed_a >> shift) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

#[inline(always)]
fn float_binary(op: Op, scalar: Scalar, a: f64, b: f64) -> Option<u64> {
    let unordered = a.is_nan() || b.is_nan();
    Some(match op {
        Op::FAdd => scalar.from_f64(a + b),
        Op::FSub => scalar.from_f64(a - b),
        Op::FMul => scalar.from_f64(a * b),
        Op::FDiv => scalar.from_f64(a / b),
        Op::FRem => scalar.from_f64(libm::fmod(a, b)),
        Op::FMod => {
            // GLSL's definition of `mod`, with the roundings that it implies: `mod(1.0, 0.1)` is 0, as on a GPU.
            let round = |value| scalar.to_f64(scalar.from_f64(value));
            scalar.from_f64(a - round(b * libm::floor(round(a / b))))
        }
        Op::FOrdEqual => (a == b).into(),
        Op::FOrdNotEqual => (!unordered && a != b).into(),
        Op::FOrdLessThan => (a < b).into(),
        Op::FOrdLessThanEqual => (a <= b).into(),
        Op::FOrdGreaterThan => (a > b).into(),
        Op::FOrdGreaterThanEqual => (a >= b).into(),
        Op::FUnordEqual => (unordered || a == b).into(),
        Op::FUnordNotEqual => (a != b).into(),
        Op::FUnordLessThan => (unordered || a < b).into(),
        Op::FUnordLessThanEqual => (unordered || a <= b).into(),
        Op::FUnordGreaterThan => (unordered || a > b).into(),
        Op::FUnordGreaterThanEqual => (unordered || a >= b).into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::*;

    fn signed(op: Op, scalar: Scalar, a: i64, b: i64) -> i64 {
        scalar.signed(binary(op, scalar, scalar.truncate(a as u64), scalar.truncate(b as u64)).unwrap())
    }

    #[test]
    fn remainders_take_the_sign_that_the_instruction_says() {
        assert_eq!([(-7, 3), (7, -3), (-6, 3)].map(|(a, b)| signed(Op::SMod, I32, a, b)), [2, -2, 0]);
        assert_eq!([(-7, 3), (7, -3)].map(|(a, b)| signed(Op::SRem, I8, a, b)), [-1, 1]);
        assert_eq!(binary(Op::FMod, F32, F32.from_f64(-1.0), F32.from_f64(4.0)), Some(F32.from_f64(3.0)));
    }

    #[test]
    fn undefined_results_are_fixed() {
        assert_eq!(signed(Op::SDiv, I16, -7, 0), 32767);
        assert_eq!(signed(Op::SDiv, I64, i64::MIN, -1), i64::MIN);
        assert_eq!(signed(Op::SMod, I64, i64::MIN, -1), 0);
        assert_eq!(signed(Op::UMod, U32, 7, 0), 7);
        assert_eq!(signed(Op::ShiftLeftLogical, I32, 1, 33), 2);
        assert_eq!(signed(Op::ShiftRightArithmetic, I8, -8, 1), -4);
    }

    #[test]
    fn only_unordered_comparisons_hold_of_a_nan() {
        let nan = F16.from_f64(f64::NAN);
        let ops = [Op::FOrdEqual, Op::FOrdNotEqual, Op::FUnordNotEqual, Op::FUnordLessThan];
        assert_eq!(ops.map(|op| binary(op, F16, nan, nan).unwrap()), [0, 0, 1, 1]);
    }

    #[test]
    fn the_instruction_decides_the_sign_of_a_conversion() {
        assert_eq!(unary(Op::SConvert, U32, U8, 0x80), Some(0xffff_ff80));
        assert_eq!(unary(Op::UConvert, U32, I8, 0x80), Some(0x80));
        assert_eq!(unary(Op::ConvertSToF, F16, I8, 0xff), Some(0xbc00));
        assert_eq!(unary(Op::QuantizeToF16, F32, F32, F32.from_f64(-1e-5)), Some(0x8000_0000));
    }
}
