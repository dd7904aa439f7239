//! The pure instructions of `GLSL.std.450`. Each is worked out in double precision and rounded at the end.

use chiaro_spirv::GlslStd450 as Glsl;

use crate::{Numeric, Scalar, Shape, Value, algebra};

/// The value of `op`, of type `result`.
pub fn evaluate_glsl(op: Glsl, result: Numeric, operands: &[Value]) -> Option<Value> {
    let scalar = result.scalar;
    if let (Some(packing), [value]) = (Packing::of(op), operands) {
        return if scalar.is_float() { packing.unpack(result, value) } else { packing.pack(result, value) };
    }
    match (op, operands) {
        (Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32, [value]) => value.bitcast(result),
        (Glsl::MatrixInverse, [matrix]) => Some(algebra::inverse(matrix)),
        (Glsl::Fma, _) => crate::evaluate(chiaro_spirv::Op::FmaKHR, result, operands),
        (Glsl::Ldexp, [x, exponent]) => Some(Value::from_fn(result, |index| {
            let exponent = Scalar::I32.saturate(exponent.integer(index, true), true) as i32;
            scalar.from_f64(libm::scalbn(x.float(index), exponent))
        })),
        _ if scalar.is_float() => Value::try_from_fn(result, |index| {
            let value = across(operands, |value| value.float(index), |floats| float_component(op, floats));
            value.or_else(|| geometric_component(op, operands, index)).map(|value| scalar.from_f64(value))
        }),
        _ => Value::try_from_fn(result, |index| {
            let read = |value: &Value| value.integer(index, is_signed(op));
            across(operands, read, |integers| integer_component(op, integers)).map(|value| value as u64)
        }),
    }
}

/// The two members of what `ModfStruct` and `FrexpStruct` return.
pub fn evaluate_glsl_pair(op: Glsl, operands: &[Value]) -> Option<[Value; 2]> {
    let [x] = operands else { return None };
    let floats = |part: fn(f64) -> f64| Value::from_fn(x.ty(), |index| x.ty().scalar.from_f64(part(x.float(index))));
    match op {
        Glsl::ModfStruct => Some([floats(|x| libm::modf(x).0), floats(libm::trunc)]),
        Glsl::FrexpStruct => {
            let exponent = |index| libm::frexp(x.float(index)).1 as u64;
            Some([floats(|x| libm::frexp(x).0), Value::from_fn(Numeric { scalar: Scalar::I32, ..x.ty() }, exponent)])
        }
        _ => None,
    }
}

#[inline(always)]
fn float_function(op: Glsl) -> Option<fn(f64) -> f64> {
    Some(match op {
        Glsl::Round | Glsl::RoundEven => libm::roundeven,
        Glsl::Trunc => libm::trunc,
        Glsl::FAbs => f64::abs,
        Glsl::FSign => |x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
        Glsl::Floor => libm::floor,
        Glsl::Ceil => libm::ceil,
        Glsl::Fract => |x| x - libm::floor(x),
        Glsl::Radians => f64::to_radians,
        Glsl::Degrees => f64::to_degrees,
        Glsl::Sin => libm::sin,
        Glsl::Cos => libm::cos,
        Glsl::Tan => libm::tan,
        Glsl::Asin => libm::asin,
        Glsl::Acos => libm::acos,
        Glsl::Atan => libm::atan,
        Glsl::Sinh => libm::sinh,
        Glsl::Cosh => libm::cosh,
        Glsl::Tanh => libm::tanh,
        Glsl::Asinh => libm::asinh,
        Glsl::Acosh => libm::acosh,
        Glsl::Atanh => libm::atanh,
        Glsl::Exp => libm::exp,
        Glsl::Log => libm::log,
        Glsl::Exp2 => libm::exp2,
        Glsl::Log2 => libm::log2,
        Glsl::Sqrt => f64::sqrt,
        Glsl::InverseSqrt => |x| 1.0 / x.sqrt(),
        _ => return None,
    })
}

/// A NaN loses to a number, which suits both `FMin` and `NMin`. Unlike `f64::min`, it is definite about zeros.
#[inline]
fn minimum(x: f64, y: f64) -> f64 {
    if y < x || x.is_nan() { y } else { x }
}

#[inline]
fn maximum(x: f64, y: f64) -> f64 {
    if x < y || x.is_nan() { y } else { x }
}

/// A function that works component by component, on operands and with a result that are all of type `scalar`.
#[inline(always)]
pub fn glsl_component<const N: usize>(op: Glsl, scalar: Scalar, operands: [u64; N]) -> Option<u64> {
    if !scalar.is_float() {
        let integers = operands.map(|bits| scalar.widen(bits, is_signed(op)));
        return integer_component(op, &integers).map(|value| scalar.truncate(value as u64));
    }
    let mut floats = [0.0; N];
    for index in 0..N {
        floats[index] = scalar.to_f64(operands[index]);
    }
    match (op, &floats[..]) {
        (Glsl::Fma, &[a, b, c]) => Some(scalar.fused_multiply_add(a, b, c)),
        (_, floats) => float_component(op, floats).map(|value| scalar.from_f64(value)),
    }
}

/// Applies `function` to what `read` takes from each of up to three operands.
fn across<T>(operands: &[Value], read: impl Fn(&Value) -> T, function: impl Fn(&[T]) -> Option<T>) -> Option<T> {
    match operands {
        [x] => function(&[x].map(read)),
        [x, y] => function(&[x, y].map(read)),
        [x, y, z] => function(&[x, y, z].map(read)),
        _ => None,
    }
}

#[inline(always)]
fn float_component(op: Glsl, operands: &[f64]) -> Option<f64> {
    Some(match (op, operands) {
        (_, &[x]) => float_function(op)?(x),
        (Glsl::Atan2, &[y, x]) => libm::atan2(y, x),
        (Glsl::Pow, &[x, y]) => libm::pow(x, y),
        (Glsl::FMin | Glsl::NMin, &[x, y]) => minimum(x, y),
        (Glsl::FMax | Glsl::NMax, &[x, y]) => maximum(x, y),
        (Glsl::FClamp | Glsl::NClamp, &[x, low, high]) => minimum(maximum(x, low), high),
        (Glsl::FMix, &[x, y, a]) => x * (1.0 - a) + y * a,
        (Glsl::Step, &[edge, x]) => f64::from(if x < edge { 0 } else { 1 }),
        (Glsl::SmoothStep, &[low, high, x]) => {
            let t = minimum(maximum((x - low) / (high - low), 0.0), 1.0);
            t * t * (3.0 - 2.0 * t)
        }
        _ => return None,
    })
}

fn geometric_component(op: Glsl, operands: &[Value], index: usize) -> Option<f64> {
    let size = operands.first()?.components().len();
    let at = |value: &Value| value.float(index);
    let dot = |x: &Value, y: &Value| (0..size).map(|i| x.float(i) * y.float(i)).sum::<f64>();
    Some(match (op, operands) {
        (Glsl::Determinant, [matrix]) => algebra::determinant(matrix),
        (Glsl::Length, [x]) => libm::sqrt(dot(x, x)),
        (Glsl::Normalize, [x]) => at(x) / libm::sqrt(dot(x, x)),
        (Glsl::Distance, [x, y]) => libm::sqrt((0..size).map(|i| x.float(i) - y.float(i)).map(|d| d * d).sum()),
        (Glsl::Cross, [x, y]) => {
            let (next, last) = ((index + 1) % 3, (index + 2) % 3);
            x.float(next) * y.float(last) - y.float(next) * x.float(last)
        }
        (Glsl::FaceForward, [normal, incident, reference]) if dot(reference, incident) < 0.0 => at(normal),
        (Glsl::FaceForward, [normal, _, _]) => -at(normal),
        (Glsl::Reflect, [incident, normal]) => at(incident) - 2.0 * dot(normal, incident) * at(normal),
        (Glsl::Refract, [incident, normal, eta]) => {
            let (eta, cosine) = (eta.float(0), dot(normal, incident));
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            if k < 0.0 { 0.0 } else { eta * at(incident) - (eta * cosine + libm::sqrt(k)) * at(normal) }
        }
        _ => return None,
    })
}

#[inline]
fn is_signed(op: Glsl) -> bool {
    matches!(op, Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb)
}

#[inline]
fn integer_component(op: Glsl, operands: &[i128]) -> Option<i128> {
    Some(match (op, operands) {
        (Glsl::SAbs, &[x]) => x.abs(),
        (Glsl::SSign, &[x]) => x.signum(),
        (Glsl::SMin | Glsl::UMin, &[x, y]) => x.min(y),
        (Glsl::SMax | Glsl::UMax, &[x, y]) => x.max(y),
        (Glsl::SClamp | Glsl::UClamp, &[x, low, high]) => x.max(low).min(high),
        (Glsl::FindILsb, &[0]) => -1,
        (Glsl::FindILsb, &[x]) => x.trailing_zeros().into(),
        (Glsl::FindSMsb | Glsl::FindUMsb, &[x]) => x.max(!x).checked_ilog2().map_or(-1, i128::from),
        _ => return None,
    })
}

/// How floats are stored in the fields of a 32-bit word: as halves, or as normalised integers.
#[derive(Clone, Copy)]
struct Packing(Scalar);

impl Packing {
    fn of(op: Glsl) -> Option<Self> {
        Some(Self(match op {
            Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => Scalar::I8,
            Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => Scalar::U8,
            Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => Scalar::I16,
            Glsl::PackUnorm2x16 | Glsl::UnpackUnorm2x16 => Scalar::U16,
            Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16 => Scalar::F16,
            _ => return None,
        }))
    }

    fn fields(self) -> Numeric {
        Numeric { scalar: self.0, shape: Shape::Vector((32 / self.0.bits()) as u8) }
    }

    /// The least float of a normalised integer, and the integer that stands for 1.
    fn normalisation(self) -> Option<(f64, f64)> {
        let signed = self.0.is_signed();
        self.0.is_integer().then(|| (if signed { -1.0 } else { 0.0 }, (self.0.mask() >> u32::from(signed)) as f64))
    }

    fn pack(self, result: Numeric, floats: &Value) -> Option<Value> {
        // The product is one of 32-bit floats, so 0.9 * 255 is a tie.
        let scale = |x: f64, (least, one): (f64, f64)| libm::roundeven(f64::from((x.clamp(least, 1.0) * one) as f32));
        let field = |x: f64| self.normalisation().map_or(x, |range| scale(x, range));
        Value::from_fn(self.fields(), |index| self.0.from_f64(field(floats.float(index)))).bitcast(result)
    }

    fn unpack(self, result: Numeric, word: &Value) -> Option<Value> {
        let fields = word.bitcast(self.fields())?;
        let float = |field: f64| self.normalisation().map_or(field, |(least, one)| maximum(field / one, least));
        Some(Value::from_fn(result, |index| result.scalar.from_f64(float(fields.float(index)))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::*;

    #[track_caller]
    fn check(op: Glsl, scalar: Scalar, operands: &[&[f64]], expected: &[f64]) {
        let operands: Vec<_> = operands.iter().map(|numbers| Value::vector(scalar, numbers)).collect();
        let expected = Value::vector(scalar, expected);
        assert_eq!(evaluate_glsl(op, expected.ty(), &operands), Some(expected));
    }

    #[test]
    #[inline]
    fn float_functions() {
        check(Glsl::RoundEven, F16, &[&[0.5, 1.5, 2.5]], &[0.0, 2.0, 2.0]);
        check(Glsl::Fract, F32, &[&[-0.25]], &[0.75]);
        check(Glsl::Atan2, F32, &[&[1.0], &[-1.0]], &[0.75 * std::f64::consts::PI]);
        check(Glsl::SmoothStep, F64, &[&[1.0], &[5.0], &[0.0, 2.0, 9.0]], &[0.0, 0.15625, 1.0]);
        check(Glsl::NMax, F32, &[&[f64::NAN, 1.0], &[2.0, f64::NAN]], &[2.0, 1.0]);
    }

    #[test]
    fn geometric_functions() {
        check(Glsl::Distance, F32, &[&[1.0, 1.0], &[4.0, 5.0]], &[5.0]);
        check(Glsl::Cross, F32, &[&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0]], &[-3.0, 6.0, -3.0]);
        check(Glsl::Reflect, F32, &[&[1.0, -1.0], &[0.0, 1.0]], &[1.0, 1.0]);
        check(Glsl::Refract, F32, &[&[1.0, 0.0], &[0.0, 1.0], &[2.0]], &[0.0, 0.0]);
    }

    #[test]
    fn bit_searches() {
        check(Glsl::FindSMsb, I32, &[&[0.0, -1.0, -9.0, 9.0]], &[-1.0, -1.0, 3.0, 3.0]);
        check(Glsl::FindUMsb, I32, &[&[-1.0]], &[31.0]);
        check(Glsl::FindILsb, I32, &[&[0.0, 12.0]], &[-1.0, 2.0]);
    }

    #[test]
    fn packing_clamps_and_rounds() {
        let (floats, word) = (Value::vector(F32, &[-2.0, 0.0, 0.25, 1.0]), Value::scalar(U32, 0x7f20_0081));
        assert_eq!(evaluate_glsl(Glsl::PackSnorm4x8, word.ty(), &[floats]), Some(word));
        let halves = Value::vector(F32, &[1.0, -2.0]);
        assert_eq!(evaluate_glsl(Glsl::UnpackHalf2x16, halves.ty(), &[Value::scalar(U32, 0xc000_3c00)]), Some(halves));
        let ends = Value::vector(F32, &[-1.0, 1.0]);
        assert_eq!(evaluate_glsl(Glsl::UnpackSnorm2x16, ends.ty(), &[Value::scalar(U32, 0x7fff_8000)]), Some(ends));
    }

    #[test]
    fn frexp_splits_a_number() {
        let parts = evaluate_glsl_pair(Glsl::FrexpStruct, &[Value::vector(F32, &[-12.0])]);
        assert_eq!(parts, Some([Value::vector(F32, &[-0.75]), Value::scalar(I32, 4)]));
    }
}
