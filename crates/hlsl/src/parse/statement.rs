//! Statements.

use chiaro_preprocess::TokenKind::*;

use super::Parser;
use crate::Checked;
use crate::syntax::{Arm, Attribute, Condition, Declaration, Loop, NodeKind, Path, Statement, StatementKind};

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Checked<Statement> {
        let (start, mut attributes) = (self.span(), self.attributes()?);
        let start = if attributes.is_empty() { start } else { self.span() };
        let kind = match self.word() {
            _ if self.is_at(LeftBrace) => self.nested(|this| this.scoped(Self::block))?,
            "if" => self.scoped(|this| this.if_chain(std::mem::take(&mut attributes)))?,
            "for" | "while" | "do" => self.scoped(Self::repetition)?,
            "switch" => self.scoped(Self::switch)?,
            _ => self.simple_statement(&mut attributes)?,
        };
        Ok(Statement { kind, attributes, span: self.span_from(start) })
    }

    /// The body of a branch or loop. Its braces do not count as a further level.
    fn body(&mut self) -> Checked<Statement> {
        if self.is_at(LeftBrace) { self.statement() } else { self.nested(|this| this.scoped(Self::statement)) }
    }

    fn block(&mut self) -> Checked<StatementKind> {
        self.advance();
        let mut statements = Vec::new();
        while !matches!(self.kind(), RightBrace | End) {
            let start = self.position;
            match self.statement() {
                Ok(statement) => statements.push(statement),
                Err(_) => self.recover(start),
            }
        }
        statements.shrink_to_fit();
        self.expect(RightBrace).map(|()| StatementKind::Block(statements))
    }

    #[inline(never)]
    fn simple_statement(&mut self, attributes: &mut Vec<Attribute>) -> Checked<StatementKind> {
        let kind = match () {
            () if self.is_at(Semicolon) => StatementKind::Block(Vec::new()),
            () if self.eat_word("break") => StatementKind::Break,
            () if self.eat_word("continue") => StatementKind::Continue,
            () if self.eat_word("discard") => StatementKind::Discard,
            () if self.eat_word("return") => {
                StatementKind::Return((!self.is_at(Semicolon)).then(|| self.expression()).transpose()?)
            }
            () if self.eat_word("case") => return self.enclosed(Colon).map(|value| StatementKind::Case(Some(value))),
            () if self.eat_word("default") => return self.expect(Colon).map(|()| StatementKind::Case(None)),
            () if self.is_at_declaration() => {
                return self.declaration(std::mem::take(attributes)).map(StatementKind::Declaration);
            }
            () => StatementKind::Expression(self.expression()?),
        };
        self.expect(Semicolon).map(|()| kind)
    }

    fn is_at_declaration(&mut self) -> bool {
        self.is_type_keyword_at(self.position)
            || matches!(self.word(), "using" | "static_assert" | "_Static_assert")
            || self.skip_path(self.position).is_some_and(|(end, _)| self.kind_at(end) == Identifier)
    }

    #[inline(never)]
    fn condition(&mut self) -> Checked<Condition> {
        if !self.is_at_declaration() {
            return Ok(Condition { declaration: None, value: self.expression()? });
        }
        let (ty, path) = (self.type_name()?, Path::simple(self.name()?));
        let name = path.last.name;
        let declaration = Declaration::Variables(self.variables(Vec::new(), ty, path)?);
        Ok(Condition {
            declaration: Some(declaration),
            value: self.node(NodeKind::Path(Path::simple(name)), name.span),
        })
    }

    /// A keyword, and the condition in brackets after it.
    fn header(&mut self) -> Checked<Condition> {
        self.advance();
        self.expect(LeftParen)?;
        let condition = self.condition()?;
        self.expect(RightParen).map(|()| condition)
    }

    #[inline(never)]
    fn if_chain(&mut self, mut attributes: Vec<Attribute>) -> Checked<StatementKind> {
        let mut arms = Vec::new();
        loop {
            arms.push(Arm {
                attributes: std::mem::take(&mut attributes),
                condition: self.header()?,
                body: self.body()?,
            });
            if !self.eat_word("else") {
                return Ok(StatementKind::If(arms, None));
            }
            if self.word() != "if" {
                return Ok(StatementKind::If(arms, Some(Box::new(self.body()?))));
            }
        }
    }

    #[inline(never)]
    fn switch(&mut self) -> Checked<StatementKind> {
        Ok(StatementKind::Switch(Box::new(self.header()?), Box::new(self.body()?)))
    }

    #[inline(never)]
    fn repetition(&mut self) -> Checked<StatementKind> {
        let (mut start, mut condition, mut step, tests_first) = (None, None, None, !self.eat_word("do"));
        if tests_first && self.eat_word("for") {
            self.expect(LeftParen)?;
            let (first, kind) = (self.span(), self.simple_statement(&mut Vec::new())?);
            start = Some(Statement { kind, attributes: Vec::new(), span: self.span_from(first) });
            condition = (!self.is_at(Semicolon)).then(|| self.condition()).transpose()?;
            self.expect(Semicolon)?;
            step = (!self.eat(RightParen)).then(|| self.enclosed(RightParen)).transpose()?;
        } else if tests_first {
            condition = Some(self.header()?);
        }
        let body = self.body()?;
        if !tests_first {
            if self.word() != "while" {
                return Err(self.expected("`while`"));
            }
            condition = Some(self.header()?);
            self.expect(Semicolon)?;
        }
        Ok(StatementKind::Loop(Box::new(Loop { start, tests_first, condition, step, body })))
    }
}
