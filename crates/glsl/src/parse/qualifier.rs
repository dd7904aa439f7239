//! Qualifiers and attributes.

use chiaro_hir::{Flags, Requirement};
use chiaro_preprocess::TokenKind;
use chiaro_spirv::Capability;

use super::{Parsed, Parser};
use crate::attribute::Attribute;
use crate::code::Code;
use crate::intrinsic::{IntrinsicArguments, IntrinsicValue};
use crate::keyword::{Intrinsic, Keyword};
use crate::qualifier::{Markers, Qualification};

impl Parser<'_, '_> {
    pub(super) fn at_qualifier(&mut self) -> bool {
        self.wake_keyword();
        match self.keyword {
            Some(Keyword::Flag(Flags::NON_UNIFORM)) => self.peek() != TokenKind::LeftParen,
            keyword => keyword.is_some_and(Keyword::is_qualifier),
        }
    }

    pub(super) fn qualifiers(&mut self) -> Parsed<Qualification> {
        let (mut qualification, start) = (Qualification::default(), self.token.span);
        while self.at_qualifier()
            && let Some(keyword) = self.keyword
        {
            let span = self.advance().span;
            match keyword {
                Keyword::Const => self.checker.add_const(&mut qualification, span),
                Keyword::Storage(storage) => self.checker.add_storage(&mut qualification, storage, span),
                Keyword::Flag(flag) => self.checker.add_flag(&mut qualification, flag, span),
                Keyword::Precision(precision) => self.checker.add_precision(&mut qualification, precision, span),
                Keyword::Intrinsic(Intrinsic::ByReference) => qualification.markers |= Markers::BY_REFERENCE,
                Keyword::Intrinsic(Intrinsic::Literal) => qualification.markers |= Markers::LITERAL,
                Keyword::Intrinsic(intrinsic) => {
                    let arguments = self.intrinsic_arguments()?;
                    self.checker.add_intrinsic(&mut qualification, intrinsic, arguments, span);
                }
                Keyword::Layout => {
                    self.checker.begin_layout(&mut qualification, span);
                    self.layout(&mut qualification)?;
                }
                _ => return Err(self.checker.error(Code::Unsupported, span, "subroutines are not supported")),
            }
            qualification.span = self.span_from(start);
        }
        Ok(qualification)
    }

    fn layout(&mut self, qualification: &mut Qualification) -> Parsed<()> {
        if !self.at(TokenKind::LeftParen) {
            return Err(self.expected("`(`"));
        }
        loop {
            self.advance_to_word();
            let name = self.word()?;
            let mut value = None;
            if self.eat(TokenKind::Equal) {
                let is_literal =
                    self.at(TokenKind::Number) && matches!(self.peek(), TokenKind::Comma | TokenKind::RightParen);
                let expression = *value.insert(self.nested(Self::assignment)?);
                if !is_literal {
                    self.checker.check_layout_expression(expression);
                }
            }
            self.checker.add_layout(qualification, name.symbol, value, self.span_from(name.span));
            if !self.at(TokenKind::Comma) {
                return self.expect(TokenKind::RightParen);
            }
        }
    }

    /// `[[name, name(argument)]]`, any number of times.
    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.at(TokenKind::LeftBracket) && self.peek() == TokenKind::LeftBracket {
            self.advance();
            loop {
                self.advance_to_word();
                let name = self.word()?;
                let argument =
                    if self.eat(TokenKind::LeftParen) { Some(self.enclosed(TokenKind::RightParen)?) } else { None };
                attributes.push(Attribute { name: name.symbol, span: name.span, argument });
                if !self.at(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::RightBracket)?;
            self.expect(TokenKind::RightBracket)?;
        }
        Ok(attributes)
    }

    pub(super) fn intrinsic_arguments(&mut self) -> Parsed<IntrinsicArguments> {
        self.expect(TokenKind::LeftParen)?;
        let mut arguments = IntrinsicArguments::default();
        loop {
            if self.at_name() && self.peek() == TokenKind::Equal {
                self.named_intrinsic_argument(&mut arguments)?;
            } else if self.eat_keyword(Keyword::Intrinsic(Intrinsic::Id)) {
                arguments.values.push(IntrinsicValue::Id(self.nested(Self::assignment)?));
            } else if self.at_type() && self.peek() != TokenKind::LeftParen || self.keyword == Some(Keyword::SpirvType)
            {
                arguments.values.push(IntrinsicValue::Type(self.type_specifier()?));
            } else {
                arguments.values.push(IntrinsicValue::Plain(self.nested(Self::assignment)?));
            }
            if !self.eat(TokenKind::Comma) {
                self.expect(TokenKind::RightParen)?;
                return Ok(arguments);
            }
        }
    }

    fn named_intrinsic_argument(&mut self, arguments: &mut IntrinsicArguments) -> Parsed<()> {
        let name = self.checker.text(self.token.symbol).to_owned();
        if !["set", "id", "extensions", "capabilities"].contains(&name.as_str()) {
            return Err(self.expected("`set`, `id`, `extensions` or `capabilities`"));
        }
        self.advance();
        self.advance();
        match name.as_str() {
            "set" => arguments.set = Some(self.string()?),
            "id" => arguments.id = self.number()?,
            _ => {
                self.expect(TokenKind::LeftBracket)?;
                loop {
                    let requirement = match name.as_str() {
                        "extensions" => Some(Requirement::Extension(self.string()?)),
                        _ => self.number()?.map(|number| Requirement::Capability(Capability(number))),
                    };
                    arguments.requirements.extend(requirement);
                    if !self.eat(TokenKind::Comma) {
                        return self.expect(TokenKind::RightBracket);
                    }
                }
            }
        }
        Ok(())
    }

    fn string(&mut self) -> Parsed<chiaro_base::Symbol> {
        if !self.at(TokenKind::String) {
            return Err(self.expected("a string"));
        }
        let token = self.advance();
        Ok(self.checker.string_value(token.symbol, token.span))
    }

    fn number(&mut self) -> Parsed<Option<u32>> {
        let value = self.nested(Self::assignment)?;
        Ok(self.checker.intrinsic_number(value))
    }
}
