//! Parsing a module's types, globals and constants.
//!
//! Anything at the top level may be used before its definition, so a first pass declares each, and a second fills it in.

use chiaro_base::limits;
use rustc_hash::FxHashMap;

use super::lexer::{Name, Token, tokens};
use super::parse_function::Scope;
use super::spelling;
use crate::error::Fault;
use crate::module::{EXTERNAL, LINKAGES};
use crate::{
    Attribute, Constant, ConstantId, ConstantKind, Error, Global, GlobalId, GlobalKind, MetadataId, Module, Result,
    Type, TypeId, Value, attribute,
};

pub fn parse(text: &str) -> Result<Module> {
    let mut parser = Parser { tokens: tokens(text)?, ..Parser::default() };
    parser.module.attachment_kinds = crate::bitcode::FIXED_ATTACHMENTS.map(Into::into).into();
    parser.declare()?;
    while *parser.peek() != Token::End {
        parser.definition()?;
    }
    for (id, position) in std::mem::take(&mut parser.postponed) {
        parser.position = position;
        parser.complete(id)?;
    }
    for position in std::mem::take(&mut parser.postponed_metadata) {
        parser.position = position;
        parser.metadata_definition()?;
    }
    parser.position = parser.tokens.len() - 1;
    parser.checked(parser.module.check_globals())?;
    parser.check_functions()?;
    Ok(parser.module)
}

#[derive(Default)]
pub(super) struct Parser<'a> {
    pub tokens: Vec<(Token<'a>, usize)>,
    pub position: usize,
    depth: usize,
    pub module: Module,
    structs: FxHashMap<Name, TypeId>,
    pub globals: FxHashMap<Name, GlobalId>,
    pub nodes: FxHashMap<u32, MetadataId>,
    pub groups: FxHashMap<Name, Vec<Attribute>>,
    constants: FxHashMap<Constant, ConstantId>,
    pub texts: FxHashMap<Vec<u8>, MetadataId>,
    /// Where each initial value and body starts.
    pub postponed: Vec<(GlobalId, usize)>,
    postponed_metadata: Vec<usize>,
    pub scope: Scope,
    /// The line of each instruction of each body.
    pub lines: Vec<usize>,
}

/// The tokens.
impl<'a> Parser<'a> {
    pub fn ahead(&self, distance: usize) -> &Token<'a> {
        self.tokens.get(self.position + distance).map_or(&Token::End, |token| &token.0)
    }

    pub fn peek(&self) -> &Token<'a> {
        self.ahead(0)
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek().clone();
        self.position += 1;
        token
    }

    pub fn line(&self) -> usize {
        self.tokens[self.position.min(self.tokens.len()).saturating_sub(1)].1
    }

    /// At the token that was taken last.
    pub fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Error::Text { line: self.line(), message: message.into() })
    }

    pub fn checked<T>(&self, outcome: std::result::Result<T, Fault>) -> Result<T> {
        outcome.or_else(|fault| self.fail(fault))
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_there = *self.peek() == Token::Word(word);
        self.position += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, word: &str) -> Result<&mut Self> {
        if self.take() == Token::Word(word) { Ok(self) } else { self.fail(format!("expected `{word}`")) }
    }

    /// Takes the next word if `read` makes something of it.
    pub fn eat_with<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let &Token::Word(word) = self.peek() else { return None };
        read(word).inspect(|_| self.position += 1)
    }

    pub fn word<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.eat_with(read).map_or_else(|| self.missing(what), Ok)
    }

    pub fn missing<T>(&mut self, what: &str) -> Result<T> {
        self.position += 1;
        self.fail(format!("expected {what}"))
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.word("a number in range", |word| word.parse().ok())
    }

    pub fn quoted(&mut self) -> Result<Vec<u8>> {
        if let Token::Quoted(text) = self.take() { Ok(text) } else { self.fail("expected a string") }
    }

    /// Items between commas, and the word that closes them.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.nested(&mut item)?);
        }
        Ok(items)
    }

    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::TYPE_DEPTH {
            return self.fail(format!("brackets are nested deeper than the limit of {}", limits::TYPE_DEPTH));
        }
        self.depth += 1;
        inner(self).inspect(|_| self.depth -= 1)
    }

    /// Passes over the rest of a definition that ends with its line, or with the bracket that is open there.
    pub fn skip_definition(&mut self) {
        let mut open = 0usize;
        while *self.peek() != Token::End && (open > 0 || self.tokens[self.position].1 == self.line()) {
            match self.take() {
                Token::Word("(" | "[" | "{" | "<") => open += 1,
                Token::Word(")" | "]" | "}" | ">") => open = open.saturating_sub(1),
                _ => {}
            }
        }
    }
}

/// The definitions.
impl Parser<'_> {
    /// Declares the structs and nodes, and reads the groups of attributes.
    fn declare(&mut self) -> Result<()> {
        while *self.peek() != Token::End {
            let is_new = match (self.take(), self.peek() == &Token::Word("=")) {
                (Token::Local(name), true) if *self.ahead(1) == Token::Word("type") => {
                    self.structs.insert(name.clone(), self.module.types.identify(name.into_text())).is_none()
                }
                (Token::Metadata(Name::Number(number)), true) => {
                    let id = self.module.metadata.push(super::parse_metadata::EMPTY_TUPLE);
                    self.nodes.insert(number, id).is_none()
                }
                (Token::Group(name), true) => {
                    let group = self.expect("=")?.expect("{")?.attributes()?;
                    self.expect("}")?.groups.insert(name, group).is_none()
                }
                _ => true,
            };
            if !is_new {
                return self.fail("this is defined twice");
            }
        }
        self.position = 0;
        Ok(())
    }

    fn definition(&mut self) -> Result<()> {
        match self.take() {
            Token::Word("target") if self.eat("triple") => self.module.triple = self.expect("=")?.quoted()?,
            Token::Word("target") => self.module.data_layout = self.expect("datalayout")?.expect("=")?.quoted()?,
            Token::Word("attributes") => self.skip_definition(),
            Token::Word(word @ ("define" | "declare")) => self.function_header(word == "define")?,
            Token::Global(name) => self.variable(name)?,
            Token::Local(name) if let Some(&id) = self.structs.get(&name) => {
                let body = if self.expect("=")?.expect("type")?.eat("opaque") { None } else { Some(self.ty()?) };
                if body.is_some_and(|body| !matches!(self.module.types[body], Type::Struct { .. })) {
                    return self.fail("only a struct can have a name");
                }
                self.module.types.define(id, name.into_text(), body);
            }
            Token::Metadata(_) => {
                self.postponed_metadata.push(self.position - 1);
                self.skip_definition();
            }
            _ => return self.fail("expected a definition"),
        }
        Ok(())
    }

    pub fn linkage(&mut self) -> Option<u8> {
        self.eat_with(|word| LINKAGES.iter().find(|known| known.1 == word).map(|known| known.0))
    }

    pub fn add_global(&mut self, name: Name, global: Global) -> Result<GlobalId> {
        let id = self.module.globals.push(Global { name: name.clone().into_text(), ..global });
        self.globals.insert(name, id).map_or(Ok(id), |_| self.fail("this is defined twice"))
    }

    fn variable(&mut self, name: Name) -> Result<()> {
        let linkage = self.expect("=")?.linkage();
        let (unnamed_address, space) = (self.eat("unnamed_addr"), self.address_space()?);
        let is_constant =
            self.word("`global` or `constant`", |word| ["global", "constant"].iter().position(|it| *it == word))? == 1;
        let pointee = self.ty()?;
        let (ty, kind) =
            (self.intern(Type::Pointer { pointee, space })?, GlobalKind::Variable { is_constant, initializer: None });
        let global =
            Global { name: Vec::new(), ty, linkage: linkage.unwrap_or(EXTERNAL), unnamed_address, alignment: 0, kind };
        let id = self.add_global(name, global)?;
        if matches!(linkage, Some(EXTERNAL | crate::module::EXTERNAL_WEAK)) {
            self.module.globals[id].alignment = self.alignment()?;
        } else {
            self.postponed.push((id, self.position));
            self.skip_definition();
        }
        Ok(())
    }

    fn complete(&mut self, id: GlobalId) -> Result<()> {
        let Global { ty, kind: GlobalKind::Variable { is_constant, .. }, .. } = self.module.globals[id] else {
            return self.body(id);
        };
        let initializer = Some(self.value(self.module.types.pointee(ty).unwrap_or(ty))?);
        self.module.globals[id].kind = GlobalKind::Variable { is_constant, initializer };
        self.module.globals[id].alignment = self.alignment()?;
        if *self.peek() == Token::Word(",") { self.missing("`align`, or the end of the variable") } else { Ok(()) }
    }

    /// `, align N`, or 0.
    pub fn alignment(&mut self) -> Result<u32> {
        if [self.peek(), self.ahead(1)] != [&Token::Word(","), &Token::Word("align")] {
            return Ok(0);
        }
        self.position += 2;
        self.word("a power of two", |word| {
            word.parse().ok().filter(|bytes: &u32| bytes.is_power_of_two() && *bytes < 1 << 30)
        })
    }

    fn address_space(&mut self) -> Result<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        let space = self.expect("(")?.number()?;
        self.expect(")").map(|_| space)
    }

    pub fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        loop {
            if let Token::Quoted(_) = self.peek() {
                attributes.push(Attribute::Text {
                    key: self.quoted()?,
                    value: if self.eat("=") { self.quoted()? } else { Vec::new() },
                });
            } else if let Some(code) = self.eat_with(|word| attribute::NAMES.iter().position(|name| *name == word)) {
                let (code, is_enclosed) = (code as u8, self.eat("("));
                let number =
                    if is_enclosed || self.eat("=") || code == attribute::ALIGN { Some(self.number()?) } else { None };
                is_enclosed.then(|| self.expect(")")).transpose()?;
                attributes.push(Attribute::Known { code, number });
            } else {
                return Ok(attributes);
            }
        }
    }
}

/// Types and values.
impl Parser<'_> {
    pub fn intern(&mut self, ty: Type) -> Result<TypeId> {
        let id = self.module.types.intern(ty);
        self.checked(id)
    }

    pub fn ty(&mut self) -> Result<TypeId> {
        let mut ty = self.simple_type()?;
        loop {
            let around = match self.peek() {
                Token::Word("*" | "addrspace") => {
                    let space = self.address_space()?;
                    self.expect("*").map(|_| Type::Pointer { pointee: ty, space })?
                }
                Token::Word("(") => {
                    let parameters = self
                        .expect("(")?
                        .list(")", |this| if this.eat("...") { Ok(None) } else { this.ty().map(Some) })?;
                    Type::Function {
                        result: ty,
                        variadic: parameters.contains(&None),
                        parameters: parameters.into_iter().flatten().collect(),
                    }
                }
                _ => return Ok(ty),
            };
            ty = self.intern(around)?;
        }
    }

    fn simple_type(&mut self) -> Result<TypeId> {
        let ty = match self.take() {
            Token::Local(name) => {
                return self.structs.get(&name).map_or_else(|| self.fail("this type is not defined"), |&id| Ok(id));
            }
            Token::Word("void") => Type::Void,
            Token::Word("label") => Type::Label,
            Token::Word("metadata") => Type::Metadata,
            Token::Word("half") => Type::Float(16),
            Token::Word("float") => Type::Float(32),
            Token::Word("double") => Type::Float(64),
            Token::Word("{") => Type::Struct { members: self.list("}", Self::ty)?, packed: false },
            Token::Word("<") if self.eat("{") => {
                let members = self.list("}", Self::ty)?;
                self.expect(">").map(|_| Type::Struct { members, packed: true })?
            }
            Token::Word(open @ ("[" | "<")) => {
                let (length, element) = (self.number()?, self.expect("x")?.nested(Self::ty)?);
                self.expect(if open == "[" { "]" } else { ">" })?;
                if open == "[" { Type::Array { element, length } } else { Type::Vector { element, length } }
            }
            Token::Word(word) if let Some(Ok(bits)) = word.strip_prefix('i').map(str::parse) => Type::Integer(bits),
            _ => return self.fail("expected a type"),
        };
        self.intern(ty)
    }

    pub fn typed(&mut self) -> Result<(Value, Option<TypeId>)> {
        let ty = self.ty()?;
        Ok((self.value(ty)?, Some(ty)))
    }

    pub fn value(&mut self, ty: TypeId) -> Result<Value> {
        let value = match (&self.module.types[ty], self.peek().clone()) {
            (Type::Metadata, _) => return self.required_metadata().map(Value::Metadata),
            (Type::Label, _) => return self.block(),
            (_, Token::Local(_)) => return self.local(ty),
            (_, Token::Global(name)) => {
                self.globals.get(&name).copied().map(Value::Global).inspect(|_| self.position += 1)
            }
            _ => {
                let constant = self.constant(ty)?;
                Some(self.add_constant(constant))
            }
        };
        match value {
            Some(value) if self.module.type_of(value, &[]) == Some(ty) => Ok(value),
            Some(_) => self.fail("this value is of another type"),
            None => self.missing("a global that is defined"),
        }
    }

    pub fn add_constant(&mut self, constant: Constant) -> Value {
        Value::Constant(
            *self.constants.entry(constant).or_insert_with_key(|constant| self.module.constants.push(constant.clone())),
        )
    }

    fn parts(&mut self, close: &str) -> Result<ConstantKind> {
        self.list(close, |this| this.typed().map(|(value, _)| value)).map(ConstantKind::Aggregate)
    }

    fn constant(&mut self, ty: TypeId) -> Result<Constant> {
        let Token::Word(word) = self.take() else { return self.fail("expected a value") };
        let integer = || word.parse::<i128>().ok().or(word.parse::<bool>().ok().map(i128::from));
        let kind = match (word, self.module.types[ty].clone()) {
            ("undef", _) => ConstantKind::Undefined,
            ("null" | "zeroinitializer", _) => ConstantKind::Null,
            ("c", _) => ConstantKind::Data(self.quoted()?.into_iter().map(u64::from).collect()),
            ("[", _) => self.parts("]")?,
            ("{", _) => self.parts("}")?,
            ("<", _) if self.eat("{") => self.parts("}").and_then(|parts| self.expect(">").map(|_| parts))?,
            ("<", _) => self.parts(">")?,
            (_, Type::Integer(bits)) if let Some(number) = integer() => {
                if !(-1 << (bits - 1)..1 << bits).contains(&number) {
                    return self.fail(format!("{number} does not fit `i{bits}`"));
                }
                ConstantKind::Bits(((number as i64) << (64 - bits) >> (64 - bits)) as u64)
            }
            (_, Type::Float(width)) if let Some(bits) = spelling::read_float(width, word) => ConstantKind::Bits(bits),
            _ => return self.nested(|this| this.constant_expression(word)),
        };
        Ok(Constant { ty, kind })
    }
}
