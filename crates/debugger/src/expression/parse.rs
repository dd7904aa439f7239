//! From text to a tree.

use std::str::FromStr;

use chiaro_eval::Scalar;

use super::operators::OPERATORS;
use super::{Expression, Node, functions};
use crate::{Error, Result, fail};

/// It also bounds the depth of the tree, and so of every walk over it.
const MOST_TOKENS: usize = 256;

/// What `.length()` calls. No function can have this name.
pub const LENGTH: &str = ".length";

struct Parser<'a> {
    /// The next is last.
    tokens: Vec<&'a str>,
    names: Vec<String>,
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { tokens: tokens(text)?, names: Vec::new() };
        parser.tokens.reverse();
        let root = parser.conditional()?;
        match parser.tokens.last() {
            Some(&"=") => fail!("a run cannot be changed, only its scene; `==` compares"),
            Some(token) => fail!("`{token}` is unexpected after the expression"),
            None => Ok(Self { text: text.trim().into(), root, names: parser.names }),
        }
    }
}

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

fn is_number(text: &str) -> bool {
    text.strip_prefix('.').unwrap_or(text).starts_with(|first: char| first.is_ascii_digit())
}

fn tokens(text: &str) -> Result<Vec<&str>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim());
    while let Some(first) = rest.chars().next() {
        let end_of_word =
            |start: usize| rest[start..].find(|letter| !is_letter(letter)).map_or(rest.len(), |end| start + end);
        let follows_operand =
            tokens.last().is_some_and(|last: &&str| last.ends_with(|end| is_letter(end) || ")].".contains(end)));
        let length = if is_number(rest) {
            let mut end = end_of_word(0);
            end = if rest[end..].starts_with('.') { end_of_word(end + 1) } else { end };
            let has_sign =
                rest[..end].ends_with(['e', 'E']) && rest[end..].starts_with(['+', '-']) && !rest.starts_with("0x");
            if has_sign { end_of_word(end + 1) } else { end }
        } else if is_letter(first) || first == '%' && !follows_operand {
            end_of_word(first.len_utf8())
        } else {
            let symbols = OPERATORS.iter().map(|operator| operator.symbol).filter(|symbol| rest.starts_with(symbol));
            symbols.map(str::len).max().unwrap_or(first.len_utf8())
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
        if tokens.len() > MOST_TOKENS {
            fail!("the expression is past the limit of {MOST_TOKENS} tokens");
        }
    }
    Ok(tokens)
}

fn number(token: &str) -> Option<Node> {
    let text = token.to_ascii_lowercase();
    let (digits, radix) = text.strip_prefix("0x").map_or((&*text, 10), |digits| (digits, 16));
    if radix == 10 && digits.contains(['.', 'e', 'f']) {
        let suffixes =
            [("lf", Scalar::F64), ("hf", Scalar::F16), ("f", Scalar::F32), ("h", Scalar::F16), ("l", Scalar::F64)];
        return match suffixes.iter().find_map(|&(suffix, scalar)| Some((digits.strip_suffix(suffix)?, scalar))) {
            Some((digits, scalar)) => Some(Node::Literal(scalar, scalar.from_f64(digits.parse().ok()?))),
            None => digits.parse().ok().map(Node::Fraction),
        };
    }
    let (digits, suffix) = digits.split_at(digits.find(['u', 'l']).unwrap_or(digits.len()));
    let value = u64::from_str_radix(digits, if radix == 10 && digits.starts_with('0') { 8 } else { radix }).ok()?;
    let candidates: &[Scalar] = match suffix {
        "" => &[Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64],
        "u" => &[Scalar::U32, Scalar::U64],
        "l" | "ll" => &[Scalar::I64],
        "ul" | "ull" => &[Scalar::U64],
        _ => &[],
    };
    let scalar = candidates.iter().find(|scalar| value <= scalar.mask() >> u32::from(scalar.is_signed()))?;
    Some(Node::Literal(*scalar, value))
}

impl<'a> Parser<'a> {
    fn take(&mut self, wanted: &str) -> bool {
        self.tokens.pop_if(|token| *token == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result {
        match self.tokens.pop() {
            Some(token) if token == wanted => Ok(()),
            Some(token) => fail!("`{wanted}` is expected where `{token}` stands"),
            None => fail!("`{wanted}` is missing at the end"),
        }
    }

    fn name(&mut self) -> Result<&'a str> {
        match self.tokens.pop() {
            Some(token) if token.ends_with(is_letter) && !is_number(token) => Ok(token),
            Some(token) => fail!("a name or a value is expected where `{token}` stands"),
            None => fail!("a name or a value is missing"),
        }
    }

    fn conditional(&mut self) -> Result<Node> {
        let condition = self.binary(0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let accept = self.conditional()?;
        self.expect(":")?;
        Ok(Node::Conditional(Box::new([condition, accept, self.conditional()?])))
    }

    /// With the operators that bind more tightly than `precedence`.
    fn binary(&mut self, precedence: u8) -> Result<Node> {
        let mut left = self.unary()?;
        loop {
            let next = OPERATORS.iter().find(|operator| self.tokens.last() == Some(&operator.symbol));
            let Some(operator) = next.filter(|operator| operator.precedence > precedence) else { return Ok(left) };
            self.tokens.pop();
            left = Node::Binary(operator, Box::new([left, self.binary(operator.precedence)?]));
        }
    }

    fn unary(&mut self) -> Result<Node> {
        if let Some(symbol) = ['-', '+', '!', '~'].into_iter().find(|symbol| self.take(&symbol.to_string())) {
            return Ok(match (symbol, self.unary()?) {
                ('-', Node::Fraction(exact)) => Node::Fraction(-exact),
                (_, operand) => Node::Unary(symbol, Box::new(operand)),
            });
        }
        if let [.., _, ")", ty, "("] = self.tokens[..]
            && functions::type_named(ty).is_some()
        {
            self.tokens.truncate(self.tokens.len() - 3);
            return Ok(Node::Call(ty.into(), vec![self.unary()?]));
        }
        let mut node = self.primary()?;
        loop {
            node = if self.take("[") {
                let index = self.conditional()?;
                self.expect("]").map(|()| Node::Index(Box::new(node), Box::new(index)))?
            } else if self.take(".") {
                match self.name()? {
                    "length" if self.take("(") => self.expect(")").map(|()| Node::Call(LENGTH.into(), vec![node]))?,
                    name => Node::Member(Box::new(node), name.into()),
                }
            } else {
                return Ok(node);
            };
        }
    }

    fn primary(&mut self) -> Result<Node> {
        if let Some(token) = self.tokens.pop_if(|token| is_number(token)) {
            return number(token).ok_or_else(|| Error::new(format_args!("`{token}` is not a number")));
        }
        if self.take("(") {
            let inner = self.conditional()?;
            return self.expect(")").map(|()| inner);
        }
        Ok(match self.name()? {
            truth @ ("true" | "false") => Node::Literal(Scalar::Bool, (truth == "true").into()),
            name if self.take("(") => {
                let mut arguments = Vec::new();
                while !self.take(")") {
                    if !arguments.is_empty() {
                        self.expect(if self.tokens.is_empty() { ")" } else { "," })?;
                    }
                    arguments.push(self.conditional()?);
                }
                Node::Call(name.into(), arguments)
            }
            name => {
                self.names.push(name.into());
                Node::Name(name.into())
            }
        })
    }
}
