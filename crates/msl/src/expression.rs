//! The text of an expression, with as few brackets as keep its meaning plain.

use std::fmt::{self, Display, Write};

/// How tightly an expression holds together, from loose to tight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Conditional,
    Logical,
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    #[default]
    Postfix,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Expression {
    pub text: String,
    pub level: Level,
    /// The outermost binary operator, and where the text of its left operand ends.
    operator: Option<(&'static str, usize)>,
    /// If this only gives an unsigned result its sign: where that result's text starts, and its level.
    unsigned: Option<(usize, Level)>,
}

impl Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl From<String> for Expression {
    /// A name, a literal, a call or an access.
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl Expression {
    pub fn new(text: String, level: Level) -> Self {
        Self { text, level, ..Self::default() }
    }

    pub fn call<T: Display>(function: impl Into<String>, arguments: impl IntoIterator<Item = T>) -> Self {
        list(function.into(), '(', arguments, ')').into()
    }

    /// The text, in brackets if it is looser than `least`.
    pub fn at(self, least: Level) -> String {
        if self.level < least { format!("({self})") } else { self.text }
    }

    pub fn suffix(self, suffix: impl Display) -> Self {
        let mut text = self.at(Level::Postfix);
        let _ = write!(text, "{suffix}");
        text.into()
    }

    pub fn prefix(self, operator: char) -> Self {
        // Two minus signs in a row would be a decrement.
        let least = if self.text.starts_with(operator) { Level::Postfix } else { Level::Prefix };
        Self::new(format!("{operator}{}", self.at(least)), Level::Prefix)
    }

    pub fn binary(self, operator: &'static str, right: Self) -> Self {
        // Where C's precedence surprises people, and compilers warn, operands get brackets that they do not need.
        let (level, least) = match operator {
            "*" | "/" | "%" => (Level::Product, Level::Prefix),
            "+" | "-" => (Level::Sum, Level::Product),
            "<<" | ">>" => (Level::Shift, Level::Prefix),
            "&" | "|" | "^" => (Level::Bitwise, Level::Prefix),
            "&&" | "||" => (Level::Logical, Level::Comparison),
            _ => (Level::Comparison, Level::Shift),
        };
        let is_chain = match level {
            Level::Product | Level::Sum => self.level == level,
            Level::Bitwise | Level::Logical => self.operator.is_some_and(|(inner, _)| inner == operator),
            _ => false,
        };
        let mut text = if is_chain { self.text } else { self.at(least) };
        let end = text.len();
        text.reserve(right.text.len() + operator.len() + 4);
        text.extend([" ", operator, " ", &right.at(least)]);
        Self { text, level, operator: Some((operator, end)), unsigned: None }
    }

    pub fn choose(self, accept: Self, reject: Self) -> Self {
        let text = format!("{} ? {} : {reject}", self.at(Level::Logical), accept.at(Level::Logical));
        Self::new(text, Level::Conditional)
    }

    /// Converts an unsigned result to the signed type `name` of the same width, in a way that can be undone.
    pub fn signed(self, name: &str) -> Self {
        let unsigned = Some((name.len() + 1, self.level));
        Self { text: format!("{name}({self})"), level: Level::Postfix, operator: self.operator, unsigned }
    }

    /// Undoes [`signed`](Self::signed), or else gives the expression back.
    pub fn unsigned(self) -> Result<Self, Self> {
        let Some((start, level)) = self.unsigned else { return Err(self) };
        Ok(Self { text: self.text[start..self.text.len() - 1].into(), level, operator: self.operator, unsigned: None })
    }

    /// `place = self`, or a compound assignment that does the same.
    pub fn assigned_to(self, place: &str) -> String {
        let start = self.unsigned.map_or(0, |(start, _)| start);
        match self.operator {
            Some((operator @ ("+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>"), end))
                if self.text[start..start + end] == *place =>
            {
                format!(
                    "{place} {operator}= {}",
                    &self.text[start + end + operator.len() + 2..self.text.len() - start.min(1)]
                )
            }
            _ => format!("{place} = {self}"),
        }
    }

    /// Keeps the expression from becoming a compound assignment.
    pub fn opaque(self) -> Self {
        Self { operator: None, ..self }
    }
}

/// Adds `items`, with commas and in brackets, to `text`.
pub(crate) fn list<T: Display>(
    mut text: String,
    open: char,
    items: impl IntoIterator<Item = T>,
    close: char,
) -> String {
    text.push(open);
    for (index, item) in items.into_iter().enumerate() {
        let _ = write!(text, "{}{item}", if index == 0 { "" } else { ", " });
    }
    text.push(close);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> Expression {
        text.to_owned().into()
    }

    #[test]
    fn brackets_keep_the_order_of_evaluation() {
        let difference = || name("a").binary("-", name("b"));
        assert_eq!(difference().binary("-", difference()).text, "a - b - (a - b)");
        assert_eq!(difference().binary("&", name("c")).binary("|", name("d")).text, "((a - b) & c) | d");
        assert_eq!(name("a").prefix('-').prefix('-').suffix(".x").text, "(-(-a)).x");
    }

    #[test]
    fn only_the_outermost_operator_makes_a_compound_assignment() {
        assert_eq!(name("i").binary("+", name("1u")).signed("int").assigned_to("i"), "i += 1u");
        assert_eq!(name("a").binary("-", name("b")).binary("-", name("c")).assigned_to("a"), "a = a - b - c");
    }
}
