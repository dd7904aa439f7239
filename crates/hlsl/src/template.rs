//! Templates of structs, aliases and functions: deduction, specialisation and instantiation.
//!
//! An instance is the template's syntax, checked in a scope where its parameters are names for the arguments.

use std::rc::Rc;

use chiaro_base::{Span, define_id, limits};
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::function::{Function, FunctionId, Genericity, Signature};
use crate::place::Value;
use crate::record::RecordId;
use crate::scope::{Entity, OverloadsId, ScopeId};
use crate::syntax::{
    self, Declaration, Dimensions, Modifiers, Name, NodeId, NodeKind, Path, TemplateArgument, TemplateParameter,
    TypeBase, TypeName, Variables,
};
use crate::type_name::{BuiltInTemplate, Qualified};
use crate::types::{Base, Number, Shape, Type};
use crate::{Checked, Code};

define_id! { pub struct TemplateId; }

/// Instances in one compile. Nesting alone would allow 2 to the power of its limit.
const INSTANTIATIONS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// With whether it is marked `row_major`.
    Type(Type, bool),
    Value(i128),
}

type Parameters<'a> = &'a [TemplateParameter];

/// The template of a struct, an alias or a constant.
pub struct Template<'a> {
    parameters: Parameters<'a>,
    /// Of the first declaration, which has the default arguments.
    first_parameters: Parameters<'a>,
    scope: ScopeId,
    syntax: &'a Variables,
    specializations: Vec<(Parameters<'a>, &'a syntax::Record)>,
    /// Members that are defined outside the struct.
    definitions: Vec<(Parameters<'a>, &'a Declaration)>,
    instances: FxHashMap<Vec<Argument>, Entity>,
    records: Vec<RecordId>,
}

/// The arguments that have been found for a list of parameters.
struct Deduction<'a> {
    parameters: Parameters<'a>,
    found: Vec<Option<Argument>>,
    /// How many were given explicitly. Those are not deduced.
    given: usize,
    has_conflict: bool,
}

impl<'a> Deduction<'a> {
    fn new(parameters: Parameters<'a>, given: &[Argument]) -> Self {
        let found = (0..parameters.len()).map(|index| given.get(index).copied()).collect();
        Self { parameters, found, given: given.len(), has_conflict: given.len() > parameters.len() }
    }

    /// False if `path` names no parameter.
    fn note(&mut self, path: &Path, argument: Argument) -> bool {
        let index = self.parameters.iter().position(|parameter| Some(parameter.name.symbol) == path.as_word());
        if let Some(index) = index.filter(|&index| index >= self.given) {
            self.has_conflict |= *self.found[index].get_or_insert(argument) != argument;
        }
        index.is_some()
    }
}

fn declared_path(declaration: &Declaration) -> Option<&Path> {
    match declaration {
        Declaration::Function(function) => Some(&function.declarator.path),
        Declaration::Variables(variables) => variables.declarators.first().map(|declarator| &declarator.path),
        Declaration::Template(_, inner) => declared_path(inner),
        _ => None,
    }
}

fn record_of(variables: &Variables) -> Option<&syntax::Record> {
    if let (TypeBase::Record(record), []) = (&variables.ty.base, &variables.declarators[..]) {
        Some(record)
    } else {
        None
    }
}

impl<'a> Checker<'a> {
    #[inline(never)]
    pub fn declare_template(&mut self, parameters: Parameters<'a>, inner: &'a Declaration) -> Checked {
        let owner =
            declared_path(inner).and_then(|path| path.qualifiers.last()).filter(|owner| owner.arguments.is_some());
        match (inner, owner) {
            (_, Some(_)) if parameters.is_empty() => self.declaration(inner),
            (_, Some(owner)) if self.instantiation_depth == 0 => {
                let Some(Entity::Template(id)) = self.find(owner.name.symbol) else {
                    return self.fail_at(Code::Template, owner.name.span, "this is not a template of this scope");
                };
                self.templates[id].definitions.push((parameters, inner));
                let mut defined = self.templates[id].records.clone();
                defined.retain(|&record| self.records[record].lowered.is_some());
                defined.into_iter().try_for_each(|record| self.define_outside(record, parameters, inner))
            }
            (Declaration::Function(function), _) => self.declare_function(function, Genericity::Parameters(parameters)),
            (Declaration::Variables(syntax), _) => self.declare_type_template(parameters, syntax),
            _ => self.fail(Code::Template, "only structs, aliases, constants and functions can be templates"),
        }
    }

    fn declare_type_template(&mut self, parameters: Parameters<'a>, syntax: &'a Variables) -> Checked {
        let record = record_of(syntax);
        let Some(name) = record.map(|record| record.name.name).or(syntax.declarators.first().map(|first| first.name()))
        else {
            return self.fail_at(Code::Template, syntax.ty.span, "this template declares nothing");
        };
        match (self.declared_in(self.scope, name.symbol), record) {
            (Some(Entity::Template(id)), Some(record)) if record.name.arguments.is_some() => {
                self.templates[id].specializations.push((parameters, record))
            }
            (_, Some(record)) if record.name.arguments.is_some() => {
                return self.fail_at(Code::Template, name.span, "there is no template to specialise");
            }
            (Some(Entity::Template(_)), Some(syntax::Record { members: None, .. })) => {}
            (Some(Entity::Template(id)), Some(_))
                if record_of(self.templates[id].syntax).is_some_and(|old| old.members.is_none()) =>
            {
                (self.templates[id].parameters, self.templates[id].syntax) = (parameters, syntax);
            }
            _ => {
                let (specializations, definitions, instances, records) = Default::default();
                let template = Template {
                    parameters,
                    first_parameters: parameters,
                    scope: self.scope,
                    syntax,
                    specializations,
                    definitions,
                    instances,
                    records,
                };
                let id = self.templates.push(template);
                self.declare(name, Entity::Template(id))?;
            }
        }
        Ok(())
    }

    pub fn template_arguments(&mut self, written: &'a [TemplateArgument]) -> Checked<Vec<Argument>> {
        written.iter().map(|argument| self.template_argument(argument)).collect()
    }

    fn template_argument(&mut self, written: &'a TemplateArgument) -> Checked<Argument> {
        let value = match written {
            TemplateArgument::Value(node) => self.expression(*node)?,
            TemplateArgument::Type(name) => match self.value_named_by(name)? {
                Some(value) => value,
                None => {
                    let Qualified { ty, modifiers } = self.resolve_type(name)?;
                    let is_matrix =
                        self.innermost(ty).as_number().is_some_and(|number| matches!(number.shape, Shape::Matrix(..)));
                    return Ok(Argument::Type(ty, is_matrix && modifiers.is_row_major()));
                }
            },
        };
        self.known(value, "a template argument").map(Argument::Value)
    }

    /// What `entity` is with template arguments after it. A function's are left to its call.
    #[inline(never)]
    pub fn apply_arguments(&mut self, entity: Entity, written: &'a [TemplateArgument], name: Name) -> Checked<Entity> {
        let template = match entity {
            Entity::BuiltInTemplate(template) => {
                let arguments = self.template_arguments(written)?;
                self.span = name.span;
                return Ok(Entity::Type(self.instantiate_built_in(template, &arguments)?.into()));
            }
            Entity::Template(template) => template,
            // Inside a template, its name alone means the instance.
            Entity::Type(Qualified { ty: Type::Record(id), .. })
                if !written.is_empty()
                    && let Some((template, _)) = self.records[id].origin =>
            {
                template
            }
            Entity::Functions(_) | Entity::Intrinsic(_) => return Ok(entity),
            _ if written.is_empty() => return Ok(entity),
            _ => {
                return self.fail_at(
                    Code::Template,
                    name.span,
                    format!("`{}` is not a template", self.text(name.symbol)),
                );
            }
        };
        let given = self.template_arguments(written)?;
        self.span = name.span;
        let Template { scope, parameters, first_parameters, syntax, .. } = self.templates[template];
        let (_, arguments) = self.bind(scope, Deduction::new(first_parameters, &given))?;
        if let Some(&known) = self.templates[template].instances.get(&arguments) {
            return Ok(known);
        }
        let instance = if record_of(syntax).is_some() {
            let spelling = format!("{}<{}>", self.text(name.symbol), self.spell_template_arguments(&arguments));
            let name = Name { symbol: self.symbol(&spelling), ..name };
            let record = self.new_record(name, scope);
            self.records[record].origin = Some((template, arguments.clone()));
            self.templates[template].records.push(record);
            Entity::Type(Type::Record(record).into())
        } else {
            let (bound, _) = self.bind(scope, Deduction::new(parameters, &arguments))?;
            self.instantiate(bound, |this| this.declare_variables(syntax))?;
            self.declared_in(bound, name.symbol)
                .filter(|entity| !matches!(entity, Entity::Poisoned))
                .ok_or(crate::Failed)?
        };
        self.templates[template].instances.insert(arguments, instance);
        Ok(instance)
    }

    fn spell_template_arguments(&self, arguments: &[Argument]) -> String {
        const LONGEST: usize = 200;
        let spell = |argument: &Argument| match *argument {
            Argument::Type(ty, _) => self.spell(ty),
            Argument::Value(value) => value.to_string(),
        };
        let text = arguments.iter().map(spell).collect::<Vec<_>>().join(", ");
        if text.len() > LONGEST { "...".into() } else { text }
    }

    /// Runs `check` in `scope`, one instantiation deeper.
    fn instantiate<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.instantiations += 1;
        if self.instantiation_depth >= limits::TYPE_DEPTH || self.instantiations > INSTANTIATIONS {
            return Err(self.too_many_instantiations());
        }
        self.instantiation_depth += 1;
        let checked = self.within(scope, check);
        self.instantiation_depth -= 1;
        checked
    }

    #[cold]
    fn too_many_instantiations(&mut self) -> crate::Failed {
        let message = match self.instantiations > INSTANTIATIONS {
            true => format!("templates are instantiated more often than the limit of {INSTANTIATIONS}"),
            false => format!("template instantiations are nested deeper than the limit of {}", limits::TYPE_DEPTH),
        };
        if self.session.diagnostics.failure().is_none() {
            self.session.error(Code::Limit, self.span, message).emit();
        }
        self.instantiations = INSTANTIATIONS;
        crate::Failed
    }

    /// A scope in which the parameters name their arguments, and those arguments, with defaults filled in.
    #[inline(never)]
    fn bind(&mut self, parent: ScopeId, deduction: Deduction<'a>) -> Checked<(ScopeId, Vec<Argument>)> {
        if deduction.has_conflict {
            return self.fail(Code::Template, "the template is given too many arguments");
        }
        let (scope, span) = (self.named_scope(parent, chiaro_base::Symbol::EMPTY), self.span);
        let bind_one = |this: &mut Self, parameter: &'a TemplateParameter, found: Option<Argument>| {
            let argument = match (found, &parameter.default) {
                (Some(argument), _) => argument,
                (None, Some(default)) => this.template_argument(default)?,
                (None, None) => {
                    return this.fail_at(
                        Code::Template,
                        span,
                        format!("there is no argument for `{}`", this.text(parameter.name.symbol)),
                    );
                }
            };
            let entity = match (argument, &parameter.ty) {
                (Argument::Type(ty, is_row_major), None) => Entity::Type(Qualified {
                    ty,
                    modifiers: if is_row_major { Modifiers::ROW_MAJOR } else { Modifiers::empty() },
                }),
                (Argument::Value(value), Some(ty)) => {
                    let (ty, value) = (this.resolve_type(ty)?.ty, this.integer_constant(Base::LiteralInt, value));
                    Entity::Value(this.cast(value, ty)?)
                }
                _ => {
                    return this.fail_at(
                        Code::Template,
                        span,
                        format!("the argument for `{}` is of the wrong kind", this.text(parameter.name.symbol)),
                    );
                }
            };
            this.declare(parameter.name, entity).map(|()| argument)
        };
        let pairs = deduction.parameters.iter().zip(deduction.found);
        let arguments = self.within(scope, |this| {
            pairs.map(|(parameter, found)| bind_one(this, parameter, found)).collect::<Checked<_>>()
        });
        self.span = span;
        Ok((scope, arguments?))
    }

    fn quietly<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let (was_quiet, span) = (std::mem::replace(&mut self.is_quiet, true), self.span);
        let checked = check(self);
        (self.is_quiet, self.span) = (was_quiet, span);
        checked.ok()
    }

    /// The scope of `parameters` and their arguments, if they can be chosen so that `pattern` gives `arguments`.
    fn match_pattern(
        &mut self,
        scope: ScopeId,
        parameters: Parameters<'a>,
        pattern: &'a [TemplateArgument],
        arguments: &[Argument],
    ) -> Option<(ScopeId, Vec<Argument>)> {
        let mut deduction = Deduction::new(parameters, &[]);
        self.within(scope, |this| this.deduce_all(pattern, arguments, &mut deduction));
        self.quietly(|this| {
            let (bound, found) = this.bind(scope, deduction)?;
            let given = this.within(bound, |this| this.template_arguments(pattern))?;
            if arguments.starts_with(&given) { Ok((bound, found)) } else { Err(crate::Failed) }
        })
    }

    /// Defines an instance of a template if that is still to do. False if the struct has no definition.
    #[inline(never)]
    pub fn complete_record(&mut self, id: RecordId, span: Span) -> Checked<bool> {
        let record = &self.records[id];
        let (None, false, Some((template, arguments))) =
            (record.lowered, record.is_being_defined, record.origin.clone())
        else {
            return Ok(record.lowered.is_some());
        };
        self.span = span;
        let Some((bound, syntax)) = self.choose_definition(template, &arguments)? else { return Ok(false) };
        let (scope, was_quiet) = (self.records[id].scope, std::mem::take(&mut self.is_quiet));
        self.scopes[scope].parent = Some(bound);
        self.records[id].name.span = syntax.name.name.span;
        self.within(bound, |this| this.redeclare(syntax.name.name, Entity::Type(Type::Record(id).into())));
        let defined = self.instantiate(scope, |this| this.define_record(id, syntax));
        (self.is_quiet, self.span) = (was_quiet, span);
        defined?;
        for (parameters, definition) in self.templates[template].definitions.clone() {
            self.define_outside(id, parameters, definition)?;
        }
        Ok(true)
    }

    /// Of the specialisations that match, the most special; or else the template itself.
    #[inline(never)]
    fn choose_definition(
        &mut self,
        id: TemplateId,
        arguments: &[Argument],
    ) -> Checked<Option<(ScopeId, &'a syntax::Record)>> {
        let Template { scope, parameters, syntax, ref specializations, .. } = self.templates[id];
        let mut specializations = specializations.clone();
        specializations.retain(|(_, record)| record.members.is_some());
        let matching = specializations.into_iter().filter_map(|(parameters, record)| {
            let pattern = record.name.arguments.as_deref().unwrap_or_default();
            let (bound, found) = self.match_pattern(scope, parameters, pattern, arguments)?;
            Some((self.weight(&found), bound, record))
        });
        if let Some((_, bound, record)) = matching.min_by_key(|candidate| candidate.0) {
            return Ok(Some((bound, record)));
        }
        let (bound, _) = self.bind(scope, Deduction::new(parameters, arguments))?;
        Ok(record_of(syntax).filter(|record| record.members.is_some()).map(|record| (bound, record)))
    }

    fn define_outside(&mut self, record: RecordId, parameters: Parameters<'a>, definition: &'a Declaration) -> Checked {
        let pattern = declared_path(definition).and_then(|path| path.qualifiers.last()?.arguments.as_deref());
        let Some(((template, arguments), pattern)) = self.records[record].origin.clone().zip(pattern) else {
            return Ok(());
        };
        let bound = self.match_pattern(self.templates[template].scope, parameters, pattern, &arguments);
        let body = std::mem::take(&mut self.body);
        let defined = bound.map_or(Ok(()), |(bound, _)| self.instantiate(bound, |this| this.declaration(definition)));
        self.body = body;
        defined
    }

    /// The type that an argument gives a template's parameter.
    pub fn deduced_type(&self, argument: Value) -> Type {
        match argument.ty {
            Type::Number(number) => number.with(self.concrete_base(argument, number.base)),
            Type::Bindings(array) => Type::Array(array),
            ty => ty,
        }
    }

    /// The instance of a function template for arguments of `types`, if there can be one.
    pub fn deduce_function(
        &mut self,
        id: FunctionId,
        given: &[Argument],
        types: &[Type],
    ) -> Checked<Option<FunctionId>> {
        let Function { syntax, scope, template, .. } = self.functions[id];
        let mut deduction = Deduction::new(template, given);
        for (parameter, &ty) in syntax.parameters.iter().zip(types) {
            self.within(scope, |this| {
                this.deduce_array(
                    &parameter.ty,
                    &parameter.declarator.dimensions,
                    Argument::Type(ty, false),
                    &mut deduction,
                )
            });
        }
        let Some((bound, arguments)) = self.quietly(|this| this.bind(scope, deduction)) else { return Ok(None) };
        if let Some(known) = self.functions[id].specializations.iter().find(|known| known.0 == arguments) {
            return Ok(Some(known.1));
        }
        let Some(signature) = self.instantiate(bound, |this| Ok(this.quietly(|this| this.signature(syntax))))? else {
            return Ok(None);
        };
        let (signature, depth) = (Some(Rc::new(signature)), self.instantiation_depth + 1);
        let Function { name, owner, .. } = self.functions[id];
        let (specializations, instances) = Default::default();
        let instance = self.functions.push(Function {
            syntax,
            scope: bound,
            name,
            owner,
            signature,
            template: &[],
            specializations,
            depth,
            instances,
        });
        self.functions[id].specializations.push((arguments, instance));
        Ok(Some(instance))
    }

    /// Gives the instances of a function template the definition that it has just got.
    pub fn adopt_definition(&mut self, id: FunctionId) {
        let Function { syntax, scope, template, .. } = self.functions[id];
        for (arguments, instance) in self.functions[id].specializations.clone() {
            if self.functions[instance].depth > 0
                && let Ok((bound, _)) = self.bind(scope, Deduction::new(template, &arguments))
            {
                (self.functions[instance].syntax, self.functions[instance].scope) = (syntax, bound);
            }
        }
    }

    /// The instance that `template <>` declares.
    pub fn specialized_function(
        &mut self,
        overloads: OverloadsId,
        path: &'a Path,
        signature: &Signature,
    ) -> Checked<FunctionId> {
        let given = self.template_arguments(path.last.arguments.as_deref().unwrap_or_default())?;
        let types: Vec<_> = signature.parameters.iter().map(|parameter| parameter.ty).collect();
        for candidate in self.overloads[overloads].clone() {
            if self.functions[candidate].signature.is_none()
                && let Some(instance) = self.deduce_function(candidate, &given, &types)?
                && self.signature_of(instance).parameters.iter().map(|parameter| parameter.ty).eq(types.iter().copied())
            {
                return Ok(instance);
            }
        }
        self.fail_at(Code::Template, path.last.name.span, "no template matches this specialisation")
    }

    /// The number of names and values that `arguments` are made of. Of two patterns that match the same, the more
    /// special leaves less to its parameters.
    fn weight(&self, arguments: &[Argument]) -> usize {
        const MOST: usize = 1024;
        let (mut pending, mut weight) = (arguments.to_vec(), 0);
        while let Some(argument) = pending.pop().filter(|_| weight < MOST) {
            weight += 1;
            let Argument::Type(ty, _) = argument else { continue };
            let part = |ty| Argument::Type(ty, false);
            match ty {
                Type::Number(Number { shape: Shape::Vector(_), .. }) => weight += 2,
                Type::Number(Number { shape: Shape::Matrix(..), .. }) => weight += 3,
                Type::Array(id) => pending.extend([part(self.arrays[id].element), Argument::Value(0)]),
                Type::Object(id) => pending.extend([part(self.objects[id].element), Argument::Value(0)]),
                Type::Record(id) => pending.extend(self.records[id].origin.iter().flat_map(|origin| &origin.1)),
                _ => {}
            }
        }
        weight
    }

    /// How many parameters of a function template take any type at all, and how much `instance` has left to deduce.
    pub fn generality(&self, id: FunctionId, instance: FunctionId) -> (usize, usize) {
        let Function { syntax, template, ref specializations, .. } = self.functions[id];
        let deduced = specializations.iter().find(|known| known.1 == instance);
        let is_bare = |parameter: &&syntax::Parameter| {
            let names_parameter = |path: &Path| template.iter().any(|own| Some(own.name.symbol) == path.as_word());
            matches!(&parameter.ty.base, TypeBase::Path(path) if names_parameter(path))
                && parameter.declarator.dimensions.is_empty()
        };
        (syntax.parameters.iter().filter(is_bare).count(), deduced.map_or(0, |known| self.weight(&known.0)))
    }

    fn deduce_all(&mut self, pattern: &'a [TemplateArgument], arguments: &[Argument], deduction: &mut Deduction<'a>) {
        for (written, &argument) in pattern.iter().zip(arguments) {
            match written {
                TemplateArgument::Type(name) => self.deduce_array(name, &name.dimensions, argument, deduction),
                &TemplateArgument::Value(node) => self.deduce_value(node, argument, deduction),
            }
        }
    }

    fn deduce_value(&self, node: NodeId, argument: Argument, deduction: &mut Deduction<'a>) {
        if let NodeKind::Path(path) = &self.tree.nodes[node].kind {
            deduction.note(path, argument);
        }
    }

    fn deduce_array(
        &mut self,
        name: &'a TypeName,
        dimensions: &Dimensions,
        mut argument: Argument,
        deduction: &mut Deduction<'a>,
    ) {
        for dimension in dimensions {
            let Argument::Type(Type::Array(id), order) = argument else { return };
            if let (Some(node), Some(length)) = (*dimension, self.arrays[id].length) {
                self.deduce_value(node, Argument::Value(length.into()), deduction);
            }
            argument = Argument::Type(self.arrays[id].element, order);
        }
        let TypeBase::Path(path) = &name.base else { return };
        if let (false, Some(pattern), Argument::Type(ty, _)) =
            (deduction.note(path, argument), &path.last.arguments, argument)
        {
            let arguments = self.arguments_of(ty, path);
            self.deduce_all(pattern, &arguments, deduction);
        }
    }

    /// The arguments with which the template `path` would give `ty`.
    fn arguments_of(&mut self, ty: Type, path: &Path) -> Vec<Argument> {
        let (template, size) = (self.find(path.last.name.symbol), |size: u8| Argument::Value(size.into()));
        match (ty, template) {
            (Type::Number(Number { base, shape }), Some(Entity::BuiltInTemplate(template))) => {
                let component = Argument::Type(Type::scalar(base), false);
                match (template, shape) {
                    (BuiltInTemplate::Vector, Shape::Vector(count)) => vec![component, size(count)],
                    (BuiltInTemplate::Matrix, Shape::Matrix(rows, columns)) => {
                        vec![component, size(rows), size(columns)]
                    }
                    _ => Vec::new(),
                }
            }
            (Type::Object(id), _) => {
                let object = self.objects[id];
                let element =
                    (object.element != Type::Void).then_some(Argument::Type(object.element, object.is_row_major));
                element.into_iter().chain([Argument::Value(object.count.into())]).collect()
            }
            (Type::Record(id), _) => self.records[id].origin.clone().map(|origin| origin.1).unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}
