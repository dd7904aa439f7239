//! Numbers and strings (GLSL 4.60 §4.1.3, §4.1.4; GL_EXT_debug_printf).

use chiaro_base::{Span, Symbol};
use chiaro_hir::{ExpressionId, ExpressionKind, Precision, Scalar, Type};

use crate::availability::{ALWAYS, Availability, extension, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::type_name::arithmetic_availability;

const STRINGS: Availability = extension(&[EXT_debug_printf, EXT_spirv_intrinsics]);

/// A number's text, in its parts.
struct Number<'a> {
    digits: &'a str,
    radix: u32,
    is_float: bool,
    suffix: &'a str,
}

fn split(text: &str) -> Number<'_> {
    let bytes = text.as_bytes();
    let run =
        |from: usize, radix| from + bytes[from..].iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    if let [b'0', b'x' | b'X', ..] = bytes {
        let end = run(2, 16);
        return Number { digits: &text[2..end], radix: 16, is_float: false, suffix: &text[end..] };
    }
    let whole = run(0, 10);
    let mut end = if bytes.get(whole) == Some(&b'.') { run(whole + 1, 10) } else { whole };
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = run(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))), 10);
    }
    let is_float = end > whole;
    Number {
        digits: &text[..end],
        radix: if !is_float && bytes[0] == b'0' { 8 } else { 10 },
        is_float,
        suffix: &text[end..],
    }
}

impl Number<'_> {
    fn scalar(&self) -> Option<Scalar> {
        Some(match (self.is_float, self.suffix) {
            (false, "") => Scalar::I32,
            (false, "u" | "U") => Scalar::U32,
            (false, "l" | "L") => Scalar::I64,
            (false, "ul" | "UL" | "uL" | "Ul") => Scalar::U64,
            (false, "s" | "S") => Scalar::I16,
            (false, "us" | "US" | "uS" | "Us") => Scalar::U16,
            (true, "" | "f" | "F") => Scalar::F32,
            (true, "lf" | "LF" | "lF" | "Lf") => Scalar::F64,
            (true, "hf" | "HF" | "hF" | "Hf") => Scalar::F16,
            (true, "fe2m1") => Scalar::E2M1,
            (true, "fe2m3") => Scalar::E2M3,
            (true, "fe3m2") => Scalar::E3M2,
            (true, "fue8m0") => Scalar::UE8M0,
            (true, "fmxint8") => Scalar::MxInt8,
            _ => return None,
        })
    }

    /// An integer need only fit its width: `0xffffffff` is an `int`.
    fn bits(&self, scalar: Scalar) -> Result<u64, &'static str> {
        const MALFORMED: &str = "is not a well-formed number";
        const TOO_BIG: &str = "is too big for its type";
        match scalar {
            Scalar::F32 => self.digits.parse::<f32>().map(|value| value.to_bits().into()).map_err(|_| MALFORMED),
            _ if self.is_float => self.digits.parse().map(|value| scalar.from_f64(value)).map_err(|_| MALFORMED),
            _ => match u64::from_str_radix(self.digits, self.radix) {
                Ok(value) if value.checked_shr(scalar.bits()).unwrap_or(0) == 0 => Ok(value),
                Err(error) if *error.kind() != std::num::IntErrorKind::PosOverflow => Err(MALFORMED),
                _ => Err(TOO_BIG),
            },
        }
    }
}

impl Checker<'_> {
    pub fn number(&mut self, spelling: Symbol, span: Span) -> ExpressionId {
        let text = self.text(spelling);
        let number = split(text);
        let Some(scalar) = number.scalar() else {
            let is_float_suffix = matches!(number.suffix, "f" | "F") && number.radix != 16;
            let fault = if is_float_suffix { "needs a decimal point or an exponent" } else { "has an unknown suffix" };
            return self.reject(Code::Literal, span, format!("`{text}` {fault}"));
        };
        let bits = match number.bits(scalar) {
            Ok(bits) => bits,
            Err(fault) => return self.reject(Code::Literal, span, format!("`{text}` {fault}")),
        };
        let availability = match scalar {
            _ if number.suffix.is_empty() => &ALWAYS,
            Scalar::F32 => const { &since(120, 300) },
            _ => arithmetic_availability(scalar),
        };
        self.require(availability, span, "this literal's suffix");
        let constant = self.module.constants.scalar(scalar, bits);
        self.constant(constant, span)
    }

    pub fn string(&mut self, spelling: Symbol, span: Span) -> ExpressionId {
        self.require(&STRINGS, span, "a string");
        let (value, ty) = (self.string_value(spelling, span), self.module.types.intern(Type::String));
        self.push_unfolded(ExpressionKind::String(value), ty, Precision::None, span)
    }

    /// The text between a string's quotes, with its escapes read.
    pub fn string_value(&mut self, spelling: Symbol, span: Span) -> Symbol {
        let text = self.text(spelling);
        let text = text.strip_prefix('"').unwrap_or(text);
        let value = unescape(text.strip_suffix('"').unwrap_or(text)).unwrap_or_else(|| {
            self.error(Code::Literal, span, "the string has a malformed escape, or a null character");
            String::new()
        });
        self.session.symbols.intern(&value)
    }
}

fn unescape(mut text: &str) -> Option<String> {
    let mut value = String::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        let numeric = |start: usize, radix, most| {
            let end = start + escape[start..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            Some((char::from_u32(u32::from_str_radix(&escape[start..end], radix).ok()?)?, end))
        };
        let (character, length) = match escape.chars().next()? {
            'x' => numeric(1, 16, usize::MAX)?,
            '0'..='7' => numeric(0, 8, 3)?,
            letter => {
                ("abfnrtv".find(letter).map_or(letter, |at| b"\x07\x08\x0c\n\r\t\x0b"[at].into()), letter.len_utf8())
            }
        };
        value.push_str(plain);
        value.push(character);
        text = &escape[length..];
    }
    value.push_str(text);
    (!value.contains('\0')).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<(Scalar, u64)> {
        let number = split(text);
        let scalar = number.scalar()?;
        Some((scalar, number.bits(scalar).ok()?))
    }

    #[test]
    fn numbers_have_the_type_of_their_suffix() {
        assert_eq!(read("017"), Some((Scalar::I32, 15)));
        assert_eq!(read("0xFFFFFFFFu"), Some((Scalar::U32, 0xffff_ffff)));
        assert_eq!(read("0x1e5"), Some((Scalar::I32, 0x1e5)));
        assert_eq!(read("09.5"), Some((Scalar::F32, 9.5f32.to_bits().into())));
        assert_eq!(read("1.e1lf"), Some((Scalar::F64, 10f64.to_bits())));
        assert_eq!(read(".5hf"), Some((Scalar::F16, 0x3800)));
        for malformed in ["09", "0x", "1e", "1f", "1.0u", "4294967296", "65536us"] {
            assert_eq!(read(malformed), None, "{malformed}");
        }
    }

    #[test]
    fn escapes_are_read_as_in_c() {
        assert_eq!(unescape(r#"a\n\x41\1012\"\\"#).as_deref(), Some("a\nAA2\"\\"));
        assert_eq!(unescape(r"\0"), None);
    }
}
