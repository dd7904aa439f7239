//! Numeric literals as text, in the spelling of SPIRV-Tools.

use crate::FPEncoding;

/// The type of a literal of up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberType {
    width: u32,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Unsigned,
    Signed,
    /// A sign, an exponent, and `fraction` bits. Magnitudes above `largest` are infinities and NaNs.
    Float {
        fraction: u32,
        largest: u64,
    },
    /// A biased exponent and nothing else.
    PowerOfTwo,
    /// A signed count of 64ths.
    FixedPoint,
}

/// `±mantissa × 2^exponent`. An infinity or a NaN stands as the number that its bits would be if they were ordinary.
#[derive(Clone, Copy)]
struct Exact {
    is_negative: bool,
    mantissa: u64,
    exponent: i32,
}

impl NumberType {
    pub(crate) const WORD: Self = Self { width: 32, form: Form::Unsigned };
    pub(crate) const FLOAT: Self = Self { width: 32, form: Form::Float { fraction: 23, largest: 0x7f7f_ffff } };
    const DOUBLE: Self = Self { width: 64, form: Form::Float { fraction: 52, largest: f64::MAX.to_bits() } };

    pub(crate) fn integer(width: u32, is_signed: bool) -> Option<Self> {
        (1..=64).contains(&width).then_some(Self { width, form: if is_signed { Form::Signed } else { Form::Unsigned } })
    }

    pub(crate) fn float(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        let form = match (width, encoding) {
            (64, None) => Self::DOUBLE.form,
            (32, None) => Self::FLOAT.form,
            (16, None) => Form::Float { fraction: 10, largest: 0x7bff },
            (16, Some(FPEncoding::BFloat16KHR)) => Form::Float { fraction: 7, largest: 0x7f7f },
            (8, Some(FPEncoding::Float8E4M3EXT)) => Form::Float { fraction: 3, largest: 0x7e },
            (8, Some(FPEncoding::Float8E5M2EXT)) => Form::Float { fraction: 2, largest: 0x7b },
            (6, Some(FPEncoding::Float6E2M3EXT)) => Form::Float { fraction: 3, largest: 0x1f },
            (6, Some(FPEncoding::Float6E3M2EXT)) => Form::Float { fraction: 2, largest: 0x1f },
            (4, Some(FPEncoding::Float4E2M1EXT)) => Form::Float { fraction: 1, largest: 0x7 },
            (8, Some(FPEncoding::Float8UnsignedE8M0EXT)) => Form::PowerOfTwo,
            (8, Some(FPEncoding::MXInt8EXT)) => Form::FixedPoint,
            _ => return None,
        };
        Some(Self { width, form })
    }

    /// How many words a literal takes.
    pub fn words(self) -> usize {
        self.width.div_ceil(32) as usize
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    fn sign_extend(self, bits: u64) -> i64 {
        (bits << (64 - self.width)) as i64 >> (64 - self.width)
    }

    /// The words of a value: SPIR-V §2.2.1 fills the spare bits with the sign of a signed integer, or else zeros.
    fn encode(self, bits: u64) -> impl Iterator<Item = u32> + use<> {
        let bits = if self.form == Form::Signed { self.sign_extend(bits) as u64 } else { bits & self.mask() };
        [bits as u32, (bits >> 32) as u32].into_iter().take(self.words())
    }

    /// Whether spirv-as 2026.4 refuses or changes the value's hexadecimal spelling.
    fn is_misread(self, bits: u64) -> bool {
        match self.form {
            Form::Float { fraction, .. } => self.width < 8 && (1..1 << fraction).contains(&(bits & self.mask() >> 1)),
            Form::PowerOfTwo => bits == 0xff,
            Form::FixedPoint => bits == 0x80,
            Form::Unsigned | Form::Signed => false,
        }
    }

    /// The literal's text, or raw words if its spare bits are wrong or no spelling is safe.
    pub(crate) fn format(self, words: &[u32]) -> String {
        let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
        if self.encode(bits).ne(words.iter().copied()) || self.is_misread(bits) {
            return words.iter().map(|word| format!("!{word:#x}")).collect::<Vec<_>>().join(" ");
        }
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        let decimal = match self.form {
            Form::Unsigned => return bits.to_string(),
            Form::Signed => return self.sign_extend(bits).to_string(),
            _ if self == Self::FLOAT && (single.is_normal() || single == 0.0) => format!("{single:?}"),
            _ if self == Self::DOUBLE && (double.is_normal() || double == 0.0) => format!("{double:?}"),
            _ => return self.unpack(bits).hexadecimal(),
        };
        decimal.trim_end_matches(".0").to_owned()
    }

    /// The words of the literal `text`, unless it is malformed or out of range.
    pub(crate) fn parse(self, text: &str) -> Option<impl Iterator<Item = u32> + use<>> {
        let is_negative = text.starts_with('-');
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let hexadecimal = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"));
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return None;
        }
        let bits = match (self.form, hexadecimal) {
            (Form::Unsigned | Form::Signed, _) => {
                let radix = if unsigned.starts_with('0') { 8 } else { 10 };
                let (digits, radix) = hexadecimal.map_or((unsigned, radix), |digits| (digits, 16));
                let magnitude = u64::from_str_radix(digits, radix).ok()?;
                let largest = match self.form {
                    Form::Signed if is_negative => self.mask() / 2 + 1,
                    // Hexadecimal digits give the bits.
                    Form::Signed if hexadecimal.is_none() => self.mask() / 2,
                    _ if is_negative => 0,
                    _ => self.mask(),
                };
                (magnitude <= largest).then_some(if is_negative { magnitude.wrapping_neg() } else { magnitude })?
            }
            (_, Some(digits)) => self.pack(Exact::from_hexadecimal(is_negative, digits)?)?,
            _ if self == Self::FLOAT => text.parse().ok().filter(|value: &f32| value.is_finite())?.to_bits().into(),
            _ => {
                let double = text.parse().ok().filter(|value: &f64| value.is_finite())?;
                let bits = self.pack(Self::DOUBLE.unpack(double.to_bits()))?;
                let overflows = matches!(self.form, Form::Float { largest, .. } if bits & self.mask() >> 1 > largest);
                (!overflows).then_some(bits)?
            }
        };
        Some(self.encode(bits))
    }

    /// The exponent of the unit in the last place of a subnormal.
    fn least_exponent(self, fraction: u32) -> i32 {
        2 - (1 << (self.width - fraction - 2)) - fraction as i32
    }

    fn unpack(self, bits: u64) -> Exact {
        let is_negative = self.sign_extend(bits) < 0;
        match self.form {
            Form::Float { fraction, .. } => {
                let magnitude = bits & self.mask() >> 1;
                let steps = (magnitude >> fraction).saturating_sub(1);
                let exponent = self.least_exponent(fraction) + steps as i32;
                Exact { is_negative, mantissa: magnitude - (steps << fraction), exponent }
            }
            Form::PowerOfTwo => Exact { is_negative: false, mantissa: 1, exponent: bits as i32 - 127 },
            _ => Exact { is_negative, mantissa: self.sign_extend(bits).unsigned_abs(), exponent: -6 },
        }
    }

    fn pack(self, value: Exact) -> Option<u64> {
        match self.form {
            Form::Float { fraction, .. } => {
                let least = self.least_exponent(fraction);
                let unit = value.leading_exponent().map_or(least, |leading| least.max(leading - fraction as i32));
                let magnitude = (((unit - least) as u128) << fraction) + value.in_units(unit)?;
                let sign = u64::from(value.is_negative) << (self.width - 1);
                (magnitude <= (self.mask() >> 1).into()).then_some(sign | magnitude as u64)
            }
            Form::PowerOfTwo => {
                let biased = u8::try_from(value.leading_exponent()? + 127).ok()?;
                (value.mantissa.is_power_of_two() && !value.is_negative).then_some(biased.into())
            }
            _ => {
                let units = i128::try_from(value.in_units(-6)?).ok()?;
                Some(i8::try_from(if value.is_negative { -units } else { units }).ok()? as u64)
            }
        }
    }
}

impl Exact {
    /// The exponent of the highest set bit.
    fn leading_exponent(self) -> Option<i32> {
        Some(self.exponent + self.mantissa.checked_ilog2()? as i32)
    }

    /// The magnitude as a multiple of `2^unit`, rounded to nearest, ties to even. `None` if it is vast.
    fn in_units(self, unit: i32) -> Option<u128> {
        let mantissa = u128::from(self.mantissa);
        match unit - self.exponent {
            _ if mantissa == 0 => Some(0),
            ..-63 => None,
            shift @ ..=0 => Some(mantissa << -shift),
            shift @ ..=64 => Some((mantissa + (1 << (shift - 1)) - 1 + (mantissa >> shift & 1)) >> shift),
            _ => Some(0),
        }
    }

    fn hexadecimal(self) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        let Some(exponent) = self.leading_exponent() else { return format!("{sign}0x0p+0") };
        let fraction = format!(".{:016x}", self.mantissa << self.mantissa.leading_zeros() << 1);
        format!("{sign}0x1{}p{exponent:+}", fraction.trim_end_matches('0').trim_end_matches('.'))
    }

    /// Reads `1.8p+3`.
    fn from_hexadecimal(is_negative: bool, text: &str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['p', 'P'])?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::from(i16::try_from(fraction.len()).ok()?);
        let mut value = Self { is_negative, mantissa: 0, exponent };
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u64::from(digit.to_digit(16)?);
            if value.mantissa >> 60 == 0 {
                value.mantissa = value.mantissa << 4 | digit;
            } else {
                // Digits past the precision of any type only decide a tie.
                value.mantissa |= u64::from(digit != 0);
                value.exponent = (value.exponent + 4).min(i32::MAX / 2);
            }
        }
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(number: NumberType, text: &str) -> Option<Vec<u32>> {
        number.parse(text).map(Iterator::collect)
    }

    #[test]
    fn every_small_float_survives_its_text() {
        let encodings =
            crate::OperandKind::FPEncoding.enumerants().iter().map(|entry| Some(FPEncoding(entry.number())));
        for encoding in encodings.chain([None]) {
            let number = [4, 6, 8, 16].into_iter().find_map(|width| NumberType::float(width, encoding)).unwrap();
            for bits in 0..=number.mask() as u32 {
                assert_eq!(parse(number, &number.unpack(bits.into()).hexadecimal()), Some(vec![bits]), "{number:?}");
            }
        }
    }

    #[test]
    fn literals_have_the_usual_spelling() {
        let half = NumberType::float(16, None).unwrap();
        for (number, words, text) in [
            (NumberType::FLOAT, &[0x3dcc_cccd][..], "0.1"),
            (NumberType::FLOAT, &[1], "0x1p-149"),
            (NumberType::FLOAT, &[0xffc0_0001], "-0x1.800002p+128"),
            (NumberType::DOUBLE, &[0, 0x7ff0_0000], "0x1p+1024"),
            (NumberType::DOUBLE, &[0, 0x8000_0000], "-0"),
            (half, &[0x3e00], "0x1.8p+0"),
            (NumberType::integer(8, true).unwrap(), &[0xffff_ff80], "-128"),
            (NumberType::integer(64, false).unwrap(), &[0, 1], "4294967296"),
        ] {
            assert_eq!((number.format(words).as_str(), parse(number, text).as_deref()), (text, Some(words)));
        }
        assert_eq!(half.format(&[0x1_0000]), "!0x10000");
        assert_eq!(NumberType::float(4, Some(FPEncoding::Float4E2M1EXT)).unwrap().format(&[9]), "!0x9");
    }

    #[test]
    fn parsing_rounds_to_even_and_checks_the_range() {
        let (half, byte) = (NumberType::float(16, None).unwrap(), NumberType::integer(8, true).unwrap());
        assert_eq!(["2049", "2051", "1e-9"].map(|text| parse(half, text).unwrap()[0]), [0x6800, 0x6802, 0]);
        assert_eq!(parse(byte, "0xff"), Some(vec![u32::MAX]));
        for (number, text) in
            [(half, "65520"), (half, "0x1p+17"), (half, "nan"), (byte, "128"), (NumberType::WORD, "-1")]
        {
            assert_eq!(parse(number, text), None, "{text}");
        }
    }
}
