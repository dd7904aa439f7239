//! Numbers as C's printf writes them.

use super::format::{Conversion, Format, Piece};

/// A value as a record holds it: what is narrower than 32 bits has been extended.
#[derive(Clone, Debug)]
pub enum Argument {
    Numbers { is_wide: bool, components: Vec<u64> },
    Text(String),
}

impl Format {
    /// The argument's type gives the number of components and their width, and the letter how to read the bits. A
    /// conversion without an argument prints as it stands.
    pub fn render(&self, arguments: &[Argument]) -> String {
        let (mut text, mut arguments) = (String::new(), arguments.iter());
        for piece in &self.pieces {
            match piece {
                Piece::Text(plain) | Piece::Invalid(plain) => text += plain,
                Piece::Conversion(conversion) => match arguments.next() {
                    None => text += &conversion.spelling,
                    Some(Argument::Text(string)) => {
                        let shown: String = string.chars().take(conversion.precision.unwrap_or(usize::MAX)).collect();
                        text += &conversion.pad("", &shown, false);
                    }
                    Some(Argument::Numbers { is_wide, components }) => {
                        let numbers: Vec<_> =
                            components.iter().map(|&bits| conversion.number(bits, *is_wide)).collect();
                        text += &numbers.join(", ");
                    }
                },
            }
        }
        text
    }
}

impl Conversion {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.has('+') => "+",
            () if self.has(' ') => " ",
            () => "",
        }
    }

    fn pad(&self, prefix: &str, body: &str, takes_zeros: bool) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        match () {
            () if self.has('-') => [prefix, body, &" ".repeat(missing)].concat(),
            () if self.has('0') && takes_zeros => [prefix, &"0".repeat(missing), body].concat(),
            () => [&" ".repeat(missing), prefix, body].concat(),
        }
    }

    fn number(&self, bits: u64, is_wide: bool) -> String {
        let text = match self.letter.to_ascii_lowercase() {
            'a' | 'e' | 'f' | 'g' if is_wide => self.float(f64::from_bits(bits)),
            'a' | 'e' | 'f' | 'g' => {
                let single = f32::from_bits(bits as u32);
                self.float(f64::from(single).copysign(if single.is_sign_negative() { -1.0 } else { 1.0 }))
            }
            'd' | 'i' => {
                let value = if is_wide { bits as i64 } else { (bits as i32).into() };
                self.integer(self.sign(value < 0), value.unsigned_abs().to_string())
            }
            'o' => self.integer("", format!("{bits:o}")),
            'x' => self.integer(if self.has('#') && bits != 0 { "0x" } else { "" }, format!("{bits:x}")),
            'p' => self.integer("0x", format!("{bits:x}")),
            _ => self.integer("", bits.to_string()),
        };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }

    fn integer(&self, prefix: &str, digits: String) -> String {
        let significant = digits.trim_start_matches('0');
        let octal_mark = usize::from(self.letter == 'o' && self.has('#'));
        let least = self.precision.unwrap_or(1).max(significant.len() + octal_mark);
        self.pad(prefix, &format!("{significant:0>least$}"), self.precision.is_none())
    }

    fn float(&self, value: f64) -> String {
        let (sign, magnitude) = (self.sign(value.is_sign_negative()), value.abs());
        if !value.is_finite() {
            return self.pad(sign, if value.is_nan() { "nan" } else { "inf" }, false);
        }
        let (letter, precision) = (self.letter.to_ascii_lowercase(), self.precision.unwrap_or(6));
        let (mut digits, suffix) = match letter {
            'a' => hexadecimal(magnitude, self.precision),
            'e' => scientific(magnitude, precision),
            'f' => (format!("{magnitude:.precision$}"), String::new()),
            _ => general(magnitude, precision.max(1)),
        };
        match (self.has('#'), digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if letter == 'g' => digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len()),
            _ => {}
        }
        self.pad(&[sign, if letter == 'a' { "0x" } else { "" }].concat(), &(digits + &suffix), true)
    }
}

fn decimal(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), exponent.parse().unwrap_or(0))
}

fn scientific(magnitude: f64, precision: usize) -> (String, String) {
    let (digits, exponent) = decimal(magnitude, precision);
    (digits, format!("e{exponent:+03}"))
}

fn general(magnitude: f64, significant: usize) -> (String, String) {
    let exponent = decimal(magnitude, significant - 1).1;
    match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(precision) if exponent >= -4 => (format!("{magnitude:.precision$}"), String::new()),
        _ => scientific(magnitude, significant - 1),
    }
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (field, fraction) = (magnitude.to_bits() >> 52, magnitude.to_bits() & ((1 << 52) - 1));
    let exponent = if magnitude == 0.0 { 0 } else { field.max(1) as i32 - 1023 };
    let shown = precision.unwrap_or(DIGITS - (fraction.trailing_zeros() as usize / 4).min(DIGITS));
    let kept = shown.min(DIGITS);
    // Dividing by a power of two is exact.
    let scaled = (u64::from(field != 0) << 52 | fraction) as f64 / (1u64 << (4 * (DIGITS - kept))) as f64;
    let mut digits = format!("{:01$x}{2}", scaled.round_ties_even() as u64, kept + 1, "0".repeat(shown - kept));
    if shown > 0 {
        digits.insert(1, '.');
    }
    (digits, format!("p{exponent:+}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(format: &str, is_wide: bool, values: &[u64]) -> String {
        let argument = |&bits| Argument::Numbers { is_wide, components: vec![bits] };
        Format::parse(format).render(&values.iter().map(argument).collect::<Vec<_>>())
    }

    #[test]
    fn integers_follow_c() {
        let text = render("[%+.3d|%-4i|%#o|%#.0o|%.0d|%#06X|%08.2u]", false, &[7, 0xffff_ffff, 8, 0, 0, 171, 5]);
        assert_eq!(text, "[+007|-1  |010|0||0X00AB|      05]");
        assert_eq!(render("%ld %ul %p", true, &[1 << 63, 255, 16]), "-9223372036854775808 ff 0x10");
    }

    #[test]
    fn floats_follow_c() {
        let values = [2.5, 999_999.5, 1e-5, 100.0, 1.0, 1.96875, 5e-324, -0.0, f64::INFINITY].map(f64::to_bits);
        let text = render("%.0f %g %G %#.4g %010a %.1a %a %.1e %05f", true, &values);
        assert_eq!(text, "2 1e+06 1E-05 100.0 0x00001p+0 0x2.0p+0 0x0.0000000000001p-1022 -0.0e+00   inf");
    }

    #[test]
    fn what_is_no_conversion_prints_as_it_stands() {
        assert_eq!(render("%é %v9f %99999d %% %d %d %", false, &[1]), "%é %v9f %99999d % 1 %d %");
    }
}
