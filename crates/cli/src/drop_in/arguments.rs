//! A cursor over a command line whose flags follow no one convention.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fmt::Display;
use std::str::FromStr;

use chiaro::{BindingShift, ResourceKind};

use crate::{Result, files};

pub struct Arguments(VecDeque<String>);

impl Arguments {
    /// `@FILE` stands for the arguments in that file.
    pub fn new(arguments: &[OsString]) -> Result<Self> {
        let mut all = VecDeque::with_capacity(arguments.len());
        for argument in arguments {
            let text =
                argument.to_str().ok_or_else(|| format!("the argument `{}` is not Unicode", argument.display()))?;
            match text.strip_prefix('@') {
                Some(path) => all.extend(split_response(files::read_source(path)?.text())),
                None => all.push_back(text.to_owned()),
            }
        }
        Ok(Self(all))
    }

    pub fn remaining(&self) -> Vec<String> {
        self.0.iter().cloned().collect()
    }

    pub fn next(&mut self) -> Option<String> {
        self.0.pop_front()
    }

    /// The argument that `flag` needs after it.
    pub fn value(&mut self, flag: &str) -> Result<String> {
        self.next().ok_or_else(|| format!("`{flag}` needs a value"))
    }

    /// What follows the first `length` bytes of `flag`, or else the next argument.
    pub fn joined_value(&mut self, flag: &str, length: usize) -> Result<String> {
        if flag.len() > length { Ok(flag[length..].to_owned()) } else { self.value(flag) }
    }

    /// Takes the next argument if it spells a `T`.
    pub fn optional<T: FromStr>(&mut self) -> Option<T> {
        let value = self.0.front()?.parse().ok()?;
        self.next();
        Some(value)
    }

    /// Reads `[STAGE] AMOUNT`, or `[STAGE] AMOUNT SET AMOUNT SET ...`.
    pub fn binding_shifts(&mut self, flag: &str, kind: ResourceKind) -> Result<Vec<BindingShift>> {
        let (stage, mut shifts) = (self.optional(), Vec::new());
        while let Some(amount) = self.optional() {
            let mut shift = BindingShift::new(kind, amount);
            (shift.stage, shift.set) = (stage, self.optional());
            shifts.push(shift);
        }
        if shifts.is_empty() { Err(format!("`{flag}` needs a number")) } else { Ok(shifts) }
    }
}

pub fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

/// Splits at white space outside quotes. A backslash escapes only a quote or a space, so Windows paths need none.
fn split_response(text: &str) -> Vec<String> {
    let (mut arguments, mut current, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                let escaped = characters.next_if(|next| matches!(next, '"' | '\'' | ' '));
                current.get_or_insert_default().push(escaped.unwrap_or('\\'));
            }
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => {
                quote = Some(character);
                current.get_or_insert_default();
            }
            _ if quote.is_none() && character.is_whitespace() => arguments.extend(current.take()),
            _ => current.get_or_insert_default().push(character),
        }
    }
    arguments.extend(current);
    arguments
}

#[cfg(test)]
mod tests {
    #[test]
    fn response_files_have_quotes() {
        let arguments = super::split_response("-DA='b \"c\"'\r\n  dir\\a\\ b.vert \"\" -c");
        assert_eq!(arguments, ["-DA=b \"c\"", "dir\\a b.vert", "", "-c"]);
    }
}
