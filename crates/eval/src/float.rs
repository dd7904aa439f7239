//! Float formats. `f64` holds every value of every one exactly, so arithmetic is done there and rounded back.
//!
//! For `+ - * /` and square roots that second rounding is harmless, since `f64` has more than twice the digits of any
//! narrower format. Where it is not, the `f64` is rounded to odd, which keeps what the final rounding needs to know.

use crate::{Scalar, ScalarKind};

/// What a format does with its largest exponent.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    InfinityAndNan,
    /// Only the pattern of all ones is special. Overflow gives it.
    Nan,
    /// Overflow saturates.
    None,
}

/// A sign, a biased exponent and a mantissa, with subnormals.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    mantissa_bits: u32,
    specials: Specials,
}

const SINGLE_NAN: u64 = 0x7fc0_0000;
const MX_INT8_SCALE: f64 = 64.0;
const E8M0_BIAS: i32 = 127;
const E8M0_NAN: u64 = 0xff;

impl Format {
    #[inline]
    const fn of(scalar: Scalar) -> Option<Self> {
        let (exponent_bits, mantissa_bits, specials) = match scalar {
            Scalar::F64 => (11, 52, Specials::InfinityAndNan),
            Scalar::F32 => (8, 23, Specials::InfinityAndNan),
            Scalar::F16 => (5, 10, Specials::InfinityAndNan),
            Scalar::BF16 => (8, 7, Specials::InfinityAndNan),
            Scalar::E5M2 => (5, 2, Specials::InfinityAndNan),
            Scalar::E4M3 => (4, 3, Specials::Nan),
            Scalar::E3M2 => (3, 2, Specials::None),
            Scalar::E2M3 => (2, 3, Specials::None),
            Scalar::E2M1 => (2, 1, Specials::None),
            _ => return None,
        };
        Some(Self { exponent_bits, mantissa_bits, specials })
    }

    #[inline]
    fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    /// Of the smallest normal number.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1))
    }

    /// The least magnitude that overflows: an infinity or a NaN, or else the largest number.
    fn overflow(self) -> u64 {
        match self.specials {
            Specials::InfinityAndNan => self.sign() - (1 << self.mantissa_bits),
            Specials::Nan | Specials::None => self.sign() - 1,
        }
    }

    fn encode(self, value: f64) -> u64 {
        if value.is_nan() {
            // Hosts disagree on the sign and payload of the NaNs that they make.
            return self.overflow() | 1 << (self.mantissa_bits - 1);
        }
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        if value.is_infinite() {
            return sign | self.overflow();
        }
        let exponent = libm::ilogb(value).max(self.least_exponent());
        let digits = libm::roundeven(libm::scalbn(value.abs(), self.mantissa_bits as i32 - exponent)) as u64;
        // The leading digit of a normal number carries into the exponent field, and so does a rounding up.
        let magnitude = (((exponent - self.least_exponent()) as u64) << self.mantissa_bits) + digits;
        sign | magnitude.min(self.overflow())
    }

    fn decode(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign() - 1);
        let value = match self.specials {
            Specials::InfinityAndNan if magnitude == self.overflow() => f64::INFINITY,
            Specials::InfinityAndNan | Specials::Nan if magnitude >= self.overflow() => f64::NAN,
            _ => {
                let above_least = (magnitude >> self.mantissa_bits).saturating_sub(1);
                let digits = magnitude - (above_least << self.mantissa_bits);
                libm::scalbn(digits as f64, above_least as i32 + self.least_exponent() - self.mantissa_bits as i32)
            }
        };
        if bits & self.sign() == 0 { value } else { -value }
    }
}

impl Scalar {
    /// The bits of `value` in this type. A float rounds to nearest even. An integer truncates and saturates, except
    /// that a negative number wraps around in an unsigned type, as it does on most hardware.
    #[inline]
    pub fn from_f64(self, value: f64) -> u64 {
        match self {
            Self::F32 if (value as f32).is_nan() => SINGLE_NAN,
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 if !value.is_nan() => value.to_bits(),
            _ => self.encode(value),
        }
    }

    /// The number that `bits` of this type stand for. Only 64-bit integers are rounded.
    #[inline]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => self.decode(bits),
        }
    }

    fn encode(self, value: f64) -> u64 {
        match (Format::of(self), self) {
            (Some(format), _) => format.encode(value),
            (_, Self::Bool) => (value != 0.0).into(),
            (_, Self::MxInt8) => self.truncate(libm::roundeven(value * MX_INT8_SCALE) as i8 as u64),
            (_, Self::UE8M0) if !value.is_finite() => E8M0_NAN,
            (_, Self::UE8M0) => {
                let (fraction, exponent) = libm::frexp(value.abs().max(f64::MIN_POSITIVE));
                (exponent - i32::from(fraction < 0.75) + E8M0_BIAS).clamp(0, E8M0_NAN as i32) as u64
            }
            _ => self.integer_from(value, self.is_signed()),
        }
    }

    fn decode(self, bits: u64) -> f64 {
        match (Format::of(self), self) {
            (Some(format), _) => format.decode(bits),
            (_, Self::MxInt8) => self.signed(bits) as f64 / MX_INT8_SCALE,
            (_, Self::UE8M0) if bits == E8M0_NAN => f64::NAN,
            (_, Self::UE8M0) => libm::scalbn(1.0, i32::from(bits as u8) - E8M0_BIAS),
            _ if self.kind() == ScalarKind::Signed => self.signed(bits) as f64,
            _ => bits as f64,
        }
    }

    /// `value` as an integer of this width.
    #[inline]
    pub(crate) fn integer_from(self, value: f64, signed: bool) -> u64 {
        let half = 1i128 << (self.bits() - 1);
        // The processor converts to 64 bits by itself.
        let whole = if self.bits() < 64 { i128::from(value as i64) } else { value as i128 };
        self.truncate(whole.clamp(-half, if signed { half - 1 } else { 2 * half - 1 }) as u64)
    }

    /// The float of this type that is nearest to `value`.
    #[inline]
    pub(crate) fn float_from(self, value: i128) -> u64 {
        if value.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 {
            return self.from_f64(value as i64 as f64);
        }
        let nearest = value as f64;
        self.round_with_error(nearest, (value - nearest as i128) as f64)
    }

    /// `a * b + c`, rounded once.
    #[inline]
    pub(crate) fn fused_multiply_add(self, a: f64, b: f64, c: f64) -> u64 {
        if self == Self::F64 {
            return self.from_f64(libm::fma(a, b, c));
        }
        // The product of two narrower floats is exact, and Knuth's two-sum recovers the error of the addition.
        let (product, sum) = (a * b, a * b + c);
        let from_c = sum - product;
        self.round_with_error(sum, (product - (sum - from_c)) + (c - from_c))
    }

    /// Rounds the exact sum of `nearest` and `error`, of which `nearest` is the nearest `f64`.
    #[inline]
    fn round_with_error(self, nearest: f64, error: f64) -> u64 {
        let is_settled = self == Self::F64 || error == 0.0 || !nearest.is_finite() || nearest.to_bits() & 1 == 1;
        self.from_f64(match is_settled {
            true => nearest,
            false if error > 0.0 => nearest.next_up(),
            false => nearest.next_down(),
        })
    }

    /// `bits` of a float, or a zero of their sign if they are subnormal.
    #[inline]
    pub fn flush_subnormal(self, bits: u64) -> u64 {
        match Format::of(self) {
            Some(format) if (bits & !format.sign()) >> format.mantissa_bits == 0 => bits & format.sign(),
            _ => bits,
        }
    }

    /// The largest finite number of this float type.
    pub fn largest(self) -> f64 {
        match Format::of(self) {
            Some(format) => format.decode(format.overflow() - u64::from(format.specials != Specials::None)),
            None => self.to_f64(if self == Self::UE8M0 { E8M0_NAN - 1 } else { self.mask() >> 1 }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::*;

    #[test]
    fn every_narrow_float_survives_a_round_trip() {
        for scalar in [F16, BF16, E4M3, E5M2, E2M3, E3M2, E2M1, UE8M0, MxInt8] {
            for bits in (0..=scalar.mask()).filter(|&bits| !scalar.to_f64(bits).is_nan()) {
                assert_eq!(scalar.from_f64(scalar.to_f64(bits)), bits, "{scalar:?}");
            }
        }
    }

    #[test]
    fn the_general_routine_agrees_with_the_host_on_single_precision() {
        let mut state = 1u64;
        for _ in 0..20_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let value = libm::scalbn((state as i64 >> 38) as f64, (state >> 8 & 511) as i32 - 256);
            assert_eq!(F32.encode(value), F32.from_f64(value), "{value:e}");
        }
    }

    #[test]
    fn formats_have_their_published_ranges() {
        let largest = [F16, E4M3, E5M2, E2M3, E3M2, E2M1, MxInt8].map(Scalar::largest);
        assert_eq!(largest, [65504.0, 448.0, 57344.0, 7.5, 28.0, 6.0, 127.0 / 64.0]);
        assert_eq!((F16.to_f64(1), UE8M0.to_f64(130), BF16.from_f64(-1.5)), (2f64.powi(-24), 8.0, 0xbfc0));
    }

    #[test]
    fn ties_go_to_even_and_overflow_follows_the_format() {
        assert_eq!([2049.0, 2051.0, 65519.9, 65520.0].map(|x| F16.from_f64(x)), [0x6800, 0x6802, 0x7bff, 0x7c00]);
        assert_eq!([464.0, 465.0].map(|x| E4M3.from_f64(x)), [0x7e, 0x7f]);
        assert_eq!([0.25, 0.26, 2.5, -1e300].map(|x| E2M1.to_f64(E2M1.from_f64(x))), [0.0, 0.5, 2.0, -6.0]);
        assert_eq!(F32.from_f64(-f64::NAN), 0x7fc0_0000);
    }

    #[test]
    fn nothing_is_rounded_twice() {
        assert_eq!(F16.from_f64(2049.0 + 1e-9), 0x6801);
        let just_past_a_tie = (1i128 << 60) + (1 << 36) + 1;
        assert_eq!(F32.to_f64(F32.float_from(just_past_a_tie)), ((1u64 << 60) + (1 << 37)) as f64);
        let (a, b, c) = (4097.0, 4097.0, 1e-20);
        assert_eq!(F32.to_f64(F32.fused_multiply_add(a, b, c)), 16785410.0);
    }

    #[test]
    fn integers_truncate_and_saturate() {
        assert_eq!([-1.9, 1e9, -1e9, f64::NAN].map(|x| I8.from_f64(x)), [0xff, 0x7f, 0x80, 0]);
        assert_eq!([1e30, 3.9].map(|x| U64.from_f64(x)), [u64::MAX, 3]);
    }
}
