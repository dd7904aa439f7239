//! Variables and type aliases, wherever they are declared.

use chiaro_base::Symbol;
use chiaro_hir::{ConstantKind, ExpressionKind, StatementKind, Storage};
use chiaro_spirv::StorageClass;

use crate::attribute::is_selective;
use crate::checker::Checker;
use crate::object::Kind;
use crate::place::{Access, Value};
use crate::scope::Entity;
use crate::syntax::{Attribute, Declarator, Modifiers, Name, NodeId, Variables};
use crate::type_name::Qualified;
use crate::types::{Holds, Shape, Type};
use crate::{Checked, Code};

/// One declared variable.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub name: Name,
    pub ty: Type,
    pub modifiers: Modifiers,
    pub attributes: &'a [Attribute],
    pub declarator: &'a Declarator,
}

impl<'a> Checker<'a> {
    pub fn declare_variables(&mut self, variables: &'a Variables) -> Checked {
        self.span = variables.ty.span;
        if let Some(declared) = self.declare_subobjects(variables) {
            return declared;
        }
        let base = self
            .resolve_type(&variables.ty)
            .and_then(|base| self.check_attributes(&variables.attributes).map(|()| base));
        for declarator in &variables.declarators {
            if base.and_then(|base| self.declare_variable(base, &variables.attributes, declarator)).is_err() {
                self.poison(declarator.name());
            }
        }
        Ok(())
    }

    /// The complete type of a member or parameter.
    pub fn sized_type(&mut self, base: Type, declarator: &Declarator) -> Checked<Type> {
        self.span = declarator.name().span;
        let ty = self.with_dimensions(base, &declarator.dimensions)?;
        self.complete(ty, declarator.name().span)?;
        if self.as_array(ty).is_some_and(|array| array.length.is_none()) && self.holds(ty) != Holds::RESOURCES {
            return self.fail_at(Code::Type, declarator.name().span, "this array needs a length");
        }
        Ok(ty)
    }

    #[inline(never)]
    fn declare_variable(
        &mut self,
        base: Qualified,
        attributes: &'a [Attribute],
        declarator: &'a Declarator,
    ) -> Checked {
        let (name, modifiers) = (declarator.name(), base.modifiers);
        self.span = name.span;
        let ty = self.with_dimensions(base.ty, &declarator.dimensions)?;
        if modifiers.contains(Modifiers::TYPEDEF) {
            let kept = Modifiers::CONST
                | Modifiers::ROW_MAJOR
                | Modifiers::COLUMN_MAJOR
                | Modifiers::SIGNED_NORMAL
                | Modifiers::UNSIGNED_NORMAL
                | Modifiers::COHERENT
                | Modifiers::PRECISE;
            let mut kept = modifiers & kept;
            if modifiers.contains(Modifiers::ORDER_BY_PRAGMA) {
                kept |= if modifiers.is_row_major() { Modifiers::ROW_MAJOR } else { Modifiers::COLUMN_MAJOR };
            }
            self.require_with_type(ty, attributes)?;
            return self.declare(name, Entity::Type(Qualified { ty, modifiers: kept }));
        }
        if !modifiers.contains(Modifiers::AUTO) {
            self.complete(ty, name.span)?;
        }
        self.require_attributes(attributes)?;
        self.span = name.span;
        let declared = Declared { name, ty, modifiers, attributes, declarator };
        let is_local = self.body.function.is_some() && self.scopes[self.scope].record.is_none();
        let is_bound = !is_local
            && !modifiers.intersects(Modifiers::STATIC | Modifiers::GROUP_SHARED)
            && !declarator.path.is_qualified();
        if let Some(attribute) =
            attributes.iter().find(|attribute| !is_bound && is_selective(self.text(attribute.name.symbol)))
        {
            let message =
                format!("`{}` applies only to what the host program supplies", self.text(attribute.name.symbol));
            return self.fail_at(Code::Attribute, attribute.name.span, message);
        }
        let value = match () {
            () if modifiers.contains(Modifiers::AUTO)
                && (is_bound || ty != Type::Void || declarator.initializer.is_none()) =>
            {
                return self.fail(
                    Code::Type,
                    "`auto` needs an initialiser, and a local or `static` variable that is no array",
                );
            }
            () if declarator.path.is_qualified() => return self.define_static_member(declared),
            () if let Some(value) = self.inline_variable(declared, is_bound)? => value,
            () if ty == Type::String => self.string_variable(declarator)?,
            () if is_local && modifiers.contains(Modifiers::GROUP_SHARED) => {
                return self.fail(Code::Type, "a local variable cannot be `groupshared`");
            }
            () if is_local && modifiers.contains(Modifiers::STATIC) => self.static_local(declared)?,
            () if is_local => return self.local(declared),
            () if !is_bound => self.private_global(declared)?,
            () if let Some(id) = self.attribute_number(attributes, "vk::constant_id", 0)? => {
                self.specialization_constant(declared, id)?
            }
            () => self.bound_global(declared)?,
        };
        self.declare(name, Entity::Value(value))
    }

    fn string_variable(&mut self, declarator: &Declarator) -> Checked<Value> {
        match declarator.initializer {
            Some(node) => self.initializer(node, Type::String),
            None => self.fail(Code::Type, "a string needs an initialiser"),
        }
    }

    /// The initialiser, and the type, which it may complete.
    fn first_value(&mut self, declared: Declared<'a>) -> Checked<(Option<Value>, Type)> {
        let is_deduced = declared.modifiers.contains(Modifiers::AUTO);
        let value = declared
            .declarator
            .initializer
            .map(|node| if is_deduced { self.deduced(node) } else { self.initializer(node, declared.ty) })
            .transpose()?;
        let ty = value.map_or(declared.ty, |value| value.ty);
        self.span = declared.name.span;
        if matches!(ty, Type::Array(id) if self.arrays[id].length.is_none()) {
            return self.fail(Code::Type, "this array needs a length or an initialiser");
        }
        Ok((value, ty))
    }

    /// The initialiser of an `auto` variable.
    fn deduced(&mut self, node: NodeId) -> Checked<Value> {
        let value = self.expression(node)?;
        let ty = self.deduced_type(value);
        self.complete(ty, self.span_of(value))?;
        self.convert(value, ty)
    }

    /// If the variable is `const` and `value` is known, makes it a name for that.
    fn named_constant(
        &mut self,
        declared: Declared<'a>,
        name: Symbol,
        value: Option<Value>,
    ) -> Option<(chiaro_hir::VariableId, Value)> {
        let value = value.filter(|_| declared.modifiers.contains(Modifiers::CONST))?;
        let constant = self.constant_of(value)?;
        let id = self.new_variable(
            name,
            declared.name.span,
            self.module.constants[constant].ty,
            Storage::Constant,
            Default::default(),
        );
        self.module.variables[id].value = Some(constant);
        Some((id, Value { access: Access::Const, ..value }))
    }

    fn storage(
        &mut self,
        declared: Declared<'a>,
        name: Symbol,
        ty: Type,
        storage: Storage,
    ) -> (chiaro_hir::VariableId, Value) {
        let (lowered, mut qualifiers) = (self.lowered(ty), self.qualifiers(ty, declared.modifiers));
        // A decoration that is wrong is reported, and the variable is declared without it.
        _ = self.decorate_inline(&mut qualifiers, declared.attributes);
        let id = self.new_variable(name, declared.name.span, lowered, storage, qualifiers);
        (
            id,
            self.variable(
                id,
                ty,
                if declared.modifiers.contains(Modifiers::CONST) { Access::Const } else { Access::Writable },
            ),
        )
    }

    fn local(&mut self, declared: Declared<'a>) -> Checked {
        let name = declared.name.symbol;
        // A name is in scope in its own initialiser, unless that has a say in what it names.
        let is_plain = declared.ty.as_number().is_some() && !declared.modifiers.contains(Modifiers::CONST);
        let early = is_plain.then(|| self.storage(declared, name, declared.ty, Storage::Local));
        early.map(|(_, value)| self.declare(declared.name, Entity::Value(value))).transpose()?;
        let (first, ty) = self.first_value(declared)?;
        if let Some(query) = first.filter(|_| self.as_object(ty).is_some_and(|object| object.kind == Kind::RayQuery)) {
            // A copy of a ray query is the same query.
            let is_variable = matches!(self.module[query.expression].kind, ExpressionKind::Variable(_));
            return if is_variable {
                self.declare(declared.name, Entity::Value(query))
            } else {
                self.unsupported("this copy of a ray query")
            };
        }
        let made = early.or_else(|| self.named_constant(declared, name, first));
        let (variable, value) = made.unwrap_or_else(|| self.storage(declared, name, ty, Storage::Local));
        let initializer =
            first.filter(|_| self.module[variable].storage == Storage::Local).map(|first| first.expression);
        let span = first.map_or(self.span, |first| self.span.to(self.span_of(first)));
        let statement = self.new_statement(StatementKind::Declare { variable, initializer }, span);
        self.body.statements.push(statement);
        if is_plain { Ok(()) } else { self.declare(declared.name, Entity::Value(value)) }
    }

    /// A `static` or `groupshared` global, and its initialiser if that is still to run.
    fn static_storage(&mut self, declared: Declared<'a>, first: Option<Value>, ty: Type) -> (Value, Option<Value>) {
        let name = declared.name.symbol;
        if let Some((id, value)) = self.named_constant(declared, name, first) {
            self.module.globals.push(id);
            return (value, None);
        }
        if declared.modifiers.contains(Modifiers::GROUP_SHARED) {
            if let Some(first) = first {
                self.warn(
                    Code::Ignored,
                    self.span_of(first),
                    "the initialiser of a `groupshared` variable is ignored".into(),
                );
            }
            return (self.storage(declared, name, ty, Storage::Global(StorageClass::Workgroup)).1, None);
        }
        let (id, value) = self.storage(declared, name, ty, Storage::Global(StorageClass::Private));
        let is_data = !self.holds(ty).intersects(Holds::RESOURCES | Holds::STATE);
        let first = first.or_else(|| is_data.then(|| self.zero(ty)));
        self.module.variables[id].value = first.and_then(|first| self.constant_of(first));
        (value, first.filter(|_| self.module[id].value.is_none()))
    }

    fn private_global(&mut self, declared: Declared<'a>) -> Checked<Value> {
        let (first, ty) = self.first_value(declared)?;
        let (value, pending) = self.static_storage(declared, first, ty);
        self.initialize_at_start(value, pending);
        if let ExpressionKind::Variable(variable) = self.module[value.expression].kind
            && first.is_none()
            && !declared.modifiers.contains(Modifiers::GROUP_SHARED)
            && self.scopes[self.scope].record.is_some()
        {
            self.undefined_members.insert(variable);
        }
        Ok(value)
    }

    /// As in C++, a static member without an initialiser is only declared in its struct.
    pub fn report_undefined_members(&mut self) {
        if self.undefined_members.is_empty() {
            return;
        }
        for (variable, span) in self.module.first_mentions() {
            if self.undefined_members.contains(&variable) {
                let chiaro_hir::Variable { name, span: declared, .. } = self.module[variable];
                let message = format!("the static member `{}` is used, but never defined", self.text(name));
                self.report(Code::Undeclared, declared, message, (span, "it is used here"));
            }
        }
    }

    fn initialize_at_start(&mut self, global: Value, first: Option<Value>) {
        if let (ExpressionKind::Variable(variable), Some(first)) = (self.module[global.expression].kind, first) {
            let statement =
                self.new_statement(StatementKind::Declare { variable, initializer: Some(first.expression) }, self.span);
            self.module.initializers.push(statement);
        }
    }

    /// `int S::member = 1;`.
    fn define_static_member(&mut self, declared: Declared<'a>) -> Checked {
        let outer = self.resolve_qualifiers(&declared.declarator.path)?.unwrap_or(Entity::Poisoned);
        let scope = self.scope_of(outer, declared.name.span)?;
        let Some(Entity::Value(member)) = self.declared_in(scope, declared.name.symbol) else {
            return self
                .fail(Code::Undeclared, format!("`{}` is not a static member", self.text(declared.name.symbol)));
        };
        if let ExpressionKind::Variable(variable) = self.module[member.expression].kind {
            self.undefined_members.remove(&variable);
        }
        let Some(node) = declared.declarator.initializer else { return Ok(()) };
        let inner = self.member_scope(scope);
        let first = self.within(inner, |this| this.initializer(node, member.ty))?;
        match (self.module[member.expression].kind, self.constant_of(first)) {
            (ExpressionKind::Variable(variable), Some(constant)) => {
                self.module.variables[variable].value = Some(constant);
                if member.access == Access::Const {
                    self.within(scope, |this| {
                        this.redeclare(declared.name, Entity::Value(Value { access: Access::Const, ..first }))
                    });
                }
            }
            (ExpressionKind::Variable(_), None) => self.initialize_at_start(member, Some(first)),
            _ => return Err(self.redefinition(declared.name, self.span_of(member))),
        }
        Ok(())
    }

    /// Its initialiser runs when control first reaches it.
    fn static_local(&mut self, declared: Declared<'a>) -> Checked<Value> {
        let (first, ty) = self.first_value(declared)?;
        let key = (self.body.source, declared.name.span);
        let (value, flag) = self.static_locals.get(&key).copied().unwrap_or_else(|| {
            let (value, pending) = self.static_storage(declared, first, ty);
            let flag = pending.map(|_| {
                let name = Name { symbol: Symbol::EMPTY, ..declared.name };
                let unset = self.integer_constant(crate::types::Base::Bool, 1);
                self.static_storage(
                    Declared { name, modifiers: Modifiers::STATIC, ..declared },
                    Some(unset),
                    Type::BOOL,
                )
                .0
            });
            *self.static_locals.entry(key).or_insert((value, flag))
        });
        if let (Some(is_unset), Some(first)) = (flag, first) {
            let done = self.zero(Type::BOOL);
            let stores = [self.put(value, first).expression, self.put(is_unset, done).expression]
                .map(|store| self.evaluation(store));
            let stores = self.new_block(stores, self.span);
            let statement = self.guarded(is_unset, stores);
            self.body.statements.push(statement);
        }
        Ok(value)
    }

    fn specialization_constant(&mut self, declared: Declared<'a>, id: u32) -> Checked<Value> {
        let (first, ty) = self.first_value(declared)?;
        let is_scalar = self.as_arithmetic(ty).is_some_and(|number| number.shape == Shape::Scalar);
        let kind = first
            .filter(|_| is_scalar)
            .and_then(|first| self.constant_of(first))
            .map(|constant| self.module.constants[constant].kind);
        let Some(ConstantKind::Scalar(default)) = kind else {
            return self
                .fail(Code::NotConstant, "a specialization constant must be a scalar with a constant initialiser");
        };
        let lowered = self.lowered(ty);
        let constant =
            self.module.constants.intern(lowered, ConstantKind::Specializable { id: Some(id), default }, &[]);
        let value = self.constant(constant, ty);
        Ok(self.static_storage(Declared { modifiers: Modifiers::CONST, ..declared }, Some(value), ty).0)
    }
}
