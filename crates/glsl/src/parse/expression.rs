//! Expressions. Infix operators wait on a stack, so a chain of any length takes no recursion.

use chiaro_base::Span;
use chiaro_hir::{ExpressionId, Flags, Scalar};
use chiaro_preprocess::TokenKind;

use super::{Parsed, Parser};
use crate::code::Code;
use crate::extension::Extension::{EXT_shader_64bit_indexing, NV_explicit_typecast};
use crate::keyword::Keyword;
use crate::operator::Operator;

/// GLSL 4.60 §5.1, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Comma,
    /// Also `?:`. Both group to the right.
    Assignment,
    Or,
    Xor,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
}

fn precedence(token: TokenKind) -> Option<Precedence> {
    use TokenKind::*;
    Some(match token {
        Comma => Precedence::Comma,
        Question | Equal | PlusEqual | MinusEqual | StarEqual | SlashEqual | PercentEqual | AmpersandEqual
        | BarEqual | CaretEqual | ShiftLeftEqual | ShiftRightEqual => Precedence::Assignment,
        OrOr => Precedence::Or,
        CaretCaret => Precedence::Xor,
        AndAnd => Precedence::And,
        Bar => Precedence::BitOr,
        Caret => Precedence::BitXor,
        Ampersand => Precedence::BitAnd,
        EqualEqual | BangEqual => Precedence::Equality,
        Less | Greater | LessEqual | GreaterEqual => Precedence::Relation,
        ShiftLeft | ShiftRight => Precedence::Shift,
        Plus | Minus => Precedence::Sum,
        Star | Slash | Percent => Precedence::Product,
        _ => return None,
    })
}

/// An operator that waits for its last operand.
pub(super) struct Pending {
    operator: Operator,
    precedence: Precedence,
    left: ExpressionId,
    /// What stands between `?` and `:`.
    middle: Option<ExpressionId>,
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Parsed<ExpressionId> {
        self.operators_from(Precedence::Comma)
    }

    /// An expression that a comma ends.
    pub(super) fn assignment(&mut self) -> Parsed<ExpressionId> {
        self.operators_from(Precedence::Assignment)
    }

    /// An expression with no operator looser than `loosest` outside brackets.
    pub(super) fn operators_from(&mut self, loosest: Precedence) -> Parsed<ExpressionId> {
        let base = self.operators.len();
        loop {
            let operand = self.unary()?;
            let next = precedence(self.token.kind).filter(|&next| next >= loosest);
            let mut left = self.reduce(base, next, operand);
            let Some(precedence) = next else { return Ok(left) };
            let operator = self.operator();
            let mut middle = None;
            if operator.token == TokenKind::Question {
                left = self.checker.condition(left);
                middle = Some(self.enclosed(TokenKind::Colon)?);
            }
            self.operators.push(Pending { operator, precedence, left, middle });
        }
    }

    fn operator(&mut self) -> Operator {
        let token = self.advance();
        Operator { token: token.kind, span: token.span }
    }

    /// Applies the waiting operators above `base` that bind before one of precedence `next`.
    #[inline(never)]
    fn reduce(&mut self, base: usize, next: Option<Precedence>, mut right: ExpressionId) -> ExpressionId {
        let binds = |pending: &mut Pending| {
            Some(pending.precedence) > next
                || Some(pending.precedence) == next && pending.precedence != Precedence::Assignment
        };
        while self.operators.len() > base
            && let Some(Pending { operator, precedence, left, middle }) = self.operators.pop_if(binds)
        {
            right = match middle {
                Some(middle) => self.checker.conditional(left, middle, right),
                None if precedence == Precedence::Assignment => self.checker.assign(operator, left, right),
                None => self.checker.binary(operator, left, right),
            };
        }
        right
    }

    /// An expression, and the token that closes it.
    pub(super) fn enclosed(&mut self, close: TokenKind) -> Parsed<ExpressionId> {
        let inner = self.nested(Self::expression)?;
        self.expect(close)?;
        Ok(inner)
    }

    fn unary(&mut self) -> Parsed<ExpressionId> {
        use TokenKind::*;
        if self.pending_constructor.is_none()
            && matches!(self.token.kind, Plus | Minus | Bang | Tilde | PlusPlus | MinusMinus)
        {
            let operator = self.operator();
            let operand = self.nested(Self::unary)?;
            return Ok(self.checker.prefix(operator, operand));
        }
        let mut value = self.primary()?;
        loop {
            let start = self.checker.span_of(value);
            value = match self.token.kind {
                LeftBracket => {
                    self.advance();
                    let index = self.enclosed(RightBracket)?;
                    self.checker.index(value, index, self.span_from(start))
                }
                Dot => self.selection(value)?,
                PlusPlus | MinusMinus => {
                    let operator = self.operator();
                    self.checker.increment(operator, value, true, self.span_from(start))
                }
                _ => return Ok(value),
            };
        }
    }

    /// `.name` or `.length()`.
    #[inline(never)]
    fn selection(&mut self, base: ExpressionId) -> Parsed<ExpressionId> {
        self.advance();
        let name = self.name()?;
        if !self.at(TokenKind::LeftParen) {
            return Ok(self.checker.field(base, name.symbol, name.span));
        }
        let start = self.call_arguments()?;
        let span = self.span_from(self.checker.span_of(base));
        let has_wide = self.checker.language.is_enabled(EXT_shader_64bit_indexing);
        Ok(match (self.arguments.drain(start..).count(), self.checker.text(name.symbol)) {
            (0, "length") => self.checker.length(base, Scalar::I32, span),
            (0, "length64") if has_wide => self.checker.length(base, Scalar::I64, span),
            _ => {
                self.checker.reject(Code::Member, name.span, "the only method is `length()`, which takes no arguments")
            }
        })
    }

    fn primary(&mut self) -> Parsed<ExpressionId> {
        let start = self.token.span;
        if self.pending_constructor.is_some() || self.at_type() {
            return self.constructor();
        }
        match (self.token.kind, self.keyword) {
            (TokenKind::Identifier, None) => {
                let name = self.advance().symbol;
                if !self.at(TokenKind::LeftParen) {
                    return Ok(self.checker.name_expression(name, start));
                }
                let first = self.call_arguments()?;
                let call = self.checker.call(name, start, &self.arguments[first..], start.to(self.previous));
                self.arguments.truncate(first);
                Ok(call)
            }
            (TokenKind::LeftParen, _) => {
                self.advance();
                if self.checker.language.is_enabled(NV_explicit_typecast)
                    && self.at_type()
                    && self.peek() == TokenKind::RightParen
                {
                    return self.typecast(start);
                }
                let inner = self.enclosed(TokenKind::RightParen)?;
                Ok(self.checker.respan(inner, self.span_from(start)))
            }
            (_, Some(Keyword::Flag(Flags::NON_UNIFORM))) => {
                self.advance();
                self.expect(TokenKind::LeftParen)?;
                let inner = self.nested(Self::assignment)?;
                self.expect(TokenKind::RightParen)?;
                Ok(self.checker.non_uniform(inner, self.span_from(start)))
            }
            _ => self.literal(),
        }
    }

    /// GL_NV_explicit_typecast: `(type) value`, from the type on.
    #[inline(never)]
    fn typecast(&mut self, start: Span) -> Parsed<ExpressionId> {
        let ty = self.type_specifier()?;
        self.expect(TokenKind::RightParen)?;
        let (value, span) = (self.nested(Self::unary)?, self.span_from(start));
        if self.checker.module.types.depth(ty) > 0 {
            return Ok(self.checker.reject(Code::Constructor, span, "there is no cast to an array or a struct"));
        }
        Ok(self.checker.construct(ty, &[value], span))
    }

    #[inline(never)]
    fn literal(&mut self) -> Parsed<ExpressionId> {
        let (symbol, span) = (self.token.symbol, self.token.span);
        let value = match (self.token.kind, self.keyword) {
            (TokenKind::Number, _) => self.checker.number(symbol, span),
            (TokenKind::String, _) => self.checker.string(symbol, span),
            (_, Some(Keyword::Bool(value))) => {
                let constant = self.checker.module.constants.bool(value);
                self.checker.constant(constant, span)
            }
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        Ok(value)
    }

    #[inline(never)]
    fn constructor(&mut self) -> Parsed<ExpressionId> {
        let (ty, start): (_, Span) = match self.pending_constructor.take() {
            Some(pending) => pending,
            None => {
                let start = self.token.span;
                (self.type_specifier()?, start)
            }
        };
        let first = self.call_arguments()?;
        let value = self.checker.construct(ty, &self.arguments[first..], start.to(self.previous));
        self.arguments.truncate(first);
        Ok(value)
    }

    /// Reads `(…)` onto the stack of arguments, and returns where they start there.
    fn call_arguments(&mut self) -> Parsed<usize> {
        self.expect(TokenKind::LeftParen)?;
        let first = self.arguments.len();
        if self.keyword == Some(Keyword::Type(chiaro_hir::Type::Void)) && self.peek() == TokenKind::RightParen {
            self.advance();
        }
        while !self.at(TokenKind::RightParen) && (self.arguments.len() == first || self.eat(TokenKind::Comma)) {
            let argument = self.nested(Self::assignment)?;
            self.arguments.push(argument);
        }
        self.expect(TokenKind::RightParen)?;
        Ok(first)
    }
}
