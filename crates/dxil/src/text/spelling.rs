//! How names, strings and floats are spelt.

use std::fmt::Write;

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_')
}

fn escaped(text: &[u8], is_plain: impl Fn(u8) -> bool) -> String {
    let mut spelt = String::with_capacity(text.len());
    for &byte in text {
        if is_plain(byte) { spelt.push(byte.into()) } else { _ = write!(spelt, "\\{byte:02X}") }
    }
    spelt
}

pub(super) fn quoted(text: &[u8]) -> String {
    format!("\"{}\"", escaped(text, |byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'\\' | b'"')))
}

/// What follows `%` or `@`.
pub(super) fn name(text: &[u8]) -> String {
    let is_bare = text.iter().all(|&byte| is_name_byte(byte)) && !text.first().is_some_and(u8::is_ascii_digit);
    if is_bare { escaped(text, |_| true) } else { quoted(text) }
}

/// What follows `!`.
pub(super) fn metadata_name(text: &[u8]) -> String {
    let (first, rest) = text.split_at(text.len().min(1));
    let is_plain = |byte| is_name_byte(byte) || byte == b'$';
    escaped(first, |byte| is_plain(byte) && !byte.is_ascii_digit()) + &escaped(rest, is_plain)
}

pub(super) fn unescaped(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                (high << 4 | low, rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes,
        };
        bytes.push(byte);
        text = rest;
    }
}

/// The fraction of a `double` has this many more bits than that of a `float`.
const WIDENING: u32 = 29;

/// Six decimals if they are exact, and otherwise the bits of the value as a `double`.
pub(super) fn float(width: u32, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let value = match width {
        16 => return format!("0xH{:04X}", bits as u16),
        // A conversion would make a signalling NaN quiet.
        32 if single.is_nan() => f64::from_bits(bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << WIDENING),
        32 => single.into(),
        _ => f64::from_bits(bits),
    };
    let decimal = format!("{value:.6e}");
    match decimal.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if decimal.parse() == Ok(value) => format!("{digits}e{exponent:+03}"),
        _ => format!("0x{:X}", value.to_bits()),
    }
}

/// The bits of a float of `width`, if `text` is exactly one.
pub(super) fn read_float(width: u32, text: &str) -> Option<u64> {
    let bits = match (text.strip_prefix("0xH"), text.strip_prefix("0x")) {
        (Some(digits), _) => return u16::from_str_radix(digits, 16).ok().filter(|_| width == 16).map(u64::from),
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok()?,
        _ => text.parse::<f64>().ok()?.to_bits(),
    };
    let value = f64::from_bits(bits);
    match width {
        32 if value.is_nan() => Some(bits >> 63 << 31 | 0xff << 23 | bits >> WIDENING & 0x7f_ffff),
        32 => (f64::from(value as f32) == value).then(|| (value as f32).to_bits().into()),
        _ => (width == 64).then_some(bits),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_their_bits() {
        for (width, bits, text) in [
            (32, 0x3e80_0000, "2.500000e-01"),
            (32, 0x8000_0000, "-0.000000e+00"),
            (32, 0x3c23_d70a, "0x3F847AE140000000"),
            (32, 0xff80_0001, "0xFFF0000020000000"),
            (64, 1e100f64.to_bits(), "1.000000e+100"),
            (16, 0x3c00, "0xH3C00"),
        ] {
            assert_eq!((float(width, bits).as_str(), read_float(width, text)), (text, Some(bits)));
        }
        assert_eq!(read_float(32, "0.1"), None);
    }
}
