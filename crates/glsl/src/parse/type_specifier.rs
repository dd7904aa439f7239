//! Types, array dimensions, and the bodies of structs and blocks.

use chiaro_base::{Span, Symbol};
use chiaro_hir::{ArrayLength, ExpressionId, TypeId};
use chiaro_preprocess::TokenKind;
use chiaro_spirv::Op;

use super::expression::Precedence;
use super::{Parsed, Parser};
use crate::array::Dimensions;
use crate::availability::since;
use crate::code::Code;
use crate::keyword::Keyword;
use crate::scope::Entity;
use crate::structure::MemberDeclaration;
use crate::variable::Declarator;

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn at_type(&mut self) -> bool {
        self.wake_keyword();
        self.keyword.map_or_else(|| self.at(TokenKind::Identifier) && self.named_type().is_some(), Keyword::starts_type)
    }

    fn named_type(&mut self) -> Option<TypeId> {
        match self.checker.scopes.look_up(self.token.symbol).map(|binding| binding.entity) {
            Some(Entity::Type(ty)) => Some(ty),
            Some(_) => None,
            None => self.checker.builtin_type(self.token.symbol),
        }
    }

    /// A type, with any dimensions that follow it.
    pub(super) fn type_specifier(&mut self) -> Parsed<TypeId> {
        let start = self.token.span;
        let element = self.element_type()?;
        if !self.at(TokenKind::LeftBracket) {
            return Ok(element);
        }
        let dimensions = self.dimensions()?;
        let span = self.span_from(start);
        if !self.at(TokenKind::LeftParen) {
            self.checker.require(const { &since(120, 300) }, span, "an array's size after its type");
        }
        Ok(self.checker.array_of(element, &dimensions, span))
    }

    fn element_type(&mut self) -> Parsed<TypeId> {
        self.wake_keyword();
        let start = self.token.span;
        match self.keyword {
            Some(Keyword::Type(ty)) => {
                self.advance();
                Ok(self.checker.module.types.intern(ty))
            }
            Some(Keyword::Struct) => self.nested(Self::structure),
            Some(keyword) if keyword.starts_type() => {
                self.advance();
                self.nested(|parser| parser.parameterized_type(keyword, start))
            }
            None if self.at(TokenKind::Identifier) => {
                let ty = self.named_type();
                let name = self.advance();
                Ok(ty.unwrap_or_else(|| self.checker.unknown_type(name.symbol, name.span)))
            }
            _ => Err(self.expected("a type")),
        }
    }

    #[inline(never)]
    fn parameterized_type(&mut self, keyword: Keyword, start: Span) -> Parsed<TypeId> {
        Ok(match keyword {
            Keyword::CooperativeMatrix | Keyword::LongVector { .. } | Keyword::OpaqueType(Op::TypeTensorARM) => {
                self.expect(TokenKind::Less)?;
                let component = self.type_specifier()?;
                let parameters = if self.eat(TokenKind::Greater) {
                    Vec::new()
                } else {
                    self.expect(TokenKind::Comma)?;
                    self.type_parameters()?
                };
                let span = self.span_from(start);
                match keyword {
                    Keyword::CooperativeMatrix => self.checker.cooperative_matrix(component, &parameters, span),
                    Keyword::LongVector { cooperative } => {
                        self.checker.long_vector(component, &parameters, cooperative, span)
                    }
                    _ => self.checker.tensor_resource(component, &parameters, span),
                }
            }
            Keyword::OpaqueType(op @ (Op::TypeTensorLayoutNV | Op::TypeTensorViewNV)) => {
                self.expect(TokenKind::Less)?;
                let parameters = self.type_parameters()?;
                self.checker.tensor_type(op, &parameters, self.span_from(start))
            }
            Keyword::OpaqueType(op) => self.checker.opaque_type(op, &[]),
            _ => {
                let arguments = self.intrinsic_arguments()?;
                self.checker.intrinsic_type(arguments, self.span_from(start))
            }
        })
    }

    /// Expressions up to the closing angle bracket.
    fn type_parameters(&mut self) -> Parsed<Vec<ExpressionId>> {
        let mut parameters = vec![self.operators_from(Precedence::Shift)?];
        while self.eat(TokenKind::Comma) {
            parameters.push(self.operators_from(Precedence::Shift)?);
        }
        self.expect(TokenKind::Greater)?;
        Ok(parameters)
    }

    pub(super) fn dimensions(&mut self) -> Parsed<Dimensions> {
        let mut dimensions = Dimensions::new();
        while self.at(TokenKind::LeftBracket) && self.peek() != TokenKind::LeftBracket {
            self.advance();
            let size = if self.at(TokenKind::RightBracket) { None } else { Some(self.nested(Self::assignment)?) };
            self.expect(TokenKind::RightBracket)?;
            dimensions.push(size.map_or(ArrayLength::Unsized, |size| self.checker.array_length(size)));
        }
        Ok(dimensions)
    }

    /// A name and its dimensions. A struct's name is free to be declared again, so any name will do.
    pub(super) fn declarator(&mut self, base: TypeId) -> Parsed<Declarator> {
        let name = self.name()?;
        let dimensions = self.dimensions()?;
        Ok(Declarator { name: name.symbol, span: name.span, ty: self.checker.array_of(base, &dimensions, name.span) })
    }

    #[inline(never)]
    fn structure(&mut self) -> Parsed<TypeId> {
        let keyword = self.advance();
        let name = self.at_name().then(|| self.advance());
        let members = self.members()?;
        Ok(self.checker.declare_struct(
            name.map_or(Symbol::EMPTY, |name| name.symbol),
            name.unwrap_or(keyword).span,
            &members,
        ))
    }

    pub(super) fn members(&mut self) -> Parsed<Vec<MemberDeclaration>> {
        self.expect(TokenKind::LeftBrace)?;
        let mut members = Vec::new();
        loop {
            if self.member_declaration(&mut members).is_err() {
                self.recover();
            }
            if self.at(TokenKind::RightBrace) || self.at(TokenKind::End) {
                self.expect(TokenKind::RightBrace)?;
                return Ok(members);
            }
        }
    }

    fn member_declaration(&mut self, members: &mut Vec<MemberDeclaration>) -> Parsed<()> {
        let qualification = Box::new(self.qualifiers()?);
        if self.keyword == Some(Keyword::Struct) {
            self.checker.error(Code::Struct, self.token.span, "a struct cannot be defined inside a struct or block");
        }
        let base = self.type_specifier()?;
        let mut declarators = vec![self.declarator(base)?];
        while self.eat(TokenKind::Comma) {
            declarators.push(self.declarator(base)?);
        }
        members.push(MemberDeclaration { qualification: *qualification, declarators });
        self.expect(TokenKind::Semicolon)
    }
}
