//! Functions and methods: their declarations, their instances in the tree, and the checking of their bodies.

use std::rc::Rc;

use chiaro_base::{Span, Symbol, define_id};
use chiaro_hir::{self as hir, Passing, StatementId, Storage};
use chiaro_spirv::FunctionControl;

use crate::checker::Checker;
use crate::object::Kind;
use crate::place::{Access, Value};
use crate::record::RecordId;
use crate::scope::{Entity, ScopeId};
use crate::stage::Restriction;
use crate::syntax::{self, Modifiers, NodeId, StatementKind, TemplateParameter};
use crate::template::Argument;
use crate::type_name::Qualified;
use crate::types::{Holds, Type};
use crate::{Checked, Code};

define_id! { pub struct FunctionId; }

#[derive(Clone, Copy)]
pub struct Parameter {
    pub ty: Type,
    pub modifiers: Modifiers,
    pub passing: Passing,
    pub default: Option<NodeId>,
}

pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
}

/// What `template <...>` says of a function's declaration.
#[derive(Clone, Copy)]
pub enum Genericity<'a> {
    None,
    Parameters(&'a [TemplateParameter]),
}

#[derive(Clone)]
pub struct Function<'a> {
    /// The definition, once there is one.
    pub syntax: &'a syntax::Function,
    /// Where the names in `syntax` are looked up.
    pub scope: ScopeId,
    pub name: Symbol,
    /// The struct of a method that has an object.
    pub owner: Option<RecordId>,
    /// `None` for a template.
    pub signature: Option<Rc<Signature>>,
    pub template: &'a [TemplateParameter],
    pub specializations: Vec<(Vec<Argument>, FunctionId)>,
    /// How many instantiations led to it. If any did, its body is checked only if it is called.
    pub depth: usize,
    /// One for each list of parameter types: where a resource is bound shows in its type.
    pub instances: Vec<(Vec<Type>, hir::FunctionId)>,
}

/// What is known of a function in the tree.
#[derive(Default)]
pub struct Instance {
    /// The call for which a template was instantiated.
    pub wanted_at: Span,
    /// What it uses that not every stage or target has. This matters only if an entry point reaches it.
    pub restrictions: Vec<Restriction>,
}

/// The function whose body is being checked.
#[derive(Default)]
pub struct Body {
    pub function: Option<hir::FunctionId>,
    pub source: Option<FunctionId>,
    pub this: Option<Value>,
    pub result: Option<Type>,
    /// The statements of the open blocks, outermost first.
    pub statements: Vec<StatementId>,
    pub can_break: bool,
    pub can_continue: bool,
}

impl<'a> Checker<'a> {
    pub fn signature(&mut self, syntax: &'a syntax::Function) -> Checked<Signature> {
        let (Qualified { ty: result, modifiers }, mut parameters) = (self.resolve_type(&syntax.result)?, Vec::new());
        if modifiers.contains(Modifiers::AUTO) {
            return self.unsupported("`auto` as the type of a result");
        }
        let result = self.with_dimensions(result, &syntax.declarator.dimensions)?;
        for parameter in &syntax.parameters {
            self.check_inner_attributes(&parameter.attributes)?;
            let resolved = self.resolve_type(&parameter.ty)?;
            let (ty, modifiers) =
                (self.with_dimensions(resolved.ty, &parameter.declarator.dimensions)?, resolved.modifiers);
            let passing = match (modifiers.contains(Modifiers::IN), modifiers.contains(Modifiers::OUT)) {
                _ if self.as_object(self.innermost(ty)).is_some_and(|object| object.kind == Kind::RayQuery) => {
                    Passing::Reference
                }
                _ if modifiers.intersects(Modifiers::GROUP_SHARED | Modifiers::PAYLOAD) => Passing::Reference,
                _ if self.as_object(ty).is_some_and(|object| matches!(object.kind, Kind::Stream(_))) => Passing::In,
                (true, true) => Passing::InOut,
                (false, true) => Passing::Out,
                (_, false) => Passing::In,
            };
            parameters.push(Parameter { ty, modifiers, passing, default: parameter.declarator.initializer });
        }
        Ok(Signature { parameters, result })
    }

    /// A scope for what is defined outside the struct or namespace `owner`.
    pub fn member_scope(&mut self, owner: ScopeId) -> ScopeId {
        let scope = self.new_scope(owner);
        if self.instantiation_depth > 0 {
            self.scopes[scope].imports.push(self.scope);
        }
        scope
    }

    #[inline(never)]
    pub fn declare_function(&mut self, syntax: &'a syntax::Function, genericity: Genericity<'a>) -> Checked {
        let (path, name) = (&syntax.declarator.path, syntax.declarator.name());
        self.span = name.span;
        self.check_inner_attributes(&syntax.attributes)?;
        let outer = self.resolve_qualifiers(path)?.map(|outer| self.scope_of(outer, name.span)).transpose()?;
        let (home, scope) = outer.map_or((self.scope, self.scope), |home| (home, self.member_scope(home)));
        let template = if let Genericity::Parameters(parameters) = genericity { parameters } else { &[] };
        let signature =
            template.is_empty().then(|| self.within(scope, |this| this.signature(syntax)).map(Rc::new)).transpose();
        let signature = signature.inspect_err(|_| self.poison(name))?;
        let owner = self.scopes[home].record.filter(|_| !syntax.result.modifiers.contains(Modifiers::STATIC));
        let full_name = self.within(home, |this| this.full_name(name.symbol));
        let (specializations, instances, depth) = (Vec::new(), Vec::new(), self.instantiation_depth);
        let function =
            Function { syntax, scope, name: full_name, owner, signature, template, specializations, depth, instances };
        let overloads = match self.declared_in(home, name.symbol) {
            Some(Entity::Functions(overloads)) => overloads,
            _ => {
                let overloads = self.overloads.push(Vec::new());
                self.within(home, |this| this.declare(name, Entity::Functions(overloads))).map(|()| overloads)?
            }
        };
        let earlier = match (genericity, &function.signature) {
            (Genericity::Parameters([]), Some(signature)) => {
                Some(self.specialized_function(overloads, path, signature)?)
            }
            _ => self.overloads[overloads]
                .iter()
                .copied()
                .find(|&other| self.is_same_function(&self.functions[other], &function)),
        };
        let id = match earlier {
            Some(earlier) => {
                self.redeclare_function(earlier, function, matches!(genericity, Genericity::Parameters([])))?
            }
            None if outer.is_some() => {
                return self.fail_at(Code::Undeclared, name.span, "no declaration matches this definition");
            }
            None => {
                let id = self.functions.push(function);
                self.overloads[overloads].push(id);
                id
            }
        };
        if syntax.body.is_some() && depth == 0 && template.is_empty() {
            self.waiting.extend(self.functions[id].instances.iter().map(|&(_, instance)| (id, instance)));
            self.main_instance(id);
        }
        Ok(())
    }

    fn is_same_function(&self, old: &Function<'a>, new: &Function<'a>) -> bool {
        let key = |parameter: &Parameter| (parameter.ty, parameter.passing.copies_out());
        match (&old.signature, &new.signature) {
            _ if old.syntax.is_const != new.syntax.is_const || old.name != new.name => false,
            (Some(first), Some(second)) => {
                let is_other_conversion =
                    first.result != second.result && self.text(new.syntax.declarator.name().symbol) == "operator";
                first.parameters.iter().map(key).eq(second.parameters.iter().map(key)) && !is_other_conversion
            }
            (None, None) => {
                let spelling = |parameter: &'a syntax::Parameter| self.session.sources.text(parameter.ty.span);
                (old.syntax.body.is_none() || new.syntax.body.is_none())
                    && old.template.len() == new.template.len()
                    && old.syntax.parameters.iter().map(spelling).eq(new.syntax.parameters.iter().map(spelling))
            }
            _ => false,
        }
    }

    fn redeclare_function(&mut self, id: FunctionId, new: Function<'a>, specializes: bool) -> Checked<FunctionId> {
        let old = &self.functions[id];
        let is_defined = old.syntax.body.is_some() && !((specializes || new.depth == 0) && old.depth > 0);
        let is_other_result =
            old.signature.as_ref().zip(new.signature.as_ref()).is_some_and(|(old, new)| old.result != new.result);
        if is_other_result || is_defined && new.syntax.body.is_some() {
            return Err(self.redefinition(new.syntax.declarator.name(), old.syntax.declarator.name().span));
        }
        let old = &mut self.functions[id];
        if let (Some(earlier), Some(later)) = (&old.signature, &new.signature) {
            let merge = |(earlier, later): (&Parameter, &Parameter)| Parameter {
                default: earlier.default.or(later.default),
                ..*later
            };
            let parameters = earlier.parameters.iter().zip(&later.parameters).map(merge).collect();
            old.signature = Some(Rc::new(Signature { parameters, result: later.result }));
        }
        if new.syntax.body.is_some() {
            (old.syntax, old.scope, old.template, old.depth) = (new.syntax, new.scope, new.template, new.depth);
            self.adopt_definition(id);
        }
        Ok(id)
    }

    /// The instance whose parameters have the types that they are declared with.
    pub fn main_instance(&mut self, id: FunctionId) -> hir::FunctionId {
        let signature = self.signature_of(id);
        let bound = |parameter: &Parameter| match parameter.ty {
            Type::Array(array)
                if self.arrays[array].length.is_none() && self.holds(parameter.ty) == Holds::RESOURCES =>
            {
                Type::Bindings(array)
            }
            ty => ty,
        };
        self.instance(id, signature.parameters.iter().map(bound).collect())
    }

    pub fn signature_of(&self, id: FunctionId) -> Rc<Signature> {
        self.functions[id].signature.clone().expect("a template is instantiated before it is used")
    }

    /// The function in the tree. Its parameters and body come when its turn in the queue does.
    pub fn instance(&mut self, id: FunctionId, types: Vec<Type>) -> hir::FunctionId {
        let function = &self.functions[id];
        if let Some(&(_, known)) = function.instances.iter().find(|instance| instance.0 == types) {
            return known;
        }
        let instance = self.new_function(function.name, function.syntax.declarator.name().span);
        let function = &mut self.functions[id];
        function.instances.push((types, instance));
        if function.depth > 0 {
            self.instances[instance].wanted_at = self.span;
            self.instantiated.push_back((id, instance));
        } else if function.syntax.body.is_some() {
            self.waiting.push_back((id, instance));
        }
        instance
    }

    /// One without parameters, result or body.
    pub fn new_function(&mut self, name: Symbol, span: Span) -> hir::FunctionId {
        let (parameters, callees, result_qualifiers, control) = Default::default();
        self.module.functions.push(hir::Function {
            name,
            span,
            parameters,
            result: hir::TypeId::VOID,
            result_qualifiers,
            control,
            body: None,
            callees,
        })
    }

    pub fn check_waiting_bodies(&mut self) {
        while let Some((function, instance)) = self.waiting.pop_front() {
            self.check_body(function, instance);
        }
    }

    pub fn check_instantiated_bodies(&mut self) {
        while let Some((function, instance)) =
            self.instantiated.pop_front().filter(|_| !self.session.diagnostics.is_saturated())
        {
            self.check_body(function, instance);
            self.check_waiting_bodies();
        }
    }

    fn check_body(&mut self, id: FunctionId, instance: hir::FunctionId) {
        let (function, signature) = (&self.functions[id], self.signature_of(id));
        let Some(body @ syntax::Statement { kind: StatementKind::Block(statements), .. }) = &function.syntax.body
        else {
            return;
        };
        if self.module[instance].body.is_some() {
            return;
        }
        self.instantiation_depth = function.depth;
        self.body =
            Body { function: Some(instance), source: Some(id), result: Some(signature.result), ..Body::default() };
        let scope = self.new_scope(function.scope);
        self.within(scope, |this| {
            if this.declare_parameters(id, instance).is_ok() {
                statements.iter().for_each(|statement| _ = this.statement(statement));
                let block = this.close_block(0, body.span);
                this.module.functions[instance].body = Some(block);
                this.check_return(block, body.span);
            }
        });
        (self.body, self.instantiation_depth) = (Body::default(), 0);
    }

    fn declare_parameters(&mut self, id: FunctionId, instance: hir::FunctionId) -> Checked {
        let (Function { syntax, owner, instances, .. }, signature) = (&self.functions[id], self.signature_of(id));
        let (syntax, owner, mut parameters) = (*syntax, *owner, Vec::new());
        let types = instances.iter().find(|known| known.1 == instance).map(|known| known.0.clone()).unwrap_or_default();
        self.span = syntax.declarator.name().span;
        if let Some(ty) = owner.map(Type::Record) {
            let (name, lowered) = (self.symbol("this"), self.lowered(ty));
            let this =
                self.new_variable(name, self.span, lowered, Storage::Parameter(Passing::Reference), Default::default());
            self.body.this =
                Some(self.variable(this, ty, if syntax.is_const { Access::Const } else { Access::Writable }));
            parameters.push(this);
        }
        for ((written, parameter), ty) in syntax.parameters.iter().zip(&signature.parameters).zip(types) {
            let name = written.declarator.name();
            self.sized_type(parameter.ty, &syntax::Declarator::of(name))?;
            let outputs = self.mesh_outputs_of(ty, parameter.ty);
            if let Some(global) =
                outputs.map_or_else(|| self.bound_parameter(id, written, parameter), |outputs| Ok(Some(outputs)))?
            {
                self.declare(name, Entity::Value(global))?;
                continue;
            }
            let (lowered, mut qualifiers) = (self.lowered(ty), self.qualifiers(ty, parameter.modifiers));
            self.require_attributes(&written.attributes)?;
            if written.declarator.annotations.semantic.is_none() {
                self.decorate_inline(&mut qualifiers, &written.attributes)?;
            }
            let variable =
                self.new_variable(name.symbol, name.span, lowered, Storage::Parameter(parameter.passing), qualifiers);
            let value = self.variable(
                variable,
                ty,
                if parameter.modifiers.contains(Modifiers::CONST) { Access::Const } else { Access::Writable },
            );
            self.declare(name, Entity::Value(value))?;
            parameters.push(variable);
        }
        if signature.result != Type::Void {
            self.complete(signature.result, syntax.result.span)?;
        }
        let (result, mut qualifiers) =
            (self.lowered(signature.result), self.qualifiers(signature.result, syntax.result.modifiers));
        self.require_attributes(&syntax.attributes)?;
        if syntax.declarator.annotations.semantic.is_none() {
            self.decorate_inline(&mut qualifiers, &syntax.attributes)?;
        }
        let control = self
            .attribute(&syntax.attributes, "noinline")
            .map_or(FunctionControl::None, |_| FunctionControl::DontInline);
        let function = &mut self.module.functions[instance];
        (function.parameters, function.result, function.result_qualifiers) = (parameters, result, qualifiers);
        (function.span, function.control) = (syntax.declarator.name().span, control);
        Ok(())
    }

    /// Warns if a function that has a result plainly ends without one.
    fn check_return(&mut self, block: StatementId, span: Span) {
        let hir::StatementKind::Block(statements) = self.module[block].kind else { return };
        let is_straight = |&statement: &StatementId| {
            matches!(
                self.module[statement].kind,
                hir::StatementKind::Expression(_) | hir::StatementKind::Declare { .. }
            )
        };
        let is_sound = self.session.diagnostics.failure().is_none();
        if is_sound
            && self.body.result != Some(Type::Void)
            && self.module.statement_lists[statements].iter().all(is_straight)
        {
            self.warn(
                Code::Function,
                Span::new(span.end - 1, span.end),
                "this function ends without returning a value".into(),
            );
        }
    }
}
