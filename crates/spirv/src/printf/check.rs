//! Whether a call's arguments fit its format.

use super::format::{ArgumentType, Class, Conversion, Format, Piece};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// Counted among the arguments after the format. `None` is the format itself.
    pub argument: Option<usize>,
    pub message: String,
    /// The conversion that would fit.
    pub suggestion: Option<String>,
}

/// An argument's type is `None` where it has been reported already.
pub fn check(format: &str, arguments: &[Option<ArgumentType>]) -> Vec<Mismatch> {
    let (mut mismatches, mut next) = (Vec::new(), 0);
    let mut report = |argument, message, suggestion| mismatches.push(Mismatch { argument, message, suggestion });
    for piece in Format::parse(format).pieces {
        match (piece, arguments.get(next)) {
            (Piece::Text(_), _) => continue,
            // Which argument goes with which conversion is now a guess.
            (Piece::Invalid(spelling), _) => {
                report(None, format!("`{}` is not a printf conversion", spelling.escape_debug()), None);
                return mismatches;
            }
            (Piece::Conversion(conversion), None) => {
                report(None, format!("`{}` has no argument to print", conversion.spelling), None);
            }
            (Piece::Conversion(conversion), Some(&Some(ty))) if !conversion.fits(ty) => {
                let message = format!("`{}` does not print {}", conversion.spelling, describe(ty));
                report(Some(next), message, suggest(ty));
            }
            (Piece::Conversion(_), Some(_)) => {}
        }
        next += 1;
    }
    if next < arguments.len() {
        report(Some(next), "the format has no conversion for this argument".into(), None);
    }
    mismatches
}

impl Conversion {
    /// As in C, the sign of an integer is free, and a double needs no `l`.
    fn fits(&self, ty: ArgumentType) -> bool {
        let fits_class = match (self.letter.to_ascii_lowercase(), ty.class) {
            ('d' | 'i' | 'o' | 'u' | 'x', Class::Bool | Class::Signed | Class::Unsigned | Class::Pointer) => {
                self.is_long == (ty.bits == 64)
            }
            ('a' | 'e' | 'f' | 'g', Class::Float) => !self.is_long || ty.bits == 64,
            ('p', Class::Pointer | Class::Unsigned) => ty.bits == 64,
            (letter, class) => (letter, class) == ('s', Class::String),
        };
        fits_class && self.components == ty.components
    }
}

fn describe(ty: ArgumentType) -> String {
    let (article, noun) = match (ty.class, ty.bits) {
        (Class::Bool, _) => ("a", "boolean"),
        (Class::Signed | Class::Unsigned, 64) => ("a", "64-bit integer"),
        (Class::Signed | Class::Unsigned, _) => ("an", "integer"),
        (Class::Float, 64) => ("a", "double"),
        (Class::Float, _) => ("a", "float"),
        (Class::Pointer, _) => ("a", "pointer"),
        (Class::String, _) => ("a", "string"),
    };
    if ty.components == 1 { format!("{article} {noun}") } else { format!("{} {noun}s", ty.components) }
}

fn suggest(ty: ArgumentType) -> Option<String> {
    let letters = match (ty.class, ty.bits) {
        (Class::Signed, 64) => "ld",
        (Class::Unsigned, 64) => "lu",
        (Class::Signed | Class::Bool, _) => "d",
        (Class::Unsigned, _) => "u",
        (Class::Float, _) => "f",
        (Class::Pointer, _) => "p",
        (Class::String, _) => "s",
    };
    match ty.components {
        1 => Some(format!("%{letters}")),
        2..=4 => Some(format!("%v{}{letters}", ty.components)),
        _ => None,
    }
}
