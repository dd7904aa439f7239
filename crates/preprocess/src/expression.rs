//! The integer expressions of `#if` and `#line` (GLSL 4.60 §3.3), by operator precedence.

use chiaro_base::{Session, Span, limits};
use smallvec::SmallVec;

use crate::TokenKind::{self, *};
use crate::{Code, Preprocessor, Token};

#[derive(Clone, Copy)]
struct Value {
    number: i32,
    /// The first name that is no macro, or division by zero, that went into it. `&&` and `||` can drop it.
    fault: Option<Token>,
}

/// What waits for the operand being read.
enum Pending {
    Parenthesis(Span),
    Unary(TokenKind),
    Binary(Value, Token),
}

impl Preprocessor<'_> {
    /// Takes the longest expression from the start of `tokens`. `None` once a syntax error has been reported.
    pub(crate) fn evaluate(&mut self, session: &mut Session, directive: Span, tokens: &mut &[Token]) -> Option<i32> {
        if self.aborted() {
            return None;
        }
        let end = tokens.last().map_or(directive, |last| last.span);
        let mut pending = SmallVec::<[Pending; 8]>::new();
        let mut nesting = 0;
        loop {
            let Some(&token) = tokens.split_off_first() else {
                return fail(session, end, "the expression ends where an operand should come".into());
            };
            let mut value = match token.kind {
                LeftParen | Plus | Minus | Tilde | Bang if nesting == limits::NESTING => {
                    let message = format!("the expression is nested deeper than the limit of {}", limits::NESTING);
                    self.refuse(session, token.span, message);
                    return None;
                }
                LeftParen | Plus | Minus | Tilde | Bang => {
                    nesting += 1;
                    let is_parenthesis = token.kind == LeftParen;
                    pending.push(if is_parenthesis {
                        Pending::Parenthesis(token.span)
                    } else {
                        Pending::Unary(token.kind)
                    });
                    continue;
                }
                Identifier => Value { number: 0, fault: self.rules().es.then_some(token) },
                _ => Value { number: integer(session, token)?, fault: None },
            };
            loop {
                let next = tokens.first().copied();
                let binding = next.map_or(0, |next| precedence(next.kind));
                let binds_first =
                    |top: &Pending| !matches!(top, Pending::Binary(_, earlier) if precedence(earlier.kind) < binding);
                match pending.last().filter(|top| binds_first(top)) {
                    Some(&Pending::Unary(operator)) => {
                        value.number = unary(operator, value.number);
                        nesting -= 1;
                    }
                    Some(&Pending::Binary(left, operator)) => value = binary(left, operator, value),
                    _ if binding > 0 => {
                        pending.push(Pending::Binary(value, *tokens.split_off_first()?));
                        break;
                    }
                    Some(Pending::Parenthesis(_)) if next.is_some_and(|next| next.kind == RightParen) => {
                        tokens.split_off_first();
                        nesting -= 1;
                    }
                    Some(&Pending::Parenthesis(open)) => return fail(session, open, "this `(` has no `)`".into()),
                    None => return Some(report_fault(session, value)),
                }
                pending.pop();
            }
        }
    }
}

fn fail(session: &mut Session, span: Span, message: std::string::String) -> Option<i32> {
    session.error(Code::DirectiveExpression, span, message).emit();
    None
}

fn report_fault(session: &mut Session, value: Value) -> i32 {
    if let Some(token) = value.fault {
        let message = match token.kind {
            Identifier => {
                format!("`{}` is not a macro, and ESSL does not take it for 0", &session.symbols[token.symbol])
            }
            _ => "division by zero".into(),
        };
        fail(session, token.span, message);
    }
    value.number
}

fn integer(session: &mut Session, token: Token) -> Option<i32> {
    let text = token.spelling(&session.symbols);
    let digits = text.strip_suffix(['u', 'U']).unwrap_or(text);
    let parsed = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u32::from_str_radix(&digits[2..], 16),
        [b'0', ..] => u32::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    match parsed {
        Ok(number) => Some(number as i32),
        Err(_) => fail(session, token.span, format!("expected a 32-bit integer, found `{text}`")),
    }
}

/// 0 for what is no binary operator.
fn precedence(kind: TokenKind) -> u8 {
    match kind {
        OrOr => 1,
        AndAnd => 2,
        Bar => 3,
        Caret => 4,
        Ampersand => 5,
        EqualEqual | BangEqual => 6,
        Less | Greater | LessEqual | GreaterEqual => 7,
        ShiftLeft | ShiftRight => 8,
        Plus | Minus => 9,
        Star | Slash | Percent => 10,
        _ => 0,
    }
}

fn unary(operator: TokenKind, number: i32) -> i32 {
    match operator {
        Minus => number.wrapping_neg(),
        Tilde => !number,
        Bang => (number == 0).into(),
        _ => number,
    }
}

fn binary(left: Value, operator: Token, right: Value) -> Value {
    let (a, b, fault) = (left.number, right.number, left.fault.or(right.fault));
    let number = match operator.kind {
        OrOr if a != 0 => return Value { number: 1, ..left },
        AndAnd if a == 0 => return left,
        Slash | Percent if b == 0 => return Value { number: 0, fault: fault.or(Some(operator)) },
        OrOr | AndAnd => (b != 0).into(),
        Bar => a | b,
        Caret => a ^ b,
        Ampersand => a & b,
        EqualEqual => (a == b).into(),
        BangEqual => (a != b).into(),
        Less => (a < b).into(),
        Greater => (a > b).into(),
        LessEqual => (a <= b).into(),
        GreaterEqual => (a >= b).into(),
        ShiftLeft => a.unbounded_shl(b as u32),
        ShiftRight => a.unbounded_shr(b as u32),
        Plus => a.wrapping_add(b),
        Minus => a.wrapping_sub(b),
        Star => a.wrapping_mul(b),
        Slash => a.wrapping_div(b),
        _ => a.wrapping_rem(b),
    };
    Value { number, fault }
}
