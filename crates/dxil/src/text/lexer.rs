//! The tokens of LLVM's text.

use super::spelling::{is_name_byte, unescaped};
use crate::{Error, Result};

/// What follows a sigil, or stands before a label's colon.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name {
    Number(u32),
    Text(Vec<u8>),
}

impl Name {
    pub fn into_text(self) -> Vec<u8> {
        if let Self::Text(text) = self { text } else { Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword, a number, or one mark of punctuation.
    Word(&'a str),
    Quoted(Vec<u8>),
    Label(Name),
    Local(Name),
    Global(Name),
    Metadata(Name),
    Group(Name),
    End,
}

/// Each token with its line.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, usize)>> {
    let (mut tokens, mut rest, mut line) = (Vec::new(), text, 1);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            ';' => rest.find('\n').unwrap_or(rest.len()),
            _ if first.is_whitespace() => first.len_utf8(),
            _ => {
                let (token, length) =
                    token(rest, first).ok_or_else(|| Error::Text { line, message: "a string never ends".into() })?;
                tokens.push((token, line));
                length
            }
        };
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    tokens.push((Token::End, line));
    Ok(tokens)
}

fn token(text: &str, first: char) -> Option<(Token<'_>, usize)> {
    let after = &text[first.len_utf8()..];
    let sigil: fn(Name) -> Token<'static> = match first {
        '%' => Token::Local,
        '@' => Token::Global,
        '#' => Token::Group,
        '!' if !after.starts_with('"') && word_length(after) > 0 => Token::Metadata,
        '"' | '\\' | '$' | '+' | '-' | '.' | '_' | 'a'..='z' | 'A'..='Z' | '0'..='9' => {
            return Some(match name(text)? {
                (name, length) if text[length..].starts_with(':') => (Token::Label(name), length + 1),
                (name, length) if first == '"' => (Token::Quoted(name.into_text()), length),
                (_, length) => (Token::Word(&text[..length]), length),
            });
        }
        _ => return Some((Token::Word(&text[..first.len_utf8()]), first.len_utf8())),
    };
    name(after).map(|(name, length)| (sigil(name), length + 1))
}

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|&byte| is_name_byte(byte) || matches!(byte, b'$' | b'+' | b'\\')).count()
}

fn name(text: &str) -> Option<(Name, usize)> {
    if let Some(inside) = text.strip_prefix('"') {
        let length = inside.find('"')?;
        return Some((Name::Text(unescaped(&inside.as_bytes()[..length])), length + 2));
    }
    let word = &text[..word_length(text)];
    Some((word.parse().map_or_else(|_| Name::Text(unescaped(word.as_bytes())), Name::Number), word.len()))
}
