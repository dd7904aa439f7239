//! Structs and classes: fields, bit-fields and bases.

use chiaro_base::{Span, Symbol, define_id};
use chiaro_hir::{BinaryOp, Constructor, Flags, Member, Qualifiers, Slot, Struct, StructKind, TypeId};

use crate::build::Values;
use crate::checker::Checker;
use crate::place::{Selector, Value};
use crate::scope::{Entity, GLOBAL, ScopeId};
use crate::syntax::{self, Attribute, Declaration, Declarator, Modifiers, Name, Variables};
use crate::template::{Argument, TemplateId};
use crate::type_name::Qualified;
use crate::types::{Base, Holds, Shape, Type};
use crate::{Checked, Code};

define_id! { pub struct RecordId; }

pub struct Record<'a> {
    pub name: Name,
    pub scope: ScopeId,
    /// Those that stand for bases come first.
    pub fields: Vec<Field<'a>>,
    pub bases: usize,
    /// `None` until the definition has ended.
    pub lowered: Option<TypeId>,
    pub is_being_defined: bool,
    pub holds: Holds,
    pub leaves: u64,
    without_resources: Option<Type>,
    /// Of an instance of a template. It is defined when something first needs that.
    pub origin: Option<(TemplateId, Vec<Argument>)>,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: Name,
    pub ty: Type,
    pub modifiers: Modifiers,
    pub semantic: Option<Name>,
    pub attributes: &'a [Attribute],
    /// Its member in the tree, which neighbouring bit-fields share.
    pub member: u32,
    /// The offset and width of a bit-field.
    pub bits: Option<(u32, u32)>,
    /// The type of a bit-field's member.
    pub unit: Base,
}

impl Field<'_> {
    fn new(name: Name, ty: Type) -> Self {
        Self {
            name,
            ty,
            modifiers: Modifiers::empty(),
            semantic: None,
            attributes: &[],
            member: 0,
            bits: None,
            unit: Base::Uint,
        }
    }
}

impl<'a> Checker<'a> {
    pub fn new_record(&mut self, name: Name, parent: ScopeId) -> RecordId {
        let scope = self.named_scope(parent, name.symbol);
        let id = self.records.push(Record {
            name,
            scope,
            fields: Vec::new(),
            bases: 0,
            lowered: None,
            is_being_defined: false,
            holds: Holds::empty(),
            leaves: 0,
            without_resources: None,
            origin: None,
        });
        self.scopes[scope].record = Some(id);
        id
    }

    pub fn declare_record(&mut self, syntax: &'a syntax::Record) -> Checked<Type> {
        let name = syntax.name.name;
        let id = match self.declared_in(self.scope, name.symbol) {
            _ if syntax.name.arguments.is_some() => {
                return self.fail_at(Code::Template, name.span, "a specialisation needs `template <>`");
            }
            Some(Entity::Type(Qualified { ty: Type::Record(id), .. })) => id,
            _ => self.new_record(name, self.scope),
        };
        self.declare(name, Entity::Type(Type::Record(id).into()))?;
        if syntax.members.is_some() {
            self.define_record(id, syntax)?;
        }
        Ok(Type::Record(id))
    }

    pub fn built_in_record(&mut self, name: &str, fields: &[(&str, Type)]) -> Type {
        let name = Name { symbol: self.symbol(name), span: Span::NONE };
        let (id, mut members) = (self.new_record(name, GLOBAL), Vec::new());
        for &(name, ty) in fields {
            let field = Field::new(Name { symbol: self.symbol(name), span: Span::NONE }, ty);
            _ = self.within(self.records[id].scope, |this| this.add_field(id, field, None, &mut members));
        }
        self.finish_record(id, members);
        Type::Record(id)
    }

    /// What is left of a struct, or an array of them, in a constant buffer of Direct3D.
    pub fn without_resources(&mut self, ty: Type) -> Checked<Type> {
        let id = match ty {
            _ if !self.holds(ty).contains(Holds::RESOURCES) => return Ok(ty),
            Type::Record(id) => id,
            _ => {
                let array = self.as_array(ty).ok_or(crate::Failed)?;
                let element = self.without_resources(array.element)?;
                return Ok(Type::Array(self.array_of(element, array.length)));
            }
        };
        if let Some(known) = self.records[id].without_resources {
            return Ok(known);
        }
        let (rest, mut members) = (self.new_record(self.records[id].name, GLOBAL), Vec::new());
        for field in self.records[id].fields.clone() {
            if self.holds(field.ty).contains(Holds::DATA) {
                let width = field.bits.map(|(_, width)| width.into());
                let field = Field { ty: self.without_resources(field.ty)?, ..field };
                self.within(self.records[rest].scope, |this| this.add_field(rest, field, width, &mut members))?;
            }
        }
        self.finish_record(rest, members);
        Ok(*self.records[id].without_resources.insert(Type::Record(rest)))
    }

    /// A member that is wrong is reported and left out.
    pub fn define_record(&mut self, id: RecordId, syntax: &'a syntax::Record) -> Checked {
        let record = &mut self.records[id];
        if record.lowered.is_some() || std::mem::replace(&mut record.is_being_defined, true) {
            return Err(self.redefinition(syntax.name.name, self.records[id].name.span));
        }
        let (outer, mut members) = (std::mem::replace(&mut self.scope, self.records[id].scope), Vec::new());
        for base in &syntax.bases {
            _ = self.add_base(id, base, &mut members);
        }
        for member in syntax.members.iter().flatten() {
            match member {
                Declaration::Variables(variables)
                    if !variables.ty.modifiers.intersects(Modifiers::STATIC | Modifiers::TYPEDEF) =>
                {
                    if self.declare_fields(id, variables, &mut members).is_err() {
                        variables.declarators.iter().for_each(|declarator| self.poison(declarator.name()));
                    }
                }
                _ => _ = self.declaration(member),
            }
        }
        self.scope = outer;
        self.finish_record(id, members);
        Ok(())
    }

    fn finish_record(&mut self, id: RecordId, members: Vec<Member>) {
        let Name { symbol: name, span } = self.records[id].name;
        let definition = Struct { name, span, kind: StructKind::Plain, qualifiers: Qualifiers::default(), members };
        self.records[id].lowered = Some(self.module.types.add_struct(definition));
        self.records[id].is_being_defined = false;
    }

    #[inline(never)]
    fn add_base(&mut self, id: RecordId, name: &'a syntax::TypeName, members: &mut Vec<Member>) -> Checked {
        let ty = self.resolve_type(name)?.ty;
        let Type::Record(base) = ty else { return self.fail_at(Code::Type, name.span, "only a struct can be a base") };
        self.complete(ty, name.span)?;
        self.scopes[self.scope].imports.push(self.records[base].scope);
        self.records[id].bases += 1;
        self.add_field(id, Field::new(Name { symbol: Symbol::EMPTY, span: name.span }, ty), None, members)
    }

    #[inline(never)]
    fn declare_fields(&mut self, id: RecordId, variables: &'a Variables, members: &mut Vec<Member>) -> Checked {
        let Qualified { ty, modifiers } = self.resolve_type(&variables.ty)?;
        self.check_inner_attributes(&variables.attributes)?;
        self.require_with_type(Type::Record(id), &variables.attributes)?;
        for declarator @ Declarator { annotations, .. } in &variables.declarators {
            let name = declarator.name();
            let ty = self.sized_type(ty, declarator)?;
            if declarator.initializer.is_some() {
                return self.fail_at(Code::Syntax, name.span, "a member cannot have an initialiser");
            }
            let width = annotations.bits.map(|node| self.integer(node, "the width of a bit-field")).transpose()?;
            let field = Field {
                modifiers,
                semantic: annotations.semantic,
                attributes: &variables.attributes,
                ..Field::new(name, ty)
            };
            self.add_field(id, field, width, members)?;
        }
        Ok(())
    }

    fn add_field(
        &mut self,
        id: RecordId,
        mut field: Field<'a>,
        width: Option<i128>,
        members: &mut Vec<Member>,
    ) -> Checked {
        if let Some(width) = width {
            self.place_bits(id, &mut field, width)?;
        }
        if field.bits.is_none_or(|(offset, _)| offset == 0) {
            let ty = if field.bits.is_some() { Type::scalar(field.unit) } else { field.ty };
            let mut member = self.new_member(field.name, ty, field.modifiers);
            member.name = self.reflected_name(&field);
            if let Some(offset) = self.attribute_number(field.attributes, "vk::offset", 0)? {
                member.qualifiers.set(Slot::Offset, offset);
            }
            // The decorations of an input or output belong to its own variable.
            if field.semantic.is_none() {
                self.decorate_inline(&mut member.qualifiers, field.attributes)?;
            }
            members.push(member);
        }
        field.member = members.len() as u32 - 1;
        self.declare(field.name, Entity::Field(id, self.records[id].fields.len() as u32))?;
        let (holds, leaves, record) =
            (self.holds_as_member(field.ty, field.modifiers), self.leaves(field.ty), &mut self.records[id]);
        (record.holds, record.leaves) = (record.holds | holds, record.leaves.saturating_add(leaves));
        record.fields.push(field);
        Ok(())
    }

    /// A bit-field joins the one before if there is room, and both have one type, or for Direct3D one size.
    fn place_bits(&mut self, id: RecordId, field: &mut Field<'a>, width: i128) -> Checked {
        let unit =
            self.as_arithmetic(field.ty).filter(|number| number.shape == Shape::Scalar && !number.base.is_float());
        let unit = unit.map(|number| if number.base == Base::Bool { Base::Uint } else { number.base });
        let Some(unit) = unit.filter(|unit| (1..=i128::from(unit.bytes()) * 8).contains(&width)) else {
            return self.fail_at(
                Code::Type,
                field.name.span,
                "a bit-field needs an integer type, and from one bit to as many as that has",
            );
        };
        if self.options.version < 2021 {
            return self.fail_at(Code::Version, field.name.span, "bit-fields need HLSL 2021");
        }
        let is_alike = |before: &&Field<'_>| {
            before.unit == unit || self.options.is_for_direct3d && before.unit.bytes() == unit.bytes()
        };
        let end = self.records[id]
            .fields
            .last()
            .filter(is_alike)
            .and_then(|before| before.bits.map(|(offset, width)| (offset + width, before.unit)));
        let (offset, unit) = end.filter(|(offset, _)| offset + width as u32 <= unit.bytes() * 8).unwrap_or((0, unit));
        (field.bits, field.unit) = (Some((offset, width as u32)), unit);
        Ok(())
    }

    pub fn holds_as_member(&self, ty: Type, modifiers: Modifiers) -> Holds {
        let is_integer_grid = self
            .innermost(ty)
            .as_number()
            .is_some_and(|number| number.shape.as_grid().is_some() && !number.base.is_float());
        if is_integer_grid && !modifiers.is_row_major() {
            self.holds(ty) | Holds::UNSTORABLE_MATRIX
        } else {
            self.holds(ty)
        }
    }

    pub fn qualifiers(&self, ty: Type, modifiers: Modifiers) -> Qualifiers {
        let mut qualifiers = Qualifiers::default();
        qualifiers.precision = self.precision(ty);
        qualifiers.flags.set(Flags::PRECISE, modifiers.contains(Modifiers::PRECISE));
        qualifiers
    }

    /// The tree's matrices are transposed, so HLSL's column-major is its row-major.
    pub fn new_member(&mut self, name: Name, ty: Type, modifiers: Modifiers) -> Member {
        let mut qualifiers = self.qualifiers(ty, modifiers);
        if let Some(Shape::Matrix(rows, columns)) = self.innermost(ty).as_number().map(|number| number.shape) {
            let lies_apart = if modifiers.is_row_major() { rows > 1 && columns == 1 } else { columns > 1 };
            qualifiers.flags |= if lies_apart { Flags::ROW_MAJOR } else { Flags::COLUMN_MAJOR };
        }
        self.describe_field(&mut qualifiers, ty, modifiers);
        Member { name: name.symbol, span: name.span, ty: self.lowered(ty), qualifiers }
    }

    pub fn field_of(&self, record: Type, index: u32) -> Field<'a> {
        let Type::Record(id) = record else { unreachable!("only a record is asked for a field") };
        self.records[id].fields[index as usize]
    }

    /// The fields that lead from `derived` to its part that is a `base`.
    pub fn path_to_base(&self, derived: RecordId, base: RecordId) -> Option<Vec<u32>> {
        let (mut pending, mut seen) = (vec![(derived, Vec::new())], Vec::new());
        while let Some((id, path)) = pending.pop() {
            if id == base {
                return Some(path);
            }
            for (index, field) in
                (0..).zip(&self.records[id].fields[..self.records[id].bases.min(self.records[id].fields.len())])
            {
                if let Type::Record(next) = field.ty
                    && !seen.contains(&next)
                {
                    seen.push(next);
                    pending.push((next, [&path[..], &[index]].concat()));
                }
            }
        }
        None
    }

    pub fn as_base(&mut self, object: Value, base: RecordId) -> Checked<Value> {
        match object.ty {
            Type::Record(id) if id == base => Ok(object),
            Type::Record(id) if let Some(path) = self.path_to_base(id, base) => {
                path.into_iter().try_fold(object, |part, field| self.select(part, Selector::Field(field)))
            }
            _ => self.fail(
                Code::Member,
                format!("this is a member of `{}`, not of `{}`", self.spell(Type::Record(base)), self.spell(object.ty)),
            ),
        }
    }

    /// A struct from one value for each field.
    pub fn record_from(&mut self, id: RecordId, values: &[Value]) -> Checked<Value> {
        let mut members = Values::new();
        for (index, &value) in values.iter().enumerate() {
            let field = self.records[id].fields[index];
            let Some((offset, width)) = field.bits else {
                members.push(value);
                continue;
            };
            let value = self.cast(value, Type::scalar(field.unit))?;
            let value = self.with_constant(BinaryOp::And, value, (1 << width) - 1);
            let value = self.with_constant(BinaryOp::ShiftLeft, value, offset.into());
            let earlier = if offset > 0 { members.pop() } else { None };
            members.push(earlier.map_or(value, |earlier| self.arithmetic(BinaryOp::Or, earlier, value, value.ty)));
        }
        Ok(self.construct(Constructor::Aggregate, &members, Type::Record(id)))
    }
}
