//! Modifiers, paths, template arguments, and the definitions of structs and enums.

use chiaro_preprocess::TokenKind::{self, *};

use super::{Parser, Role};
use crate::syntax::{
    Dimensions, Enumeration, Modifiers, Name, Path, Record, Segment, TemplateArgument, TypeBase, TypeName,
};
use crate::{Checked, Code};

/// How far a look for the `>` of template arguments goes.
const LOOKAHEAD: usize = 4096;

/// The modifier that `word` is, and whether the word may also be a name.
fn modifier(word: &str) -> Option<(Modifiers, bool)> {
    Some(match word {
        "const" | "constexpr" => (Modifiers::CONST, false),
        "static" => (Modifiers::STATIC, false),
        "groupshared" => (Modifiers::GROUP_SHARED, false),
        "uniform" => (Modifiers::UNIFORM, false),
        "typedef" => (Modifiers::TYPEDEF, false),
        "export" => (Modifiers::EXPORT, false),
        "in" => (Modifiers::IN, false),
        "out" => (Modifiers::OUT, false),
        "inout" => (Modifiers::IN.union(Modifiers::OUT), false),
        "row_major" => (Modifiers::ROW_MAJOR, false),
        "column_major" => (Modifiers::COLUMN_MAJOR, false),
        "nointerpolation" => (Modifiers::FLAT, false),
        "noperspective" => (Modifiers::NO_PERSPECTIVE, false),
        "centroid" => (Modifiers::CENTROID, false),
        "snorm" => (Modifiers::SIGNED_NORMAL, false),
        "unorm" => (Modifiers::UNSIGNED_NORMAL, false),
        "inline" | "extern" | "volatile" | "typename" => (Modifiers::empty(), false),
        "linear" => (Modifiers::LINEAR, true),
        "shared" | "center" => (Modifiers::empty(), true),
        "unsigned" => (Modifiers::UNSIGNED, true),
        "precise" => (Modifiers::PRECISE, true),
        "globallycoherent" | "reordercoherent" => (Modifiers::COHERENT, true),
        "sample" => (Modifiers::SAMPLE, true),
        "point" => (Modifiers::POINT, true),
        "line" => (Modifiers::LINE, true),
        "triangle" => (Modifiers::TRIANGLE, true),
        "lineadj" => (Modifiers::LINE_ADJACENCY, true),
        "triangleadj" => (Modifiers::TRIANGLE_ADJACENCY, true),
        "vertices" => (Modifiers::VERTICES, true),
        "primitives" => (Modifiers::PRIMITIVES, true),
        "indices" => (Modifiers::INDICES, true),
        "payload" => (Modifiers::PAYLOAD, true),
        _ => return None,
    })
}

impl Parser<'_> {
    fn modifier_at(&self, position: usize) -> Option<Modifiers> {
        let (modifier, may_be_name) = modifier(self.word_at(position))?;
        if modifier == Modifiers::UNSIGNED {
            let next = self.word_at(position + 1);
            return crate::type_name::is_type(next).then_some(modifier);
        }
        let is_name = || {
            self.kind_at(position + 1) != Identifier || self.roles[self.token_at(position).symbol] == Some(Role::Type)
        };
        (!may_be_name || !is_name()).then_some(modifier)
    }

    /// Whether a word that can only start a type stands at `position`.
    pub(super) fn is_type_keyword_at(&self, position: usize) -> bool {
        self.modifier_at(position).is_some()
            || matches!(self.word_at(position), "struct" | "class" | "enum" | "interface")
    }

    /// The position after the `>` that closes the `<` at `open`.
    fn skip_angles(&self, open: usize) -> Option<usize> {
        let (mut angles, mut brackets) = (0, 0);
        for position in open..open + LOOKAHEAD {
            match self.kind_at(position) {
                LeftParen | LeftBracket => brackets += 1,
                RightParen | RightBracket if brackets > 0 => brackets -= 1,
                Semicolon | LeftBrace | RightBrace | RightParen | RightBracket | End => return None,
                _ if brackets > 0 => {}
                Less => angles += 1,
                Greater => angles -= 1,
                ShiftRight => angles -= 2,
                _ => {}
            }
            if angles <= 0 {
                // Half of a `>>` may belong to an enclosing list.
                return Some(position + usize::from(angles == 0));
            }
        }
        None
    }

    /// Where the template arguments of the name at `position` end, if it has any.
    fn skip_arguments(&mut self, position: usize) -> Option<usize> {
        if self.kind_at(position + 1) != Less {
            return None;
        }
        match self.role(self.token_at(position).symbol) {
            Role::TypeTemplate => Some(self.skip_angles(position + 1).unwrap_or(position + 1)),
            _ if position > 0 && self.word_at(position - 1) == "template" => self.skip_angles(position + 1),
            Role::FunctionTemplate => self.skip_angles(position + 1).filter(|&end| self.kind_at(end) == LeftParen),
            _ => None,
        }
    }

    /// The position after the path at `position`, and whether its last name was declared as a type.
    pub(super) fn skip_path(&mut self, mut position: usize) -> Option<(usize, bool)> {
        position += 2 * usize::from(self.is_scope_at(position));
        loop {
            position += usize::from(self.word_at(position) == "template");
            if !self.is_name_at(position) {
                return None;
            }
            let role = self.role(self.token_at(position).symbol);
            position = self.skip_arguments(position).unwrap_or(position + 1);
            if !self.is_scope_at(position) {
                return Some((position, matches!(role, Role::Type | Role::TypeTemplate)));
            }
            position += 2;
        }
    }

    pub(super) fn path(&mut self) -> Checked<Path> {
        let (is_absolute, mut qualifiers) = (self.eat_scope(), Vec::new());
        loop {
            self.eat_word("template");
            let last = self.segment()?;
            if !self.eat_scope() {
                return Ok(Path { is_absolute, qualifiers, last });
            }
            qualifiers.push(last);
        }
    }

    fn segment(&mut self) -> Checked<Segment> {
        if self.word() == "operator" {
            return self.operator_name().map(|name| Segment { name, arguments: None });
        }
        let has_arguments = self.skip_arguments(self.position).is_some();
        let name = self.name()?;
        Ok(Segment { name, arguments: has_arguments.then(|| self.template_arguments()).transpose()? })
    }

    fn operator_name(&mut self) -> Checked<Name> {
        let (start, first) = (self.advance().span, self.kind());
        let Some(text) = first.punctuation() else { return Err(self.expected("an operator")) };
        self.advance();
        let close = [(LeftParen, RightParen), (LeftBracket, RightBracket)].into_iter().find(|pair| pair.0 == first);
        close.map(|(_, close)| self.expect(close)).transpose()?;
        let rest = close.and_then(|(_, close)| close.punctuation()).unwrap_or_default();
        Ok(Name { symbol: self.session.symbols.intern(&format!("operator{text}{rest}")), span: self.span_from(start) })
    }

    fn template_arguments(&mut self) -> Checked<Vec<TemplateArgument>> {
        self.angles(|this| this.type_or_value(&[Comma, Greater, ShiftRight]))
    }

    /// A list in `<` and `>`.
    pub(super) fn angles<T>(&mut self, mut item: impl FnMut(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        self.expect(Less)?;
        let (outer, mut items) = (std::mem::replace(&mut self.is_in_angles, true), Vec::new());
        while !matches!(self.kind(), Greater | ShiftRight) && (items.is_empty() || self.eat(Comma)) {
            items.push(self.nested(&mut item)?);
        }
        self.is_in_angles = outer;
        if self.is_at(ShiftRight) {
            self.tokens.list[self.position].kind = Greater;
            return Ok(items);
        }
        self.expect(Greater).map(|()| items)
    }

    /// A type, if one stands here and one of `ends` follows it. Otherwise an expression.
    pub(super) fn type_or_value(&mut self, ends: &[TokenKind]) -> Checked<TemplateArgument> {
        let is_type = self.is_type_keyword_at(self.position)
            || self.skip_path(self.position).is_some_and(|(end, is_type)| {
                ends.contains(&self.kind_at(end)) || is_type && self.kind_at(end) != LeftParen
            });
        if is_type {
            self.abstract_type().map(TemplateArgument::Type)
        } else {
            self.assignment().map(TemplateArgument::Value)
        }
    }

    /// A type with its array dimensions, as in a cast.
    pub(super) fn abstract_type(&mut self) -> Checked<TypeName> {
        let ty = self.type_name()?;
        Ok(TypeName { dimensions: self.dimensions()?, ..ty })
    }

    pub(super) fn modifiers(&mut self) -> Modifiers {
        let mut modifiers = Modifiers::empty();
        while let Some(modifier) = self.modifier_at(self.position) {
            modifiers |= modifier;
            self.advance();
        }
        modifiers
    }

    pub(super) fn type_name(&mut self) -> Checked<TypeName> {
        let mut modifiers = self.modifiers();
        modifiers |= self.tokens.default_order_at(self.position);
        let start = self.span();
        let base = match self.word() {
            "struct" | "class" | "interface" => self.nested(Self::record)?,
            "enum" => self.enumeration()?,
            "" if !self.is_scope_at(self.position) => return Err(self.expected("a type")),
            _ => TypeBase::Path(self.path()?),
        };
        let span = self.span_from(start);
        if self.eat_word("const") {
            modifiers |= Modifiers::CONST;
        }
        if matches!(self.kind(), Star | Ampersand) {
            return Err(self.error(Code::Syntax, self.span(), "HLSL has no pointers or references"));
        }
        Ok(TypeName { modifiers, base, dimensions: Vec::new(), span })
    }

    pub(super) fn dimensions(&mut self) -> Checked<Dimensions> {
        let mut dimensions = Vec::new();
        while self.kind_at(self.position + 1) != LeftBracket && self.eat(LeftBracket) {
            dimensions.push(if self.eat(RightBracket) { None } else { Some(self.enclosed(RightBracket)?) });
        }
        Ok(dimensions)
    }

    fn record(&mut self) -> Checked<TypeBase> {
        self.advance();
        self.attributes()?;
        let is_template = std::mem::take(&mut self.is_templated);
        let name = if self.is_at(LeftBrace) {
            Segment { name: self.name_or_none(), arguments: None }
        } else {
            let path = self.path()?;
            // As in C, `struct S` declares an `S` that is not yet known.
            let is_known = path.as_word().is_none_or(|word| self.role(word) != Role::Value);
            if is_known && !matches!(self.kind(), LeftBrace | Colon | Semicolon) {
                return Ok(TypeBase::Path(path));
            }
            if path.is_qualified() {
                let message = "defining a struct outside its namespace is not supported";
                return Err(self.error(Code::Unsupported, path.last.name.span, message));
            }
            path.last
        };
        let is_template = is_template || name.arguments.is_some();
        self.roles[name.name.symbol] = Some(if is_template { Role::TypeTemplate } else { Role::Type });
        let mut bases = Vec::new();
        while self.eat(if bases.is_empty() { Colon } else { Comma }) {
            self.eat_word("public");
            bases.push(self.type_name()?);
        }
        let members = self.is_at(LeftBrace).then(|| self.scoped(Self::braced_declarations)).transpose()?;
        Ok(TypeBase::Record(Box::new(Record { name, bases, members })))
    }

    fn enumeration(&mut self) -> Checked<TypeBase> {
        self.advance();
        let is_scoped = self.eat_word("class") || self.eat_word("struct");
        if self.skip_path(self.position).is_some_and(|(end, _)| !matches!(self.kind_at(end), LeftBrace | Colon)) {
            return self.path().map(TypeBase::Path);
        }
        let name = self.name_or_none();
        self.roles[name.symbol] = Some(Role::Type);
        let underlying = self.eat(Colon).then(|| self.nested(Self::type_name)).transpose()?;
        self.expect(LeftBrace)?;
        let enumerator = |this: &mut Self| Ok((this.name()?, this.eat(Equal).then(|| this.assignment()).transpose()?));
        let enumerators = self.list(RightBrace, enumerator)?;
        Ok(TypeBase::Enumeration(Box::new(Enumeration { name, is_scoped, underlying, enumerators })))
    }
}
