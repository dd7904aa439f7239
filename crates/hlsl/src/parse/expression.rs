//! Expressions. Chains of operators are read with a stack, so only brackets and unary operators recurse.

use chiaro_base::Span;
use chiaro_preprocess::TokenKind::{self, *};
use smallvec::SmallVec;

use super::Parser;
use crate::Checked;
use crate::syntax::{Name, NodeId, NodeKind, Path};

const COMMA: u8 = 1;
/// Also that of `?:`. These two group from the right.
const ASSIGNMENT: u8 = 2;

/// A left operand, and the operator that waits for its right one.
struct Waiting {
    left: NodeId,
    operator: TokenKind,
    /// What stands between `?` and `:`.
    middle: Option<NodeId>,
}

/// 0 for what is no binary operator.
fn precedence(kind: TokenKind) -> u8 {
    match kind {
        Comma => COMMA,
        Question | Equal | PlusEqual | MinusEqual | StarEqual | SlashEqual | PercentEqual | AmpersandEqual
        | BarEqual | CaretEqual | ShiftLeftEqual | ShiftRightEqual => ASSIGNMENT,
        OrOr => 3,
        AndAnd => 4,
        Bar => 5,
        Caret => 6,
        Ampersand => 7,
        EqualEqual | BangEqual => 8,
        Less | Greater | LessEqual | GreaterEqual => 9,
        ShiftLeft | ShiftRight => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => 0,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Checked<NodeId> {
        self.operators(COMMA)
    }

    pub(super) fn assignment(&mut self) -> Checked<NodeId> {
        self.operators(ASSIGNMENT)
    }

    pub(super) fn initializer(&mut self) -> Checked<NodeId> {
        let start = self.span();
        if !self.eat(LeftBrace) {
            return self.assignment();
        }
        let items = self.nested(|this| this.list(RightBrace, Self::initializer))?;
        Ok(self.node(NodeKind::List(items), start))
    }

    /// An expression, and the `close` that ends it.
    pub(super) fn enclosed(&mut self, close: TokenKind) -> Checked<NodeId> {
        let outer = std::mem::take(&mut self.is_in_angles);
        let inner = self.nested(Self::expression)?;
        self.is_in_angles = outer;
        self.expect(close).map(|()| inner)
    }

    /// What follows the `(` of a call.
    pub(super) fn arguments(&mut self) -> Checked<Vec<NodeId>> {
        let outer = std::mem::take(&mut self.is_in_angles);
        let arguments = self.nested(|this| this.list(RightParen, Self::assignment));
        self.is_in_angles = outer;
        arguments
    }

    fn operators(&mut self, lowest: u8) -> Checked<NodeId> {
        let mut stack = SmallVec::<[Waiting; 4]>::new();
        loop {
            let mut operand = self.unary()?;
            let operator = self.kind();
            let closes_angles = self.is_in_angles && matches!(operator, Greater | ShiftRight);
            let binding =
                Some(precedence(operator)).filter(|&binding| binding >= lowest && !closes_angles).unwrap_or(0);
            let groups_first = |top: &Waiting| precedence(top.operator) >= binding + u8::from(binding == ASSIGNMENT);
            while stack.last().is_some_and(groups_first)
                && let Some(waiting) = stack.pop()
            {
                operand = self.join(waiting, operand);
            }
            if binding == 0 {
                return Ok(operand);
            }
            self.advance();
            let middle = (operator == Question).then(|| self.enclosed(Colon)).transpose()?;
            stack.push(Waiting { left: operand, operator, middle });
        }
    }

    #[inline(never)]
    fn join(&mut self, Waiting { left, operator, middle }: Waiting, right: NodeId) -> NodeId {
        let kind = match middle {
            Some(middle) => NodeKind::Conditional(left, middle, right),
            None if precedence(operator) == ASSIGNMENT => NodeKind::Assign(operator, left, right),
            None => NodeKind::Binary(operator, left, right),
        };
        self.node(kind, self.tree.nodes[left].span)
    }

    fn unary(&mut self) -> Checked<NodeId> {
        let (start, operator) = (self.span(), self.kind());
        let operand = match operator {
            Plus | Minus | Bang | Tilde | PlusPlus | MinusMinus => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                return Ok(self.node(NodeKind::Prefix(operator, operand), start));
            }
            LeftParen if self.is_at_cast() => return self.nested(Self::cast),
            LeftParen => {
                self.advance();
                let inner = self.enclosed(RightParen)?;
                self.tree.nodes[inner].span = self.span_from(start);
                inner
            }
            _ => self.primary()?,
        };
        self.postfix(operand, start)
    }

    fn is_at_cast(&mut self) -> bool {
        self.is_type_keyword_at(self.position + 1)
            || self.skip_path(self.position + 1).is_some_and(|(end, is_type)| match self.kind_at(end) {
                RightParen => is_type || matches!(self.kind_at(end + 1), Identifier | Number),
                next => is_type && next == LeftBracket,
            })
    }

    #[inline(never)]
    fn cast(&mut self) -> Checked<NodeId> {
        let start = self.advance().span;
        let ty = Box::new(self.abstract_type()?);
        self.expect(RightParen)?;
        let operand = self.unary()?;
        Ok(self.node(NodeKind::Cast(ty, operand), start))
    }

    #[inline(never)]
    fn postfix(&mut self, mut base: NodeId, start: Span) -> Checked<NodeId> {
        while matches!(self.kind(), Dot | LeftBracket | LeftParen | PlusPlus | MinusMinus) {
            let kind = match self.advance().kind {
                Dot => NodeKind::Member(base, self.member_name()?),
                LeftBracket => NodeKind::Index(base, self.enclosed(RightBracket)?),
                LeftParen => NodeKind::Call(base, self.arguments()?),
                operator => NodeKind::Postfix(operator, base),
            };
            base = self.node(kind, start);
        }
        Ok(base)
    }

    #[inline(never)]
    fn member_name(&mut self) -> Checked<Box<Path>> {
        self.path().map(Box::new)
    }

    #[inline(never)]
    fn primary(&mut self) -> Checked<NodeId> {
        let start = self.span();
        let kind = match self.kind() {
            Number => self.number(),
            String => {
                let mut text = std::string::String::new();
                while self.is_at(String) {
                    let symbol = self.advance().symbol;
                    text += &chiaro_preprocess::unescape(&self.session.symbols[symbol]);
                }
                NodeKind::String(self.session.symbols.intern(&text))
            }
            _ if self.eat_word("true") => NodeKind::Bool(true),
            _ if self.eat_word("false") => NodeKind::Bool(false),
            _ if self.eat_word("this") => NodeKind::This,
            _ if self.eat_word("sizeof") => {
                let is_enclosed = self.eat(LeftParen);
                let operand = self.nested(|this| match is_enclosed {
                    true => this.type_or_value(&[RightParen]).and_then(|inner| this.expect(RightParen).map(|()| inner)),
                    false => this.unary().map(crate::syntax::TemplateArgument::Value),
                });
                NodeKind::SizeOf(Box::new(operand?))
            }
            _ if self.is_type_keyword_at(self.position) || self.word() == "static_cast" => self.functional_cast()?,
            _ if self.is_name_at(self.position) || self.is_scope_at(self.position) => NodeKind::Path(self.path()?),
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.node(kind, start))
    }

    /// `unsigned int(a)`, `typename T::U(a)` or `static_cast<T>(a)`.
    fn functional_cast(&mut self) -> Checked<NodeKind> {
        let ty = match self.eat_word("static_cast") {
            true => self.angles(Self::abstract_type)?.pop().ok_or_else(|| self.expected("a type"))?,
            false => self.type_name()?,
        };
        self.expect(LeftParen)?;
        Ok(NodeKind::Cast(Box::new(ty), self.enclosed(RightParen)?))
    }

    /// The preprocessor takes all of `1.xxx` for a number.
    fn number(&mut self) -> NodeKind {
        let token = self.advance();

        let is_swizzle = |letters: &str| !letters.is_empty() && letters.chars().all(|letter| "xr".contains(letter));
        let parts = self.session.symbols[token.symbol].split_once('.').filter(|(_, letters)| is_swizzle(letters));
        let Some(parts) = parts.map(|(digits, letters)| [digits.to_owned(), letters.to_owned()]) else {
            return NodeKind::Number(token.symbol);
        };
        let [digits, symbol] = parts.map(|part| self.session.symbols.intern(&part));
        let base = self.node(NodeKind::Number(digits), token.span);
        NodeKind::Member(base, Box::new(Path::simple(Name { symbol, span: token.span })))
    }
}
