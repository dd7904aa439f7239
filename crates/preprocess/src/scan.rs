//! The shapes of tokens, in text that has no line continuations.

use crate::TokenKind::{self, *};

/// How many bytes past a token's end [`token`] may look.
pub const LOOKAHEAD: usize = 3;

static IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The kind and length of the token that `text` starts with. A string that is cut short ends with its line.
#[inline]
pub fn token(text: &[u8]) -> (TokenKind, usize) {
    match text {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Identifier, word_end(text, 1)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Number, number_end(text)),
        [b'"', ..] => (String, string_end(text).0),
        _ => punctuator(text),
    }
}

#[inline]
fn punctuator(text: &[u8]) -> (TokenKind, usize) {
    match text {
        [] => (End, 0),
        [b'<', b'<', b'=', ..] => (ShiftLeftEqual, 3),
        [b'>', b'>', b'=', ..] => (ShiftRightEqual, 3),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'<', b'<', ..] => (ShiftLeft, 2),
        [b'>', b'>', ..] => (ShiftRight, 2),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'&', b'&', ..] => (AndAnd, 2),
        [b'|', b'|', ..] => (OrOr, 2),
        [b'^', b'^', ..] => (CaretCaret, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'=', b'=', ..] => (EqualEqual, 2),
        [b'!', b'=', ..] => (BangEqual, 2),
        [b'+', b'=', ..] => (PlusEqual, 2),
        [b'-', b'=', ..] => (MinusEqual, 2),
        [b'*', b'=', ..] => (StarEqual, 2),
        [b'/', b'=', ..] => (SlashEqual, 2),
        [b'%', b'=', ..] => (PercentEqual, 2),
        [b'&', b'=', ..] => (AmpersandEqual, 2),
        [b'|', b'=', ..] => (BarEqual, 2),
        [b'^', b'=', ..] => (CaretEqual, 2),
        [b'(', ..] => (LeftParen, 1),
        [b')', ..] => (RightParen, 1),
        [b'[', ..] => (LeftBracket, 1),
        [b']', ..] => (RightBracket, 1),
        [b'{', ..] => (LeftBrace, 1),
        [b'}', ..] => (RightBrace, 1),
        [b'.', ..] => (Dot, 1),
        [b',', ..] => (Comma, 1),
        [b':', ..] => (Colon, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'#', ..] => (Hash, 1),
        [b'+', ..] => (Plus, 1),
        [b'-', ..] => (Minus, 1),
        [b'*', ..] => (Star, 1),
        [b'/', ..] => (Slash, 1),
        [b'%', ..] => (Percent, 1),
        [b'!', ..] => (Bang, 1),
        [b'~', ..] => (Tilde, 1),
        [b'&', ..] => (Ampersand, 1),
        [b'|', ..] => (Bar, 1),
        [b'^', ..] => (Caret, 1),
        [b'<', ..] => (Less, 1),
        [b'>', ..] => (Greater, 1),
        [b'=', ..] => (Equal, 1),
        // One whole character: the leading ones of its first byte count its bytes.
        [first, ..] => (Stray, first.leading_ones().max(1) as usize),
    }
}

#[inline]
fn run_end(text: &[u8], mut at: usize, belongs: impl Fn(&u8) -> bool) -> usize {
    while text.get(at).is_some_and(&belongs) {
        at += 1;
    }
    at
}

#[inline]
pub fn word_end(text: &[u8], at: usize) -> usize {
    run_end(text, at, |&byte| IS_WORD[byte as usize])
}

/// Unlike C's, a GLSL number takes only what its grammar allows: `0x1e+5` is a sum, and `1.0.x` a swizzle.
fn number_end(text: &[u8]) -> usize {
    let digits_end = |start, is_digit: fn(&u8) -> bool| {
        let whole = run_end(text, start, is_digit);
        if text.get(whole) == Some(&b'.') { run_end(text, whole + 1, is_digit) } else { whole }
    };
    let exponent_end = |at: usize, letter: u8| match text[at..] {
        [mark, b'+' | b'-', b'0'..=b'9', ..] | [mark, b'0'..=b'9', ..] if mark | 0x20 == letter => Some(at + 2),
        _ => None,
    };
    let end = if let [b'0', b'x' | b'X', ..] = text {
        exponent_end(digits_end(2, u8::is_ascii_hexdigit), b'p').unwrap_or(2)
    } else {
        let digits = digits_end(0, u8::is_ascii_digit);
        exponent_end(digits, b'e').unwrap_or(digits)
    };
    word_end(text, end)
}

/// The length of the string that `text` starts with, and whether it is closed.
pub fn string_end(text: &[u8]) -> (usize, bool) {
    let mut at = 1;
    loop {
        match text[at..] {
            [b'"', ..] => return (at + 1, true),
            [] | [b'\n' | b'\r', ..] => return (at, false),
            [b'\\', b'"' | b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}

/// The length of the line break that `text` starts with, or 0 (GLSL 4.60 §3.1).
#[inline]
pub fn line_break(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        [b'\n' | b'\r', ..] => 1,
        _ => 0,
    }
}

/// The length of the line continuation that `text` starts with, or 0.
#[inline]
pub fn continuation(text: &[u8]) -> usize {
    match text {
        [b'\\', b'\r', b'\n', ..] => 3,
        [b'\\', b'\n' | b'\r', ..] => 2,
        _ => 0,
    }
}

/// The first offset from `at` on where no line continuation starts.
#[inline]
pub fn after_continuations(text: &[u8], mut at: usize) -> usize {
    while let length @ 1.. = continuation(&text[at..]) {
        at += length;
    }
    at
}

/// `text` without the line continuations that it ends with.
#[inline]
pub fn trim_continuations(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b'\\', b'\r', b'\n'] | [rest @ .., b'\\', b'\n' | b'\r'] = text {
        text = rest;
    }
    text
}

/// White space within a line.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0b | 0x0c)
}

/// The length of the `1.#INF` that `bytes` starts with, or of a character such as `'a'` or `'\x41'`.
pub fn unusual_number(bytes: &[u8]) -> Option<usize> {
    if let Some(rest) = bytes.strip_prefix(b"1.#INF") {
        return Some(bytes.len() - rest.len() + usize::from(matches!(rest.first(), Some(b'f' | b'F'))));
    }
    let inner = match *bytes.strip_prefix(b"'")? {
        [b'\\', b' '..=b'~', ref rest @ ..] => {
            2 + rest.iter().take(2).take_while(|byte| byte.is_ascii_hexdigit()).count()
        }
        [b' '..=b'~', ..] => 1,
        _ => return None,
    };
    (bytes.get(1 + inner) == Some(&b'\'')).then_some(inner + 2)
}
