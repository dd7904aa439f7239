//! Calls of functions, methods and overloaded operators, and the passing of their arguments.

use chiaro_hir::{self as hir, ExpressionKind, Passing};
use smallvec::SmallVec;

use crate::Checked;
use crate::build::Setup;
use crate::checker::Checker;
use crate::function::FunctionId;
use crate::object::Kind;
use crate::overload::Request;
use crate::place::{Access, Value};
use crate::scope::{Entity, GLOBAL};
use crate::syntax::Path;
use crate::types::{Holds, Type};

impl<'a> Checker<'a> {
    /// A call of a function, or a constructor.
    #[inline(never)]
    pub fn call_named(&mut self, path: &'a Path, arguments: &[Value], has_effects: bool) -> Checked<Value> {
        let (span, name) = (self.span, path.last.name);
        let in_namespace = self.associated_functions(path, arguments);
        let entity = match in_namespace {
            Some(entity) if self.find(name.symbol).is_none() => entity,
            _ => self.resolve(path)?,
        };
        let is_function = matches!(entity, Entity::Functions(_) | Entity::Intrinsic(_));
        let given = path
            .last
            .arguments
            .as_ref()
            .filter(|_| is_function)
            .map(|given| self.template_arguments(given))
            .transpose()?;
        self.span = span;
        match entity {
            Entity::Functions(overloads) => {
                let (text, candidates) = (self.text(name.symbol).to_owned(), self.overloads[overloads].clone());
                let request =
                    Request { name: &text, object: self.body.this, template_arguments: given.as_deref(), arguments };
                let best = self.best_overload(&candidates, request)?;
                // A function that overloads an intrinsic takes only the calls that it matches as well as that could.
                let is_global = self.functions[candidates[0]].scope == GLOBAL;
                match (best, self.built_in(name.symbol)) {
                    (best, Some(Entity::Intrinsic(intrinsic)))
                        if best.is_none()
                            || is_global
                                && best.is_some_and(|(_, cost)| cost > 0xff)
                                && self.fits_intrinsic(intrinsic, arguments) =>
                    {
                        self.call_intrinsic(intrinsic, &[], arguments)
                    }
                    (Some((function, _)), _) => self.call(function, request.object, arguments),
                    (None, _) => self.no_overload(&candidates, request),
                }
            }
            Entity::Intrinsic(intrinsic) => {
                self.call_intrinsic(intrinsic, given.as_deref().unwrap_or_default(), arguments)
            }
            Entity::Value(_) | Entity::Field(..) => {
                let object = self.entity_as_value(entity, name)?;
                self.call_operator("operator()", &[&[object], arguments].concat())
            }
            _ => {
                let ty = self.entity_as_type(entity, name)?.ty;
                self.span = span;
                self.constructor(ty, arguments, has_effects)
            }
        }
    }

    /// The functions of this name beside the struct of an argument (C++'s argument-dependent lookup).
    fn associated_functions(&self, path: &Path, arguments: &[Value]) -> Option<Entity> {
        arguments.iter().filter(|_| !path.is_qualified()).find_map(|argument| {
            let Type::Record(id) = argument.ty else { return None };
            let mut scopes =
                std::iter::successors(self.scopes[self.records[id].scope].parent, |&scope| self.scopes[scope].parent);
            scopes
                .find_map(|scope| self.declared_in(scope, path.last.name.symbol))
                .filter(|found| matches!(found, Entity::Functions(_)))
        })
    }

    #[inline(never)]
    pub fn call_method(&mut self, object: Value, path: &'a Path, arguments: &[Value]) -> Checked<Value> {
        let (span, name) = (self.span, path.last.name);
        let given = path.last.arguments.as_ref().map(|given| self.template_arguments(given)).transpose()?;
        self.span = span;
        match (object.ty, self.as_object(object.ty)) {
            (_, Some(built_in)) if !matches!(built_in.kind, Kind::Constants { .. }) => {
                return self.call_built_in_method(
                    object,
                    built_in,
                    name,
                    given.as_deref().unwrap_or_default(),
                    arguments,
                );
            }
            (Type::Record(_) | Type::Object(_), _) => {}
            _ => return self.no_member(object.ty, name),
        }
        let object = self.contents(object);
        let Entity::Functions(overloads) = self.find_member(object.ty, path)? else {
            let member = self.member_access(object, path)?;
            return self.call_operator("operator()", &[&[member], arguments].concat());
        };
        let (text, candidates) = (self.text(name.symbol).to_owned(), self.overloads[overloads].clone());
        let request = Request { name: &text, object: Some(object), template_arguments: given.as_deref(), arguments };
        match self.best_overload(&candidates, request)? {
            Some((function, _)) if self.functions[function].owner.is_none() => {
                let result = self.call(function, None, arguments)?;
                Ok(self.after(&[object.expression], result))
            }
            Some((function, _)) => self.call(function, Some(object), arguments),
            None => self.no_overload(&candidates, request),
        }
    }

    fn methods_named(&mut self, ty: Type, name: &str) -> Vec<FunctionId> {
        let (Type::Record(id), Some(symbol)) = (ty, self.session.symbols.find(name)) else { return Vec::new() };
        match self.find_in(self.records[id].scope, symbol) {
            Some(Entity::Functions(overloads)) => self.overloads[overloads].clone(),
            _ => Vec::new(),
        }
    }

    pub fn call_operator(&mut self, name: &str, operands: &[Value]) -> Checked<Value> {
        let methods = self.methods_named(operands[0].ty, name);
        let request = Request { name, object: Some(operands[0]), template_arguments: None, arguments: &operands[1..] };
        if let Some((method, _)) = self.best_overload(&methods, request)? {
            return self.call(method, request.object, request.arguments);
        }
        let (symbol, request) = (self.symbol(name), Request { object: None, arguments: operands, ..request });
        if let Some(Entity::Functions(overloads)) = self.find(symbol) {
            let free: Vec<_> = self.overloads[overloads]
                .iter()
                .copied()
                .filter(|&function| self.functions[function].owner.is_none())
                .collect();
            if let Some((function, _)) = self.best_overload(&free, request)? {
                return self.call(function, None, operands);
            }
        }
        self.no_overload(&methods, request)
    }

    /// Converts by the struct's `operator T()`, if it has one for `to`.
    pub fn call_conversion(&mut self, value: Value, to: Type) -> Option<Checked<Value>> {
        let gives = |&method: &FunctionId| {
            self.functions[method].signature.as_ref().is_some_and(|signature| signature.result == to)
        };
        let methods = match value.ty {
            Type::Record(id)
                if let Some(Entity::Functions(all)) =
                    self.declared_in(self.records[id].scope, self.session.symbols.find("operator")?) =>
            {
                all
            }
            _ => return None,
        };
        let method = self.overloads[methods].iter().copied().find(gives)?;
        Some(self.call(method, Some(value), &[]))
    }

    /// `arguments` fit the function's signature.
    pub fn call(&mut self, function: FunctionId, object: Option<Value>, arguments: &[Value]) -> Checked<Value> {
        let (span, signature) = (self.span, self.signature_of(function));
        if self.attribute(&self.functions[function].syntax.attributes, "vk::ext_instruction").is_some() {
            let all = (0..signature.parameters.len())
                .map(|index| self.argument_at(function, arguments, index))
                .collect::<Checked<Vec<_>>>()?;
            self.span = span;
            return self.inline_instruction(function, &all);
        }
        let (mut passed, mut types) = (SmallVec::<[hir::Argument; 4]>::new(), Vec::new());
        let (mut before, mut write_backs) = (Setup::new(), SmallVec::<[(Value, Value); 1]>::new());
        if let Some(owner) = self.functions[function].owner {
            let object = object.map_or_else(|| self.this(), Ok)?;
            let object = self.as_base(object, owner)?;
            let object = match object.access {
                Access::Writable | Access::Const => object,
                // The method might write, so what cannot be written is copied.
                _ => self.cast(object, object.ty).map(|value| self.after_copy(value))?,
            };
            passed.push(hir::Argument {
                value: object.expression,
                passing: Passing::Reference,
                ty: self.lowered(object.ty),
            });
        }
        let is_roundabout = |(parameter, argument): (&crate::function::Parameter, &Value)| {
            parameter.passing.copies_out() && (argument.ty != parameter.ty || argument.access != Access::Writable)
        };
        let has_setup = signature.parameters.iter().zip(arguments).any(is_roundabout);
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let argument = self.argument_at(function, arguments, index)?;
            self.span = span;
            if let Some(outputs) = self.as_mesh_outputs(argument, parameter.ty) {
                types.push(outputs);
                continue;
            }
            let ty = if self.is_same_resource(argument.ty, parameter.ty) && parameter.passing == Passing::In {
                argument.ty
            } else {
                parameter.ty
            };
            self.complete(ty, span)?;
            let value = if parameter.passing == Passing::In {
                let value = self.convert(argument, ty)?;
                if has_setup { self.snapshot(value, &mut before) } else { value }
            } else if argument.access == Access::Uniform && self.holds(ty) == Holds::RESOURCES {
                // A global resource cannot change, but DXC lets it be an `inout` argument.
                let value = self.convert(argument, ty)?;
                self.copy(value, &mut before)
            } else if self.require_writable(argument).map(|()| has_setup && parameter.passing.copies_out())? {
                let (place, temporary) = (self.pin(argument, &mut before)?, self.temporary(ty));
                if parameter.passing == Passing::InOut {
                    let first = self.convert(place, ty)?;
                    before.push(self.put(temporary, first).expression);
                }
                write_backs.push((place, temporary));
                temporary
            } else {
                argument
            };
            passed.push(hir::Argument { value: value.expression, passing: parameter.passing, ty: self.lowered(ty) });
            types.push(ty);
        }
        if signature.result != Type::Void {
            self.complete(signature.result, span)?;
        }
        let instance = self.instance(function, types);
        let result = self.call_instance(instance, &passed, signature.result);
        if !has_setup {
            return Ok(result);
        }
        let kept = (result.ty != Type::Void).then(|| self.copy(result, &mut before));
        before.extend(kept.is_none().then_some(result.expression));
        for (place, temporary) in write_backs {
            self.write_back(place, temporary, &mut before)?;
        }
        Ok(match kept {
            Some(kept) => self.after(&before, kept),
            None => self.effects_of(&before),
        })
    }

    /// The argument that is given, or else the parameter's default.
    fn argument_at(&mut self, function: FunctionId, arguments: &[Value], index: usize) -> Checked<Value> {
        let parameter = self.signature_of(function).parameters[index];
        match (arguments.get(index), parameter.default) {
            (None, Some(default)) => {
                self.within(self.functions[function].scope, |this| this.initializer(default, parameter.ty))
            }
            (given, _) => given.copied().ok_or(crate::Failed),
        }
    }

    /// `value` as what is no place, so that passing it by reference makes a copy.
    fn after_copy(&mut self, value: Value) -> Value {
        let mut setup = Setup::new();
        let copy = self.copy(value, &mut setup);
        self.after(&setup, copy)
    }

    /// Has `setup` convert `value` and store it to the pinned argument `place`.
    pub fn write_back(&mut self, place: Value, value: Value, setup: &mut Setup) -> Checked {
        let value = self.convert(value, place.ty)?;
        let value = if place.access == Access::Writable { value } else { self.share(value, setup) };
        self.effects += 1;
        self.store(place, value, setup)
    }

    /// Has `setup` store each of `values` to its output argument.
    pub fn write_outputs(&mut self, outputs: &[Value], values: &[Value], setup: &mut Setup) -> Checked {
        outputs.iter().zip(values).try_for_each(|(&output, &value)| {
            self.require_writable(output)?;
            let place = if output.access == Access::Writable { output } else { self.pin(output, setup)? };
            self.write_back(place, value, setup)
        })
    }

    pub fn call_instance(&mut self, function: hir::FunctionId, arguments: &[hir::Argument], result: Type) -> Value {
        let callees = match self.body.function {
            Some(caller) => &mut self.module.functions[caller].callees,
            None => &mut self.stages.initializer_callees,
        };
        if callees.last().is_none_or(|last| last.0 != function) {
            callees.push((function, self.span));
        }
        self.effects += 1;
        let arguments = self.module.arguments.push(arguments.iter().copied());
        self.value(ExpressionKind::Call { function, arguments }, result)
    }
}
