//! Declarations of variables, blocks and functions.

use chiaro_base::{Span, Symbol};
use chiaro_hir::{Type, TypeId, VariableId};
use chiaro_preprocess::{Token, TokenKind};

use super::{Parsed, Parser};
use crate::attribute::Attribute;
use crate::availability::since;
use crate::block::{BlockDeclaration, Instance};
use crate::code::Code;
use crate::function::Prototype;
use crate::initializer::Initializer;
use crate::keyword::{Intrinsic, Keyword};
use crate::qualifier::{Markers, Qualification};
use crate::variable::Declarator;

/// What [`Parser::declaration`] found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Found {
    Declaration,
    /// The type starts a constructor, which waits in `pending_constructor`.
    Expression,
}

impl Parser<'_, '_> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        if self.at(TokenKind::Semicolon) {
            let span = self.advance().span;
            self.checker.require(const { &since(460, u16::MAX) }, span, "a `;` that ends no declaration");
            return Ok(());
        }
        let attributes = self.attributes()?;
        match self.declaration(attributes)? {
            Found::Declaration => Ok(()),
            Found::Expression => Err(self.expected("a name")),
        }
    }

    /// Whether a statement starts with a declaration, or with a constructor.
    pub(super) fn at_declaration(&mut self) -> bool {
        self.at_qualifier()
            || self.at_type()
            || self.keyword == Some(Keyword::DefaultPrecision)
            || self.at_name() && self.peek() == TokenKind::Identifier
    }

    /// The statements of local variables go onto the stack of statements.
    #[inline(never)]
    pub(super) fn declaration(&mut self, attributes: Vec<Attribute>) -> Parsed<Found> {
        self.wake_keyword();
        if self.keyword == Some(Keyword::DefaultPrecision) {
            return self.default_precision().map(|()| Found::Declaration);
        }
        let is_mode = matches!(self.keyword, Some(Keyword::Intrinsic(Intrinsic::ExecutionMode(_))));
        let qualification = self.qualifiers()?;
        if !qualification.is_empty() && self.qualified_declaration(&qualification, is_mode)? {
            return Ok(Found::Declaration);
        }
        let (start, defines_struct) = (self.token.span, self.keyword == Some(Keyword::Struct));
        let ty = self.type_specifier()?;
        if qualification.is_empty() && self.at(TokenKind::LeftParen) {
            self.pending_constructor = Some((ty, start));
            return Ok(Found::Expression);
        }
        if self.at(TokenKind::Semicolon) {
            self.checker.declare_type_alone(&qualification, ty, start);
            self.advance();
        } else if self.at_name() && self.peek() == TokenKind::LeftParen {
            if defines_struct && self.checker.language.is_es() {
                self.checker.error(Code::Struct, start, "in ESSL, a struct cannot be defined in a function's result");
            }
            self.function(&qualification, ty, attributes)?;
        } else {
            attributes.into_iter().for_each(|attribute| self.checker.ignore_attribute(attribute));
            self.variables(&qualification, ty)?;
        }
        Ok(Found::Declaration)
    }

    fn default_precision(&mut self) -> Parsed<()> {
        let start = self.advance().span;
        let Some(Keyword::Precision(precision)) = self.keyword else {
            return Err(self.expected("`lowp`, `mediump` or `highp`"));
        };
        self.advance();
        let ty = self.type_specifier()?;
        self.checker.set_default_precision(ty, precision, self.span_from(start));
        self.expect(TokenKind::Semicolon)
    }

    /// The declarations in which no type follows the qualifiers. Returns false if this is none of them.
    fn qualified_declaration(&mut self, qualification: &Qualification, is_mode: bool) -> Parsed<bool> {
        if self.at(TokenKind::Semicolon) {
            if !is_mode {
                self.checker.declare_defaults(qualification);
            }
            return Ok(self.eat(TokenKind::Semicolon));
        }
        match self.at_name().then(|| self.peek()) {
            Some(TokenKind::LeftBrace) => self.block(qualification)?,
            Some(TokenKind::Semicolon | TokenKind::Comma)
                if !self.at_type() || qualification.markers.contains(Markers::BUFFER_REFERENCE) =>
            {
                loop {
                    let name = self.name()?;
                    self.checker.requalify(qualification, name.symbol, name.span);
                    if !self.eat(TokenKind::Comma) {
                        break;
                    }
                }
            }
            _ => return Ok(false),
        }
        self.expect(TokenKind::Semicolon)?;
        Ok(true)
    }

    fn block(&mut self, qualification: &Qualification) -> Parsed<()> {
        let Token { symbol: name, span, .. } = self.advance();
        if qualification.markers.contains(Markers::BUFFER_REFERENCE) {
            self.checker.declare_reference(name, span);
        }
        let members = self.nested(Self::members)?;
        let mut instance = None;
        if self.at_name() {
            let Token { symbol: name, span, .. } = self.advance();
            instance = Some(Instance { name, span, dimensions: self.dimensions()? });
        }
        self.checker.declare_block(BlockDeclaration { qualification, name, span, members, instance });
        Ok(())
    }

    fn variables(&mut self, qualification: &Qualification, base: TypeId) -> Parsed<()> {
        loop {
            let declarator = self.declarator(base)?;
            let initializer = self.eat(TokenKind::Equal).then(|| self.initializer()).transpose();
            let initializer =
                initializer.inspect_err(|_| self.checker.poison_name(declarator.name, declarator.span))?;
            self.statements.extend(self.checker.declare_variable(qualification, declarator, initializer.as_ref()));
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::Semicolon);
            }
        }
    }

    fn initializer(&mut self) -> Parsed<Initializer> {
        let start = self.token.span;
        if !self.eat(TokenKind::LeftBrace) {
            return self.assignment().map(Initializer::Expression);
        }
        let mut items = Vec::new();
        while !self.at(TokenKind::RightBrace) {
            match self.nested(Self::initializer) {
                Ok(item) => items.push(item),
                Err(reported) => return Err(self.abandon_list(reported)),
            }
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::RightBrace).map_err(|reported| self.abandon_list(reported))?;
        Ok(Initializer::List(items, self.span_from(start)))
    }

    /// Skips past the `}` of a list, so that recovery does not take it for the end of a block.
    fn abandon_list(&mut self, reported: chiaro_base::Reported) -> chiaro_base::Reported {
        while !matches!(self.token.kind, TokenKind::End | TokenKind::Semicolon)
            && self.advance().kind != TokenKind::RightBrace
        {}
        reported
    }

    fn function(
        &mut self,
        qualification: &Qualification,
        result: TypeId,
        mut attributes: Vec<Attribute>,
    ) -> Parsed<()> {
        let name = self.advance();
        let parameters = self.parameters().inspect_err(|_| self.checker.poison_name(name.symbol, name.span))?;
        attributes.extend(self.attributes()?);
        let has_body = self.at(TokenKind::LeftBrace) && self.checker.scopes.is_global();
        let declarator = Declarator { name: name.symbol, span: name.span, ty: result };
        let function = self.checker.declare_function(Prototype { qualification, declarator, parameters, has_body });
        self.checker.apply_function_attributes(function, &attributes);
        if !has_body {
            return self.expect(TokenKind::Semicolon);
        }
        self.checker.begin_body(function);
        // ESSL 1.00 §4.2.2 gives the body a scope inside that of the parameters.
        let body = if self.checker.language.is_es() && self.checker.language.version == 100 {
            self.scoped(Self::block_statement)
        } else {
            self.block_statement()
        };
        self.checker.end_body(body);
        Ok(())
    }

    fn parameters(&mut self) -> Parsed<Vec<(VariableId, Markers)>> {
        self.expect(TokenKind::LeftParen)?;
        if self.keyword == Some(Keyword::Type(Type::Void)) && self.peek() == TokenKind::RightParen {
            self.advance();
        }
        let mut parameters = Vec::new();
        while !self.at(TokenKind::RightParen) && (parameters.is_empty() || self.eat(TokenKind::Comma)) {
            if self.eat(TokenKind::Ellipsis) {
                self.checker.error(
                    Code::Function,
                    self.previous,
                    "a function cannot take a variable number of arguments",
                );
                break;
            }
            let (qualification, start) = (self.qualifiers()?, self.token.span);
            if self.keyword == Some(Keyword::Struct) {
                self.checker.error(Code::Struct, start, "a struct cannot be defined in a parameter");
            }
            let ty = self.type_specifier()?;
            let declarator =
                if self.at_name() { self.declarator(ty)? } else { Declarator { name: Symbol::EMPTY, span: start, ty } };
            self.checker.check_not_reserved(declarator.name, declarator.span);
            parameters.push(self.checker.declare_parameter(&qualification, declarator));
            if self.eat(TokenKind::Equal) {
                self.checker.error(Code::Function, self.previous, "a parameter cannot have a default value");
                self.assignment()?;
            }
        }
        self.expect(TokenKind::RightParen)?;
        Ok(parameters)
    }

    /// `bool name = value` as the condition of a loop, after its type. The declaration goes onto the stack of
    /// statements, and the condition assigns.
    #[inline(never)]
    pub(super) fn condition_declaration(&mut self) -> Parsed<chiaro_hir::ExpressionId> {
        let (qualification, start): (_, Span) = (self.qualifiers()?, self.token.span);
        let ty = self.type_specifier()?;
        if self.at(TokenKind::LeftParen) {
            self.pending_constructor = Some((ty, start));
            return self.expression();
        }
        let declarator = self.declarator(ty)?;
        self.expect(TokenKind::Equal)?;
        let initializer = self.initializer()?;
        let (statement, condition) = self.checker.declare_condition(&qualification, declarator, &initializer);
        self.statements.push(statement);
        Ok(condition)
    }
}
