//! Statements. Each parser leaves what it makes on the stack of statements, since a declaration may make several.

use chiaro_base::{List, Span};
use chiaro_hir::{Arm, ExpressionId, Loop, StatementId, StatementKind};
use chiaro_preprocess::TokenKind;
use chiaro_spirv::SelectionControl;

use super::declaration::Found;
use super::{Parsed, Parser};
use crate::attribute::Attribute;
use crate::code::Code;
use crate::function::Body;
use crate::keyword::Keyword;
use crate::statement::Switch;

impl Parser<'_, '_> {
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.checker.scopes.enter();
        let result = parse(self);
        self.checker.scopes.leave();
        result
    }

    /// Runs `parse` with one of the body's depths raised.
    fn inside<T>(&mut self, depth: fn(&mut Body) -> &mut u32, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.checker.body.iter_mut().for_each(|body| *depth(body) += 1);
        let result = parse(self);
        self.checker.body.iter_mut().for_each(|body| *depth(body) -= 1);
        result
    }

    fn take_statements(&mut self, first: usize) -> List<StatementId> {
        self.checker.module.statement_lists.push(self.statements.drain(first..))
    }

    /// The statements from `first` on, as a block that started at `start`.
    fn close_block(&mut self, first: usize, start: Span) -> StatementId {
        let statements = self.take_statements(first);
        self.checker.statement(StatementKind::Block(statements), self.span_from(start))
    }

    fn emit(&mut self, kind: StatementKind, start: Span) {
        let statement = self.checker.statement(kind, self.span_from(start));
        self.statements.push(statement);
    }

    /// `{ … }`, in the current scope.
    pub(super) fn block_statement(&mut self) -> StatementId {
        let (first, start) = (self.statements.len(), self.advance().span);
        while !self.at(TokenKind::RightBrace) && !self.at(TokenKind::End) {
            if self.statement().is_err() {
                self.recover();
            }
        }
        _ = self.expect(TokenKind::RightBrace);
        self.close_block(first, start)
    }

    /// The body of an `if` or a loop, in the current scope. With or without braces, it is one level of nesting.
    fn body(&mut self) -> Parsed<StatementId> {
        self.inside(
            |body| &mut body.control_depth,
            |parser| {
                parser.nested(|parser| {
                    if parser.at(TokenKind::LeftBrace) {
                        return Ok(parser.block_statement());
                    }
                    let (first, start) = (parser.statements.len(), parser.token.span);
                    parser.statement()?;
                    let is_alone = parser.statements.len() == first + 1
                        && !matches!(
                            parser.checker.module[parser.statements[first]].kind,
                            StatementKind::Declare { .. }
                        );
                    Ok(parser.statements.pop_if(|_| is_alone).unwrap_or_else(|| parser.close_block(first, start)))
                })
            },
        )
    }

    fn statement(&mut self) -> Parsed<()> {
        let attributes = self.attributes()?;
        match self.keyword {
            Some(Keyword::If) => self.if_chain(&attributes),
            Some(Keyword::For | Keyword::While | Keyword::Do) => {
                self.scoped(|parser| parser.loop_statement(&attributes))
            }
            Some(Keyword::Switch) => self.switch(&attributes),
            _ if !attributes.is_empty() => Err(self.expected("`if`, `switch` or a loop after an attribute")),
            _ if self.at(TokenKind::LeftBrace) => {
                let block = self.nested(|parser| Ok(parser.scoped(Self::block_statement)))?;
                self.statements.push(block);
                Ok(())
            }
            _ => self.simple_statement(),
        }
    }

    #[inline(never)]
    fn simple_statement(&mut self) -> Parsed<()> {
        self.wake_keyword();
        let start = self.token.span;
        let statement = match self.keyword {
            Some(Keyword::Break) => self.checker.jump(StatementKind::Break, start),
            Some(Keyword::Continue) => self.checker.jump(StatementKind::Continue, start),
            Some(Keyword::Discard) => self.checker.discard(start),
            Some(Keyword::Terminate(op)) => self.checker.statement(StatementKind::Terminate(op), start),
            Some(Keyword::Return) => {
                self.advance();
                let value = if self.at(TokenKind::Semicolon) { None } else { Some(self.expression()?) };
                self.statements.push(self.checker.return_statement(value, start.to(self.previous)));
                return self.expect(TokenKind::Semicolon);
            }
            Some(Keyword::Case | Keyword::Default) => {
                self.checker.error(Code::Switch, start, "a label must stand directly inside a switch");
                return self.label().map(|_| ());
            }
            _ => return self.declaration_or_expression(),
        };
        self.statements.push(statement);
        self.advance();
        self.expect(TokenKind::Semicolon)
    }

    fn declaration_or_expression(&mut self) -> Parsed<()> {
        let start = self.token.span;
        if self.eat(TokenKind::Semicolon)
            || self.at_declaration() && self.declaration(Vec::new())? == Found::Declaration
        {
            return Ok(());
        }
        let value = self.expression()?;
        self.emit(StatementKind::Expression(value), start);
        self.expect(TokenKind::Semicolon)
    }

    /// `(condition)`
    fn condition(&mut self) -> Parsed<ExpressionId> {
        self.expect(TokenKind::LeftParen)?;
        let value = self.expression()?;
        self.expect(TokenKind::RightParen)?;
        Ok(self.checker.condition(value))
    }

    #[inline(never)]
    fn if_chain(&mut self, attributes: &[Attribute]) -> Parsed<()> {
        let (start, mut arms) = (self.token.span, Vec::new());
        let mut control = self.checker.selection_control(attributes);
        let otherwise = loop {
            self.advance();
            let condition = if arms.is_empty() {
                self.condition()?
            } else {
                self.inside(|body| &mut body.control_depth, Self::condition)?
            };
            arms.push(Arm { condition, body: self.scoped(Self::body)?, control });
            control = SelectionControl::None;
            if !self.eat_keyword(Keyword::Else) {
                break None;
            }
            if self.keyword != Some(Keyword::If) {
                break Some(self.scoped(Self::body)?);
            }
        };
        let arms = self.checker.module.arms.push(arms);
        self.emit(StatementKind::If { arms, otherwise }, start);
        Ok(())
    }

    /// §6.3: the body of a `for` or `while` shares the scope of its header.
    #[inline(never)]
    fn loop_statement(&mut self, attributes: &[Attribute]) -> Parsed<()> {
        let (first, keyword, hints) = (self.statements.len(), self.keyword, self.checker.loop_hints(attributes));
        let start = self.advance().span;
        self.checker.check_loop_kind(keyword, start);
        let test_first = keyword != Some(Keyword::Do);
        let (mut condition, step) =
            if test_first { self.loop_header(keyword == Some(Keyword::For))? } else { (None, None) };
        let body = self.inside(
            |body| &mut body.loop_depth,
            |parser| if test_first { parser.body() } else { parser.scoped(Self::body) },
        )?;
        if !test_first {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.expected("`while`"));
            }
            condition = Some(self.condition()?);
            self.expect(TokenKind::Semicolon)?;
        }
        let form = Loop { test_first, condition, step, body, hints };
        if keyword == Some(Keyword::For) {
            self.checker.check_for_loop(&self.statements[first..], &form, start);
        }
        self.emit(StatementKind::Loop(form), start);
        if keyword == Some(Keyword::For) || self.statements.len() > first + 1 {
            let block = self.close_block(first, start);
            self.statements.push(block);
        }
        Ok(())
    }

    /// Returns the condition and the step.
    #[inline(never)]
    fn loop_header(&mut self, is_for: bool) -> Parsed<(Option<ExpressionId>, Option<ExpressionId>)> {
        self.expect(TokenKind::LeftParen)?;
        if is_for {
            self.declaration_or_expression()?;
        }
        let mut condition = None;
        if !is_for || !self.at(TokenKind::Semicolon) {
            let value = if self.at_declaration() { self.condition_declaration()? } else { self.expression()? };
            condition = Some(self.checker.condition(value));
        }
        if is_for {
            self.expect(TokenKind::Semicolon)?;
        }
        let step = if is_for && !self.at(TokenKind::RightParen) { Some(self.expression()?) } else { None };
        self.expect(TokenKind::RightParen)?;
        Ok((condition, step))
    }

    #[inline(never)]
    fn switch(&mut self, attributes: &[Attribute]) -> Parsed<()> {
        let (control, start) = (self.checker.selection_control(attributes), self.advance().span);
        self.expect(TokenKind::LeftParen)?;
        let selector = self.expression()?;
        self.expect(TokenKind::RightParen)?;
        self.expect(TokenKind::LeftBrace)?;
        let mut switch = self.checker.begin_switch(selector);
        self.inside(
            |body| &mut body.switch_depth,
            |parser| {
                parser.inside(
                    |body| &mut body.control_depth,
                    |parser| parser.scoped(|parser| parser.nested(|parser| parser.cases(&mut switch))),
                )
            },
        )?;
        let cases = self.checker.module.cases.push(switch.cases);
        self.emit(StatementKind::Switch { selector: switch.selector, cases, control }, start);
        Ok(())
    }

    fn cases(&mut self, switch: &mut Switch) -> Parsed<()> {
        let (first, mut open_label) = (self.statements.len(), None);
        loop {
            let (start, is_label) = (self.token.span, matches!(self.keyword, Some(Keyword::Case | Keyword::Default)));
            let is_end = self.at(TokenKind::RightBrace) || self.at(TokenKind::End);
            if is_label || is_end {
                let body = self.take_statements(first);
                switch.cases.last_mut().into_iter().for_each(|case| case.body = body);
            }
            if is_end {
                open_label.into_iter().for_each(|span| self.checker.check_last_case(span));
                return self.expect(TokenKind::RightBrace);
            }
            if !is_label && switch.cases.is_empty() {
                self.checker.error(Code::Switch, start, "a switch must start with a label");
            }
            open_label = is_label.then_some(start);
            let outcome = if is_label {
                self.label().map(|label| self.checker.add_case(switch, label, start.to(self.previous)))
            } else {
                self.statement()
            };
            if outcome.is_err() {
                self.recover();
            }
        }
    }

    /// The value of a `case`, or `None` for `default`.
    fn label(&mut self) -> Parsed<Option<ExpressionId>> {
        let is_case = self.keyword == Some(Keyword::Case);
        self.advance();
        let value = if is_case { Some(self.expression()?) } else { None };
        self.expect(TokenKind::Colon)?;
        Ok(value)
    }
}
