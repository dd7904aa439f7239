//! Format strings, in the dialect of Vulkan's validation layer with C's flags.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    Pointer,
    String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArgumentType {
    pub class: Class,
    /// Of one component.
    pub bits: u32,
    pub components: u32,
}

impl ArgumentType {
    /// How many words of a record each component takes.
    pub(super) fn component_words(self) -> usize {
        if self.bits == 64 { 2 } else { 1 }
    }

    pub(super) fn words(self) -> usize {
        self.component_words() * self.components as usize
    }
}

/// A larger width or precision makes a conversion invalid, so that a format cannot ask for gigabytes.
const MOST_DIGITS: usize = 4096;

/// One `%`, up to its letter.
#[derive(Clone, Debug, Default)]
pub(super) struct Conversion {
    pub spelling: String,
    pub flags: String,
    pub width: usize,
    pub precision: Option<usize>,
    pub components: u32,
    pub is_long: bool,
    pub letter: char,
}

#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(String),
    Conversion(Conversion),
    /// What starts with `%` and is no conversion. It prints as it stands.
    Invalid(String),
}

#[derive(Clone, Debug)]
pub struct Format {
    pub(super) pieces: Vec<Piece>,
}

impl Format {
    pub fn parse(mut text: &str) -> Self {
        let mut pieces = Vec::new();
        while let Some(start) = text.find('%') {
            pieces.push(Piece::Text(text[..start].into()));
            let mut rest = &text[start + 1..];
            let conversion = conversion(&mut rest);
            let spelling = text[start..text.len() - rest.len()].to_owned();
            pieces.push(match conversion {
                Some(conversion) => Piece::Conversion(Conversion { spelling, ..conversion }),
                None if spelling == "%%" => Piece::Text("%".into()),
                None => Piece::Invalid(spelling),
            });
            text = rest;
        }
        pieces.push(Piece::Text(text.into()));
        Self { pieces }
    }
}

fn take_while<'a>(text: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|next| !wanted(next)).unwrap_or(text.len()));
    *text = rest;
    taken
}

fn take(text: &mut &str, prefix: char) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn number(text: &mut &str) -> Option<usize> {
    match take_while(text, |next| next.is_ascii_digit()) {
        "" => Some(0),
        digits => digits.parse().ok().filter(|&number| number <= MOST_DIGITS),
    }
}

/// Takes what follows a `%` from `text`, as far as it makes sense.
fn conversion(text: &mut &str) -> Option<Conversion> {
    let flags = take_while(text, |next| "-+ #0".contains(next)).to_owned();
    let width = number(text)?;
    let precision = if take(text, '.') { Some(number(text)?) } else { None };
    let components = if take(text, 'v') { number(text).filter(|count| (2..=4).contains(count))? } else { 1 };
    let mut is_long = take(text, 'l');
    let mut letter = text.chars().next()?;
    take(text, letter);
    // The layer's own spelling of a 64-bit number in hexadecimal.
    if letter == 'u' && !is_long && take(text, 'l') {
        (is_long, letter) = (true, 'x');
    }
    let (spelling, components) = (String::new(), components as u32);
    let conversion = Conversion { spelling, flags, width, precision, components, is_long, letter };
    "diouxXaAeEfFgGps".contains(letter).then_some(conversion)
}
