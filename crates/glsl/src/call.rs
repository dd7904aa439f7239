//! Calls (GLSL 4.60 §6.1).

use chiaro_base::{List, Span, Symbol};
use chiaro_hir::{
    Argument, Constructor, Contents, ExpressionId, ExpressionKind, Features, Flags, FunctionId, Passing, Precision,
    Storage, Type, TypeId,
};
use chiaro_spirv::StorageClass;
use smallvec::SmallVec;

use crate::builtin::{Builtin, Overload};
use crate::checker::Checker;
use crate::code::Code;
use crate::overload::{Choice, Parameter};
use crate::scope::Entity;

/// Where the call that is being checked stands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    pub in_entry_point: bool,
    pub in_control_flow: bool,
    pub after_return: bool,
}

type Functions = SmallVec<[FunctionId; 4]>;

impl Checker<'_> {
    pub fn builtin_named(&mut self, name: Symbol) -> Option<Builtin> {
        *self.builtins[name].get_or_insert_with(|| Builtin::named(&self.session.symbols[name]))
    }

    /// `name(arguments)`
    pub fn call(&mut self, name: Symbol, name_span: Span, arguments: &[ExpressionId], span: Span) -> ExpressionId {
        let declared: Functions = match self.scopes.look_up(name).map(|binding| (binding.entity, binding.span)) {
            None | Some((Entity::Block, _)) => Functions::new(),
            Some((Entity::Function, _)) => self.functions.overloads(name).into(),
            Some((Entity::Poison, _)) => return self.poison(span),
            // GLSL 1.10 keeps functions and variables apart.
            Some(_) if self.language.version == 110 => self.functions.overloads(name).into(),
            Some((_, hidden_by)) => {
                let message = format!("`{}` is not a function here", self.text(name));
                let reported =
                    self.session.error(Code::NoOverload, name_span, message).label(hidden_by, "it names this").emit();
                return self.error_expression(reported, span);
            }
        };
        if self.is_relaxed()
            && declared.is_empty()
            && let Some(call) = self.relaxed_call(name, name_span, arguments, span)
        {
            return call;
        }
        // Before GLSL 1.30, a user's function hides the built-ins of its name.
        let builtin = self.builtin_named(name).filter(|_| declared.is_empty() || self.language.at_least(130, 0));
        if declared.is_empty() && builtin.is_none() {
            let undeclared = self.report_undeclared(name, name_span);
            self.scopes.forget(name);
            return undeclared;
        }
        let types: SmallVec<[TypeId; 8]> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        if types.contains(&TypeId::ERROR) {
            return self.poison(span);
        }
        let mut overloads = std::mem::take(&mut self.overload_scratch);
        overloads.clear();
        if let Some(builtin) = builtin {
            self.builtin_overloads(builtin, &types, &mut overloads);
        }
        let call = self.call_best(Call { name, name_span, arguments, types: &types, span }, &declared, &overloads);
        self.overload_scratch = overloads;
        call
    }

    fn call_best(&mut self, call: Call<'_>, declared: &[FunctionId], builtins: &[Overload]) -> ExpressionId {
        let available = || builtins.iter().filter(|overload| overload.lacks.is_none());
        let own = declared.iter().map(|&id| self.functions.parameters(id));
        let choice = self.choose_overload(own.chain(available().map(|overload| &overload.parameters[..])), call.types);
        match choice {
            Choice::One(index) if index < declared.len() => {
                self.call_function(declared[index], call.arguments, call.span)
            }
            // Whichever built-in is meant, it computes the same function.
            Choice::One(index) | Choice::Ambiguous(index) if index >= declared.len() => {
                match available().nth(index - declared.len()) {
                    Some(overload) => self.call_builtin(overload, call.name, call.arguments, call.span),
                    None => self.poison(call.span),
                }
            }
            Choice::None => self.reject_call(call, declared, builtins, "no overload fits"),
            _ => self.reject_call(call, declared, &[], "more than one overload fits"),
        }
    }

    #[cold]
    fn reject_call(
        &mut self,
        call: Call<'_>,
        declared: &[FunctionId],
        builtins: &[Overload],
        fault: &str,
    ) -> ExpressionId {
        const MOST_CANDIDATES_SHOWN: usize = 4;
        let types: Vec<_> = call.types.iter().map(|&ty| self.type_name(ty)).collect();
        let written = format!("`{}({})`", self.text(call.name), types.join(", "));
        let choice = self.choose_overload(builtins.iter().map(|overload| &overload.parameters[..]), call.types);
        if let Choice::One(index) | Choice::Ambiguous(index) = choice
            && let Some(lacks) = &builtins[index].lacks
        {
            let reported = self.report_unavailable(lacks, call.name_span, &written);
            return self.error_expression(reported, call.span);
        }
        let candidates = declared.iter().take(MOST_CANDIDATES_SHOWN).map(|&id| self.module.functions[id].span);
        let error = self.session.error(Code::NoOverload, call.name_span, format!("{fault} the call {written}"));
        let reported = candidates.fold(error, |error, span| error.label(span, "a candidate")).emit();
        self.error_expression(reported, call.span)
    }

    fn call_function(&mut self, function: FunctionId, values: &[ExpressionId], span: Span) -> ExpressionId {
        if self.functions.instruction(function).is_some() {
            return self.call_instruction(function, values, span);
        }
        for (index, &value) in values.iter().enumerate() {
            self.check_user_argument(function, index, value);
        }
        let parameters = SmallVec::<[Parameter; 8]>::from(self.functions.parameters(function));
        let arguments = self.pass_arguments(&parameters, values);
        self.note_callee(function, span);
        let callee = &self.module[function];
        self.push_unfolded(
            ExpressionKind::Call { function, arguments },
            callee.result,
            callee.result_qualifiers.precision,
            span,
        )
    }

    fn check_user_argument(&mut self, function: FunctionId, index: usize, value: ExpressionId) {
        let (ty, span) = (self.type_of(value), self.span_of(value));
        if let ExpressionKind::Construct { constructor: Constructor::Combine, .. } = self.module[value].kind {
            self.error(
                Code::Opaque,
                span,
                "a texture and a sampler can only be combined in the call that samples them",
            );
        }
        let is_handle = self.module.types.contents(ty).contains(Contents::HANDLE);
        if is_handle && self.place(value).is_some_and(|place| place.flags.contains(Flags::IN_HEAP)) {
            self.error(
                Code::Unsupported,
                span,
                "passing a resource from a descriptor heap to a function is not supported",
            );
        }
        if is_handle
            && matches!(self.module[value].kind, ExpressionKind::Index { .. })
            && self.place(value).is_some_and(|place| place.storage != Storage::Global(StorageClass::UniformConstant))
        {
            self.module.features |= Features::NEEDS_INLINING;
        }
        if !matches!(self.module.types.get(self.module.types.innermost(ty)), Type::Image(_)) {
            return;
        }
        // §4.10: a parameter may add memory qualifiers, but drop only `restrict`.
        let kept = self.module[self.module[function].parameters[index]].qualifiers.flags | Flags::RESTRICT;
        let dropped = self.place(value).map_or(Flags::empty(), |place| place.flags & (Flags::MEMORY - kept));
        if !dropped.is_empty() {
            let message = format!("the parameter lacks the argument's `{}`", crate::qualifier::flag_name(dropped));
            self.error(Code::Argument, span, message);
        }
    }

    /// Converts the arguments of an overload that fits them, and checks that they may be read or written.
    pub fn pass_arguments(&mut self, parameters: &[Parameter], values: &[ExpressionId]) -> List<Argument> {
        let pass = |(&Parameter { ty, passing }, &value): (&Parameter, &ExpressionId)| {
            if matches!(passing, Passing::In | Passing::InOut) {
                self.read(value);
            }
            if passing.copies_out() {
                self.write(value);
            }
            Argument {
                value: if passing == Passing::In { self.coerce(value, ty, "the argument") } else { value },
                passing,
                ty,
            }
        };
        let arguments: SmallVec<[Argument; 8]> = parameters.iter().zip(values).map(pass).collect();
        self.module.arguments.push(arguments)
    }

    /// GL_NV_cooperative_matrix2: a function's name as the argument of a built-in.
    pub fn function_argument(&mut self, name: Symbol, span: Span) -> ExpressionId {
        let &[function] = self.functions.overloads(name) else {
            return self.reject(
                Code::Argument,
                span,
                format!("`{}` is overloaded, so it cannot be an argument", self.text(name)),
            );
        };
        self.note_callee(function, span);
        let ty = self.module.types.intern(Type::Function);
        self.push_unfolded(ExpressionKind::Function(function), ty, Precision::None, span)
    }

    pub fn position(&self) -> Position {
        self.body.as_ref().map_or(Position::default(), |body| Position {
            in_entry_point: self.functions.entry_point == Some(body.function),
            in_control_flow: body.control_depth > 0,
            after_return: body.has_returned,
        })
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    name: Symbol,
    name_span: Span,
    arguments: &'a [ExpressionId],
    types: &'a [TypeId],
    span: Span,
}
