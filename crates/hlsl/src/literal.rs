//! The values of numbers and strings.

use chiaro_base::Symbol;

use crate::checker::Checker;
use crate::place::Value;
use crate::types::{Base, Type};
use crate::{Checked, Code};

impl Checker<'_> {
    pub fn number(&mut self, spelling: Symbol) -> Checked<Value> {
        let text = self.text(spelling);
        if let Some(code) = chiaro_preprocess::character_code(text) {
            return Ok(self.integer_constant(Base::Int, code.into()));
        }
        let is_decimal = !text.starts_with('0');
        let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
        let is_float = !is_hexadecimal && text.contains(['.', 'e', 'E', 'f', 'F', 'h', 'H']);
        let parsed =
            if is_float { float(text, self.options.has_16_bit_types) } else { integer(text, self.options.version) };
        let Some((base, bits)) = parsed else {
            return self.fail(Code::Literal, format!("`{}` is not a valid number", self.text(spelling)));
        };
        let constant = self.module.constants.scalar(base.scalar(), bits);
        let value = self.constant(constant, Type::scalar(base));
        // HLSL 202x has C's literals.
        match base {
            _ if self.options.version <= 2021 => Ok(value),
            Base::LiteralInt if is_decimal && bits >> 31 != 0 => self.with_base(value, Base::Int64),
            _ => self.concrete(value),
        }
    }
}

fn float(text: &str, has_16_bit_types: bool) -> Option<(Base, u64)> {
    let text = &text.replacen("1.#INF", "1e999", 1);
    let digits = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let base = match &text[digits.len()..] {
        "" => Base::LiteralFloat,
        "h" | "H" if has_16_bit_types => Base::Float16,
        "h" | "H" => Base::Half,
        "f" | "F" => return Some((Base::Float, digits.parse::<f32>().ok()?.to_bits().into())),
        "l" | "L" => Base::Double,
        _ => return None,
    };
    Some((base, base.scalar().from_f64(digits.parse().ok()?)))
}

/// Before HLSL 202x, `long` has 32 bits.
fn integer(text: &str, version: u32) -> Option<(Base, u64)> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let value = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    let value = value.ok()?;
    let base = match text[digits.len()..].to_ascii_lowercase().as_str() {
        "" | "l" | "ll" if value >> 63 != 0 => Base::Uint64,
        "" => Base::LiteralInt,
        "l" if version <= 2021 && value >> 31 == 0 => Base::Int,
        "l" | "ul" | "lu" if version <= 2021 && value >> 32 == 0 => Base::Uint,
        "u" if value >> 32 == 0 => Base::Uint,
        "l" | "ll" => Base::Int64,
        "u" | "ul" | "lu" | "ull" | "llu" => Base::Uint64,
        _ => return None,
    };
    Some((base, value))
}
