//! The integer expressions of `#if` and `#line` (GLSL 4.60 §3.3), by operator precedence.

use chiaro_base::{Session, Span, limits};
use smallvec::SmallVec;

use crate::TokenKind::{self, *};
use crate::{Code, Preprocessor, Token};

#[derive(Clone, Copy)]
struct Value {
    /// In GLSL it wraps to 32 bits with a sign. In C it has 64 bits, and is negative only if it is signed.
    number: i128,
    is_unsigned: bool,
    /// The first name that is no macro, or division by zero, that went into it. `&&` and `||` can drop it.
    fault: Option<Token>,
}

impl Value {
    fn truth(holds: bool, fault: Option<Token>) -> Self {
        Self { number: holds.into(), is_unsigned: false, fault }
    }

    fn wrapped(self, is_c: bool) -> Self {
        let number = match (is_c, self.is_unsigned) {
            (false, _) => (self.number as i32).into(),
            (true, false) => (self.number as i64).into(),
            (true, true) => (self.number as u64).into(),
        };
        Self { number, ..self }
    }
}

/// What waits for the operand being read.
enum Pending {
    Parenthesis(Span),
    Unary(TokenKind),
    Binary(Value, Token),
    /// The condition before a `?`.
    Accept(Value, Span),
    /// The condition, and the operand before the `:`.
    Reject(Value, Value),
}

impl Preprocessor<'_> {
    /// Takes the longest expression from the start of `tokens`. `None` once a syntax error has been reported.
    pub(crate) fn evaluate(&mut self, session: &mut Session, directive: Span, tokens: &mut &[Token]) -> Option<i128> {
        if self.aborted() {
            return None;
        }
        let end = tokens.last().map_or(directive, |last| last.span);
        let mut pending = SmallVec::<[Pending; 8]>::new();
        let (mut nesting, is_c) = (0, self.rules().is_c);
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
                Identifier if is_c => Value::truth(&session.symbols[token.symbol] == "true", None),
                Identifier => Value::truth(false, self.rules().es.then_some(token)),
                _ => integer(session, token, is_c)?,
            };
            loop {
                let next = tokens.first().copied();
                let binding = next.map_or(0, |next| precedence(next.kind));
                let question = next.filter(|next| is_c && next.kind == Question);
                let binds_first = |top: &Pending| match top {
                    Pending::Binary(_, earlier) => precedence(earlier.kind) >= binding,
                    Pending::Reject(..) => binding == 0 && question.is_none(),
                    _ => true,
                };
                match pending.last().filter(|top| binds_first(top)) {
                    Some(&Pending::Unary(operator)) => {
                        value = unary(operator, value).wrapped(is_c);
                        nesting -= 1;
                    }
                    Some(&Pending::Binary(left, operator)) => value = binary(left, operator, value, is_c).wrapped(is_c),
                    Some(&Pending::Reject(condition, accept)) => {
                        let (chosen, is_unsigned) = (
                            if condition.number != 0 { accept } else { value },
                            accept.is_unsigned || value.is_unsigned,
                        );
                        value = Value { is_unsigned, fault: condition.fault.or(chosen.fault), ..chosen }.wrapped(is_c);
                    }
                    _ if let Some(question) = question => {
                        tokens.split_off_first();
                        pending.push(Pending::Accept(value, question.span));
                        break;
                    }
                    _ if binding > 0 => {
                        pending.push(Pending::Binary(value, *tokens.split_off_first()?));
                        break;
                    }
                    Some(Pending::Parenthesis(_)) if next.is_some_and(|next| next.kind == RightParen) => {
                        tokens.split_off_first();
                        nesting -= 1;
                    }
                    Some(&Pending::Accept(condition, _)) if next.is_some_and(|next| next.kind == Colon) => {
                        tokens.split_off_first();
                        *pending.last_mut()? = Pending::Reject(condition, value);
                        break;
                    }
                    Some(&Pending::Accept(_, question)) => {
                        return fail(session, question, "this `?` has no `:`".into());
                    }
                    Some(&Pending::Parenthesis(open)) => return fail(session, open, "this `(` has no `)`".into()),
                    None => return Some(report_fault(session, value)),
                }
                pending.pop();
            }
        }
    }
}

fn fail(session: &mut Session, span: Span, message: std::string::String) -> Option<i128> {
    session.error(Code::DirectiveExpression, span, message).emit();
    None
}

fn report_fault(session: &mut Session, value: Value) -> i128 {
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

fn integer(session: &mut Session, token: Token, is_c: bool) -> Option<Value> {
    let text = token.spelling(&session.symbols);
    if let Some(code) = crate::character_code(text) {
        return Some(Value { number: code.into(), is_unsigned: false, fault: None });
    }
    let digits =
        if is_c { text.trim_end_matches(['u', 'U', 'l', 'L']) } else { text.strip_suffix(['u', 'U']).unwrap_or(text) };
    let parsed = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    let bits = if is_c { 64 } else { 32 };
    let Some(number) = parsed.ok().map(i128::from).filter(|number| number >> bits == 0) else {
        fail(session, token.span, format!("expected a {bits}-bit integer, found `{text}`"));
        return None;
    };
    Some(Value { number, is_unsigned: text.contains(['u', 'U']) || number >> 63 != 0, fault: None }.wrapped(is_c))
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

fn unary(operator: TokenKind, value: Value) -> Value {
    match operator {
        Minus => Value { number: -value.number, ..value },
        Tilde => Value { number: !value.number, ..value },
        Bang => Value::truth(value.number == 0, value.fault),
        _ => value,
    }
}

fn binary(left: Value, operator: Token, right: Value, is_c: bool) -> Value {
    let is_unsigned = left.is_unsigned || right.is_unsigned && !matches!(operator.kind, ShiftLeft | ShiftRight);
    let [a, b] = [left, right].map(|value| Value { is_unsigned, ..value }.wrapped(is_c).number);
    let fault = left.fault.or(right.fault);
    let number = match operator.kind {
        OrOr if a != 0 => return Value::truth(true, left.fault),
        AndAnd if a == 0 => return Value::truth(false, left.fault),
        Slash | Percent if b == 0 => return Value::truth(false, fault.or(Some(operator))),
        OrOr | AndAnd => return Value::truth(b != 0, fault),
        EqualEqual => return Value::truth(a == b, fault),
        BangEqual => return Value::truth(a != b, fault),
        Less => return Value::truth(a < b, fault),
        Greater => return Value::truth(a > b, fault),
        LessEqual => return Value::truth(a <= b, fault),
        GreaterEqual => return Value::truth(a >= b, fault),
        Bar => a | b,
        Caret => a ^ b,
        Ampersand => a & b,
        ShiftLeft => a.unbounded_shl(b as u32),
        ShiftRight => a.unbounded_shr(b as u32),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a / b,
        _ => a % b,
    };
    Value { number, is_unsigned, fault }
}
