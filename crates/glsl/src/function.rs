//! Declarations and definitions of functions (GLSL 4.60 §6.1).

use std::ops::Range;

use chiaro_base::{IdMap, Span, Symbol};
use chiaro_hir::{
    Contents, Flags, Function, FunctionId, Passing, Precision, StatementId, Storage, TypeId, Variable, VariableId,
};
use chiaro_spirv::FunctionControl;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::availability::since;
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::ARB_bindless_texture;
use crate::intrinsic::Instruction;
use crate::overload::{Parameter, Parameters};
use crate::qualifier::{Markers, Qualification, StorageQualifier};
use crate::scope::Entity;
use crate::variable::Declarator;

/// A function's header as it is written.
pub(crate) struct Prototype<'a> {
    pub qualification: &'a Qualification,
    /// With the result's type.
    pub declarator: Declarator,
    pub parameters: Vec<(VariableId, Markers)>,
    pub has_body: bool,
}

#[derive(Default)]
struct Details {
    parameters: Parameters,
    instruction: Option<Instruction>,
    /// The source in which the function has been declared last, and how.
    declared_in: Option<usize>,
    has_prototype: bool,
    /// The indices of the body's expressions.
    expressions: Range<usize>,
}

/// The functions of all sources of the stage. A source sees those that it has declared.
#[derive(Default)]
pub(crate) struct Functions {
    details: IdMap<FunctionId, Details>,
    by_signature: FxHashMap<(Symbol, SmallVec<[TypeId; 6]>), FunctionId>,
    visible: FxHashMap<Symbol, SmallVec<[FunctionId; 2]>>,
    pub entry_point: Option<FunctionId>,
}

impl Functions {
    pub fn overloads(&self, name: Symbol) -> &[FunctionId] {
        self.visible.get(&name).map_or(&[], |overloads| overloads)
    }

    pub fn parameters(&self, function: FunctionId) -> &[Parameter] {
        &self.details[function].parameters
    }

    pub fn instruction(&self, function: FunctionId) -> Option<&Instruction> {
        self.details[function].instruction.as_ref()
    }

    pub fn expressions(&self, function: FunctionId) -> Range<usize> {
        self.details[function].expressions.clone()
    }

    pub fn start_source(&mut self) {
        self.visible.clear();
    }
}

/// The function whose body is being read.
pub(crate) struct Body {
    pub function: FunctionId,
    pub control_depth: u32,
    pub loop_depth: u32,
    pub switch_depth: u32,
    pub has_returned: bool,
    callees: FxHashSet<FunctionId>,
    first_expression: usize,
}

impl Checker<'_> {
    /// ESSL 3.20 §4.2.2: the built-in functions are in the global scope.
    pub fn check_not_builtin_function(&mut self, name: Symbol, span: Span) {
        let applies = self.language.at_least(u16::MAX, 300) && self.scopes.is_global();
        if applies && self.builtin_named(name).is_some_and(|builtin| builtin.is_available(&self.language)) {
            self.error(Code::Redeclared, span, format!("`{}` is already a built-in function", self.text(name)));
        }
    }

    pub fn declare_parameter(
        &mut self,
        qualification: &Qualification,
        Declarator { name, span, mut ty }: Declarator,
    ) -> (VariableId, Markers) {
        let mut passing = match qualification.storage {
            None | Some(StorageQualifier::In) => Passing::In,
            Some(StorageQualifier::Out) => Passing::Out,
            Some(StorageQualifier::InOut) => Passing::InOut,
            Some(_) => {
                self.error(Code::Qualifier, qualification.span, "a parameter can only be `in`, `out` or `inout`");
                Passing::In
            }
        };
        if ty == TypeId::VOID {
            self.error(Code::Function, span, "a parameter cannot be `void`");
        }
        if ty == TypeId::VOID || !self.check_lengths(ty, false, span) {
            ty = TypeId::ERROR;
        }
        self.allow_only(qualification, Flags::PRECISE | Flags::NON_UNIFORM | Flags::MEMORY, "a parameter");
        if self.language.is_vulkan() && self.module.types.contents(ty).contains(Contents::ATOMIC_COUNTER) {
            self.error(Code::Interface, span, "Vulkan has no atomic counters");
        }
        let mut qualifiers = self.resolve_qualifiers(qualification, ty, span);
        if qualification.is_const && passing != Passing::In {
            self.error(Code::Qualifier, qualification.span, "a `const` parameter cannot be `out` or `inout`");
        } else if qualification.is_const {
            qualifiers.flags |= Flags::IMMUTABLE;
        }
        let is_handle = self.module.types.contents(ty).contains(Contents::HANDLE)
            && !self.language.is_enabled(ARB_bindless_texture);
        if is_handle && passing != Passing::In {
            self.error(
                Code::Opaque,
                span,
                format!("a parameter of `{}` cannot be `out` or `inout`", self.type_name(ty)),
            );
        }
        if is_handle || qualification.markers.contains(Markers::BY_REFERENCE) {
            passing = Passing::Reference;
        }
        self.require_arithmetic(ty, span, "a parameter");
        let variable = Variable { name, span, ty, storage: Storage::Parameter(passing), qualifiers, value: None };
        (self.module.variables.push(variable), qualification.markers)
    }

    pub fn declare_function(&mut self, prototype: Prototype<'_>) -> FunctionId {
        let Prototype { qualification, declarator: Declarator { name, span, ty: result }, has_body, .. } = prototype;
        self.check_header(&prototype);
        let variables: Vec<_> = prototype.parameters.iter().map(|parameter| parameter.0).collect();
        let parameter = |&id: &VariableId| match self.module[id] {
            Variable { ty, storage: Storage::Parameter(passing), .. } => Parameter { ty, passing },
            Variable { ty, .. } => Parameter { ty, passing: Passing::In },
        };
        let parameters: Parameters = variables.iter().map(parameter).collect();
        self.check_against_builtins(name, &parameters, span);
        let result_qualifiers = self.resolve_qualifiers(qualification, result, span);
        let function = Function {
            name,
            span,
            parameters: variables,
            result,
            result_qualifiers,
            control: FunctionControl::None,
            body: None,
            callees: Vec::new(),
        };
        let signature = (name, parameters.iter().map(|parameter| parameter.ty).collect());
        let known = self.functions.by_signature.get(&signature).copied();
        let id = match known {
            Some(id) => self.redeclare_function(id, function, has_body),
            None => *self.functions.by_signature.entry(signature).or_insert(self.module.functions.push(function)),
        };
        let details = &mut self.functions.details[id];
        details.parameters = parameters;
        details.has_prototype |= !has_body;
        details.instruction =
            qualification.instruction.clone().map(|instruction| instruction.with_parameters(&prototype.parameters));
        let is_new = details.declared_in.replace(self.source_index) != Some(self.source_index);
        if is_new && known.is_none_or(|known| known == id) {
            self.functions.visible.entry(name).or_default().push(id);
        }
        // GLSL 1.10 keeps functions and variables apart.
        if self.language.version != 110 || self.scopes.look_up_here(name).is_none() {
            self.declare_name(name, Entity::Function, span);
        }
        id
    }

    fn check_header(&mut self, prototype: &Prototype<'_>) {
        let Prototype { qualification, declarator: Declarator { name, span, ty }, has_body, .. } = *prototype;
        self.check_not_reserved(name, span);
        if qualification.storage.is_some() || qualification.is_const {
            self.error(Code::Qualifier, qualification.span, "a function's result cannot have a storage qualifier");
        }
        self.allow_only(qualification, Flags::PRECISE | Flags::NON_UNIFORM, "a function's result");
        self.check_whole_value(ty, span, "returned");

        if self.module.types.contents(ty).contains(Contents::HANDLE)
            && !self.language.is_enabled(ARB_bindless_texture)
            && qualification.instruction.is_none()
        {
            self.error(Code::Opaque, span, format!("a function cannot return `{}`", self.type_name(ty)));
        }
        if !self.scopes.is_global() {
            self.require(const { &since(0, u16::MAX) }, span, "declaring a function inside another");
        }
        if has_body && qualification.instruction.is_some() {
            self.error(Code::Function, span, "a `spirv_instruction` function cannot have a body");
        }
        if self.text(name) == self.options.source_entry
            && has_body
            && (ty != TypeId::VOID || !prototype.parameters.is_empty())
        {
            self.error(Code::Function, span, "the entry point must take no parameters and return `void`");
        }
    }

    /// ESSL 3.20 §6.1: a built-in cannot be overloaded. ESSL 1.00 only forbids redefining one.
    fn check_against_builtins(&mut self, name: Symbol, parameters: &[Parameter], span: Span) {
        let Some(builtin) = self.language.is_es().then(|| self.builtin_named(name)).flatten() else { return };
        let clashes = builtin.is_available(&self.language)
            && (self.language.version >= 300 || {
                let (types, mut overloads): (Vec<_>, _) =
                    (parameters.iter().map(|parameter| parameter.ty).collect(), Vec::new());
                if !types.contains(&TypeId::ERROR) {
                    self.builtin_overloads(builtin, &types, &mut overloads);
                }
                overloads.iter().any(|overload| {
                    overload.lacks.is_none() && overload.parameters.iter().map(|it| it.ty).eq(types.iter().copied())
                })
            });
        if clashes {
            self.error(
                Code::Redeclared,
                span,
                format!("`{}` is a built-in function, which ESSL does not let a shader declare", self.text(name)),
            );
        }
    }

    /// Returns the function that the declaration belongs to, which is a new one if it is a second definition.
    fn redeclare_function(&mut self, id: FunctionId, new: Function, has_body: bool) -> FunctionId {
        let (old, details) = (&self.module[id], &self.functions.details[id]);
        let traits = |id: VariableId| {
            let Variable { storage, qualifiers, .. } = self.module[id];
            (
                storage,
                qualifiers.flags & Flags::IMMUTABLE,
                if self.language.is_es() { qualifiers.precision } else { Precision::None },
            )
        };
        let is_second_body = has_body && old.body.is_some();
        let fault = if is_second_body {
            Some("already has a body")
        } else if old.result != new.result && ![old.result, new.result].contains(&TypeId::ERROR) {
            Some("has been declared with another result type")
        } else if !old.parameters.iter().map(|&id| traits(id)).eq(new.parameters.iter().map(|&id| traits(id))) {
            Some("has been declared with other qualifiers on its parameters")
        } else {
            (!has_body && details.has_prototype && self.language.is_es() && self.language.version == 100)
                .then_some("can have only one prototype in ESSL 1.00")
        };
        if let Some(fault) = fault {
            let (message, first) = (format!("`{}` {fault}", self.text(new.name)), old.span);
            if details.declared_in == Some(self.source_index) {
                self.session.error(Code::Function, new.span, message).label(first, "here").emit();
            } else {
                self.link_error(message, &[(first, "here"), (new.span, "and here")]);
            }
        }
        if is_second_body {
            return self.module.functions.push(new);
        }
        if has_body {
            self.module.functions[id] = Function { control: self.module[id].control, ..new };
        }
        id
    }

    pub fn begin_body(&mut self, function: FunctionId) {
        if self.text(self.module[function].name) == self.options.source_entry {
            self.functions.entry_point.get_or_insert(function);
        }
        self.scopes.enter();
        for index in 0..self.module[function].parameters.len() {
            let id = self.module[function].parameters[index];
            let Variable { name, span, .. } = self.module[id];
            if name != Symbol::EMPTY {
                self.declare_name(name, Entity::Variable(id), span);
            }
        }
        let (callees, first_expression) = (FxHashSet::default(), self.module.expressions.len());
        self.body = Some(Body {
            function,
            control_depth: 0,
            loop_depth: 0,
            switch_depth: 0,
            has_returned: false,
            callees,
            first_expression,
        });
    }

    pub fn end_body(&mut self, block: StatementId) {
        self.scopes.leave();
        let Some(body) = self.body.take() else { return };
        self.functions.details[body.function].expressions = body.first_expression..self.module.expressions.len();
        self.tree_notes.items.push(crate::tree::Item::Function(body.function));
        let function = &mut self.module.functions[body.function];
        function.body = Some(block);
        let Function { name, span, result, .. } = *function;
        if !body.has_returned && result != TypeId::VOID && result != TypeId::ERROR {
            self.error(Code::Return, span, format!("`{}` never returns a value", self.text(name)));
        }
    }

    pub fn note_callee(&mut self, callee: FunctionId, span: Span) {
        match &mut self.body {
            Some(body) if body.callees.contains(&callee) => {}
            Some(body) => {
                body.callees.insert(callee);
                self.module.functions[body.function].callees.push((callee, span));
            }
            None => self.initializer_callees.push((callee, span)),
        }
    }
}
