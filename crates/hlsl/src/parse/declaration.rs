//! Declarations, with their attributes and annotations.

use chiaro_preprocess::TokenKind::*;

use super::{Parser, Role};
use crate::syntax::{
    Annotations, Attribute, Buffer, Declaration, Declarator, Function, Modifiers, Name, Parameter, Path, Register,
    TemplateParameter, TypeName, Variables,
};
use crate::{Checked, Code};

impl Parser<'_> {
    /// Up to a `}` or the end.
    pub(super) fn declarations(&mut self) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        while !matches!(self.kind(), RightBrace | End) {
            let start = self.position;
            if self.eat(Semicolon) || self.skip_technique() {
                continue;
            }
            match self.attributes().and_then(|attributes| self.declaration(attributes)) {
                Ok(declaration) => declarations.push(declaration),
                Err(_) => self.recover(start),
            }
        }
        declarations
    }

    /// The techniques of Direct3D's effects mean nothing to a shader.
    fn skip_technique(&mut self) -> bool {
        let is_technique = matches!(self.word(), "technique" | "technique10" | "technique11")
            && (1..=2).any(|ahead| self.kind_at(self.position + ahead) == LeftBrace);
        if is_technique {
            self.recover(self.position);
        }
        is_technique
    }

    pub(super) fn braced_declarations(&mut self) -> Checked<Vec<Declaration>> {
        self.expect(LeftBrace)?;
        let declarations = self.declarations();
        self.expect(RightBrace).map(|()| declarations)
    }

    pub(super) fn declaration(&mut self, attributes: Vec<Attribute>) -> Checked<Declaration> {
        match self.word() {
            "namespace" => self.nested(|this| {
                this.advance();
                Ok(Declaration::Namespace(this.name_or_none(), this.scoped(Self::braced_declarations)?))
            }),
            "cbuffer" | "tbuffer" => self.nested(|this| this.buffer(attributes)),
            "template" => self.nested(|this| this.scoped(|this| this.template(attributes))),
            "using" => self.using(attributes),
            "static_assert" | "_Static_assert" => self.assertion(),
            _ => self.typed_declaration(attributes),
        }
    }

    #[inline(never)]
    fn assertion(&mut self) -> Checked<Declaration> {
        self.advance();
        self.expect(LeftParen)?;
        let (condition, message) = (self.assignment()?, self.eat(Comma).then(|| self.assignment()).transpose()?);
        self.expect(RightParen)?;
        self.expect(Semicolon).map(|()| Declaration::Assertion(condition, message))
    }

    #[inline(never)]
    fn buffer(&mut self, attributes: Vec<Attribute>) -> Checked<Declaration> {
        let is_texture = self.word() == "tbuffer";
        self.advance();
        let (name, register) = (self.name()?, self.annotations()?.register);
        let members = self.braced_declarations()?;
        Ok(Declaration::Buffer(Box::new(Buffer { attributes, is_texture, name, register, members })))
    }

    #[inline(never)]
    fn using(&mut self, mut attributes: Vec<Attribute>) -> Checked<Declaration> {
        self.advance();
        let is_template = std::mem::take(&mut self.is_templated);
        let (is_namespace, path) = (self.eat_word("namespace"), self.path()?);
        attributes.extend(self.attributes()?);
        let declaration = if is_namespace {
            Declaration::UsingNamespace(Box::new(path))
        } else if self.eat(Equal) {
            let mut ty = self.abstract_type()?;
            ty.modifiers |= Modifiers::TYPEDEF;
            self.roles[path.last.name.symbol] = Some(if is_template { Role::TypeTemplate } else { Role::Type });
            let declarator =
                Declarator { path, dimensions: Vec::new(), annotations: Annotations::default(), initializer: None };
            Declaration::Variables(Box::new(Variables { attributes, ty, declarators: vec![declarator] }))
        } else {
            Declaration::Using(Box::new(path))
        };
        self.expect(Semicolon).map(|()| declaration)
    }

    #[inline(never)]
    fn template(&mut self, mut attributes: Vec<Attribute>) -> Checked<Declaration> {
        let keyword = self.advance().span;
        if !self.tokens.has_templates {
            return Err(self.error(Code::Version, keyword, "templates need HLSL 2021"));
        }
        let parameters = if self.is_at(Less) { self.angles(Self::template_parameter)? } else { Vec::new() };
        attributes.extend(self.attributes()?);
        self.is_templated = true;
        let inner = self.declaration(attributes);
        self.is_templated = false;
        Ok(Declaration::Template(parameters, Box::new(inner?)))
    }

    fn template_parameter(&mut self) -> Checked<TemplateParameter> {
        let is_type = matches!(self.word(), "typename" | "class")
            && (self.kind_at(self.position + 1) != Identifier
                || matches!(self.kind_at(self.position + 2), Comma | Greater | Equal));
        self.position += usize::from(is_type);
        let ty = (!is_type).then(|| self.type_name()).transpose()?;
        let name = self.name_or_none();
        self.declare_local(name.symbol, if is_type { Role::Type } else { Role::Value });
        let default = self.eat(Equal).then(|| self.type_or_value(&[Comma, Greater, ShiftRight])).transpose()?;
        Ok(TemplateParameter { name, ty, default })
    }

    /// Variables, a function, or a type alone.
    #[inline(never)]
    fn typed_declaration(&mut self, mut attributes: Vec<Attribute>) -> Checked<Declaration> {
        let start = self.position;
        let modifiers = self.modifiers();
        attributes.extend(self.attributes()?);
        let conversion = (self.word() == "operator").then(|| self.advance());
        if self.position == start && self.kind_at(start + 1) == LeftParen && self.is_name_at(start) {
            return Err(self.error(
                Code::Syntax,
                self.span(),
                "a function needs a result type, and HLSL has no constructors",
            ));
        }
        let mut ty = self.type_name()?;
        ty.modifiers |= modifiers;
        let is_template = std::mem::take(&mut self.is_templated);
        if self.eat(Semicolon) {
            return Ok(Declaration::Variables(Box::new(Variables { attributes, ty, declarators: Vec::new() })));
        }
        let path = match conversion {
            Some(keyword) => Path::simple(Name { symbol: keyword.symbol, span: keyword.span }),
            None => self.path()?,
        };
        if self.eat(LeftParen) {
            if is_template {
                self.roles[path.last.name.symbol] = Some(Role::FunctionTemplate);
            }
            return self.scoped(|this| this.function(attributes, ty, path));
        }
        let variables = self.variables(attributes, ty, path)?;
        self.expect(Semicolon).map(|()| Declaration::Variables(variables))
    }

    /// What follows the first declared name, up to the `;`.
    #[inline(never)]
    pub(super) fn variables(
        &mut self,
        attributes: Vec<Attribute>,
        ty: TypeName,
        mut path: Path,
    ) -> Checked<Box<Variables>> {
        let mut declarators = Vec::with_capacity(1);
        loop {
            if ty.modifiers.contains(Modifiers::TYPEDEF) {
                self.roles[path.last.name.symbol] = Some(Role::Type);
            } else {
                self.declare_local(path.last.name.symbol, Role::Value);
            }
            declarators.push(self.declarator(path)?);
            if !self.eat(Comma) {
                return Ok(Box::new(Variables { attributes, ty, declarators }));
            }
            path = self.path()?;
        }
    }

    fn declarator(&mut self, path: Path) -> Checked<Declarator> {
        let (dimensions, annotations) = (self.dimensions()?, self.annotations()?);
        // The annotations and state blocks of Direct3D's effects mean nothing to a shader.
        if self.eat(Less) {
            while !matches!(self.advance().kind, Greater | End) {}
        }
        let has_state = self.is_at(Equal) && self.word_at(self.position + 1) == "sampler_state";
        if has_state || self.is_at(LeftBrace) && self.kind_at(self.position + 2) == Equal {
            while !matches!(self.advance().kind, RightBrace | End) {}
        }
        let initializer = self.eat(Equal).then(|| self.initializer()).transpose()?;
        Ok(Declarator { path, dimensions, annotations, initializer })
    }

    #[inline(never)]
    fn function(&mut self, attributes: Vec<Attribute>, result: TypeName, path: Path) -> Checked<Declaration> {
        self.position += usize::from(self.word() == "void" && self.kind_at(self.position + 1) == RightParen);
        let parameters = self.list(RightParen, Self::parameter)?;
        let is_const = self.eat_word("const");
        let declarator =
            Declarator { path, dimensions: self.dimensions()?, annotations: self.annotations()?, initializer: None };
        let body =
            if self.is_at(LeftBrace) { Some(self.statement()?) } else { self.expect(Semicolon).map(|()| None)? };
        Ok(Declaration::Function(Box::new(Function { attributes, result, declarator, parameters, is_const, body })))
    }

    fn parameter(&mut self) -> Checked<Parameter> {
        let (mut attributes, modifiers) = (self.attributes()?, self.modifiers());
        attributes.extend(self.attributes()?);
        let (mut ty, name) = (self.type_name()?, self.name_or_none());
        ty.modifiers |= modifiers;
        self.declare_local(name.symbol, Role::Value);
        Ok(Parameter { attributes, ty, declarator: self.declarator(Path::simple(name))? })
    }

    /// Any number of `[a(1)]` and `[[vk::b(2), c]]`.
    #[inline]
    pub(super) fn attributes(&mut self) -> Checked<Vec<Attribute>> {
        if self.is_at(LeftBracket) { self.written_attributes() } else { Ok(Vec::new()) }
    }

    #[cold]
    fn written_attributes(&mut self) -> Checked<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat(LeftBracket) {
            let is_double = self.eat(LeftBracket);
            attributes.extend(self.list(RightBracket, Self::attribute)?);
            if is_double {
                self.expect(RightBracket)?;
            }
        }
        attributes.retain(|one: &Attribute| {
            self.tokens.has_vulkan_attributes || !self.session.symbols[one.name.symbol].starts_with("vk::")
        });
        Ok(attributes)
    }

    fn attribute(&mut self) -> Checked<Attribute> {
        let (start, mut text) = (self.span(), std::string::String::new());
        loop {
            let symbol = self.name()?.symbol;
            text += &self.session.symbols[symbol].to_ascii_lowercase();
            if !self.eat_scope() {
                break;
            }
            text += "::";
        }
        let name = Name { symbol: self.session.symbols.intern(&text), span: self.span_from(start) };
        Ok(Attribute { name, arguments: if self.eat(LeftParen) { self.arguments()? } else { Vec::new() } })
    }

    fn annotations(&mut self) -> Checked<Annotations> {
        let mut annotations = Annotations::default();
        while self.eat(Colon) {
            let is_call = self.kind_at(self.position + 1) == LeftParen;
            match self.word() {
                "register" => annotations.register = self.register()?.or(annotations.register),
                "packoffset" => annotations.offset = Some(self.pack_offset()?),
                // Who may touch a ray payload's member is a hint that SPIR-V has no place for.
                "read" | "write" if is_call => while !matches!(self.advance().kind, RightParen | End) {},
                word if word.is_empty() || is_call => annotations.bits = Some(self.assignment()?),
                _ => annotations.semantic = Some(self.name()?),
            }
        }
        Ok(annotations)
    }

    /// `None` for a register that only a named profile has.
    fn register(&mut self) -> Checked<Option<Register>> {
        self.advance();
        let mut register = Register { slot: None, space: None };
        let mut has_profile = false;
        self.expect(LeftParen)?;
        self.list(RightParen, |this| {
            let word = this.word().to_ascii_lowercase();
            let (letters, digits) = word.split_at(word.find(|letter: char| letter.is_ascii_digit()).unwrap_or(0));
            match (letters, digits.parse::<u32>()) {
                ("space", Ok(space)) => register.space = Some(space),
                ("b" | "c" | "i" | "s" | "t" | "u", Ok(number)) => {
                    register.slot = word.chars().next().zip(Some(number))
                }
                _ if matches!(word.split('_').next(), Some("vs" | "ps" | "cs" | "gs" | "hs" | "ds")) => {
                    has_profile = true
                }
                _ => return Err(this.expected("a register such as `t0`, or a space such as `space1`")),
            }
            this.advance();
            if this.eat(LeftBracket) {
                let offset: Option<u32> = this.session.symbols[this.token_at(this.position).symbol].parse().ok();
                let offset = offset.ok_or_else(|| this.expected("a number"))?;
                register.slot = register.slot.map(|(letter, number)| (letter, number.saturating_add(offset)));
                this.advance();
                this.expect(RightBracket)?;
            }
            Ok(())
        })?;
        Ok((!has_profile).then_some(register))
    }

    fn pack_offset(&mut self) -> Checked<u32> {
        self.advance();
        self.expect(LeftParen)?;
        let row = self.word().strip_prefix(['c', 'C']).and_then(|digits| digits.parse::<u32>().ok()?.checked_mul(16));
        let mut offset = row.ok_or_else(|| self.expected("a register such as `c0`"))?;
        self.advance();
        if self.eat(Dot) {
            let component = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&letter| letter == self.word());
            offset += component.ok_or_else(|| self.expected("`x`, `y`, `z` or `w`"))? as u32 % 4 * 4;
            self.advance();
        }
        self.expect(RightParen).map(|()| offset)
    }
}
