//! Functions. Only those that a call reaches are lowered, one after another.

use std::collections::VecDeque;

use chiaro_base::IdMap;
use chiaro_hir::{
    self as hir, Argument, Contents, ExpressionId, ExpressionKind, Flags, FunctionId, Passing, Storage, VariableId,
};
use chiaro_ir::debug::{LocationId, State};
use chiaro_ir::{Function, Id, Limit, Operand};
use chiaro_spirv::{Decoration, ExecutionModel, Op, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Code;
use crate::access::{Memory, Place, Pointer};
use crate::lowerer::{Ids, Lowerer, ids};

/// What each parameter that is passed by reference points to. A pointer's type includes its storage class and an
/// image's format, so a function is copied for each combination that its callers use.
pub(crate) type Referents = SmallVec<[Memory; 1]>;

pub(crate) struct Instances {
    ids: FxHashMap<(FunctionId, Referents), Id>,
    waiting: VecDeque<(FunctionId, Referents, Id)>,
    is_written: IdMap<VariableId, bool>,
}

impl Instances {
    pub fn forget(&mut self) {
        self.ids.clear();
    }

    pub fn new(hir: &hir::Module) -> Self {
        let mut is_written = IdMap::default();
        let mut note = |place| root(hir, place).into_iter().for_each(|variable| is_written[variable] = true);
        for expression in hir.expressions.values() {
            match expression.kind {
                ExpressionKind::Assign { target, .. } | ExpressionKind::Increment { target, .. } => note(target),
                ExpressionKind::Call { arguments, .. } | ExpressionKind::Builtin { arguments, .. } => {
                    let is_place = |argument: &&Argument| argument.passing != Passing::In;
                    hir.arguments[arguments].iter().filter(is_place).for_each(|argument| note(argument.value));
                }
                _ => {}
            }
        }
        Self { ids: FxHashMap::default(), waiting: VecDeque::new(), is_written }
    }
}

/// The variable that `place` is a part of.
fn root(hir: &hir::Module, mut place: ExpressionId) -> Option<VariableId> {
    loop {
        match hir[place].kind {
            ExpressionKind::Variable(variable) => return Some(variable),
            ExpressionKind::Member { base, .. }
            | ExpressionKind::Index { base, .. }
            | ExpressionKind::Swizzle { base, .. }
            | ExpressionKind::NonUniform(base) => place = base,
            _ => return None,
        }
    }
}

impl Lowerer<'_> {
    /// The id of a function, whose body comes later.
    pub fn function(&mut self, id: FunctionId, referents: Referents) -> Id {
        let key = (id, referents);
        if let Some(&known) = self.functions.ids.get(&key) {
            return known;
        }
        let function = &self.hir[id];
        let mut signature = Ids::from_slice(&[self.ty(function.result)]);
        for (parameter, memory) in function.parameters.iter().zip(self.parameter_memory(function, &key.1)) {
            signature.push(match memory {
                Some(memory) => self.ir.pointer_type(memory.class, memory.pointee),
                None => self.ty(self.hir[*parameter].ty),
            });
        }
        let ty = self.ir.intern(Op::TypeFunction, None, &ids(&signature));
        let made = self.ir.add(
            Op::Function,
            Some(signature[0]),
            [Operand::literal(function.control), ty.into()],
            LocationId::NONE,
        );
        self.functions.waiting.push_back((id, key.1.clone(), made));
        self.functions.ids.insert(key, made);
        made
    }

    /// For each parameter, what it points to, or `None` if it is a value.
    fn parameter_memory(&mut self, function: &hir::Function, referents: &[Memory]) -> SmallVec<[Option<Memory>; 4]> {
        let (hir, mut referents) = (self.hir, referents.iter());
        let memory = |&parameter: &VariableId| {
            let hir::Variable { storage, ty, qualifiers, .. } = hir[parameter];
            let given = match storage {
                Storage::Parameter(Passing::In) => return None,
                Storage::Parameter(Passing::Reference) => referents.next().copied(),
                _ => None,
            };
            let memory = given.unwrap_or_else(|| self.plain_memory(ty, StorageClass::Function));
            Some(Memory { flags: memory.flags | qualifiers.flags, ..memory })
        };
        function.parameters.iter().map(memory).collect()
    }

    pub fn lower_functions(&mut self) {
        while let Some((function, referents, id)) =
            self.functions.waiting.pop_front().filter(|_| self.failure.is_none())
        {
            self.lower_function(function, &referents, id);
        }
    }

    fn lower_function(&mut self, source: FunctionId, referents: &[Memory], id: Id) {
        let function = &self.hir[source];
        self.span = function.span;
        self.check_limit(function.parameters.len(), Limit::PARAMETERS);
        let Some(body) = function.body else {
            return self.fail(Code::NoSpirvForm, "this function is called but has no body");
        };
        self.name(id, None, function.name);
        if function.result_qualifiers.precision.is_relaxed() && self.can_relax(function.result) {
            self.mark(id, None, Decoration::RelaxedPrecision, &[]);
        }
        self.annotate(id, None, &function.result_qualifiers);
        self.body.is_entry_point = source == self.entry_point.function;
        self.body.is_precise = function.result_qualifiers.flags.contains(Flags::PRECISE);
        let scope = self.enter_function_scope(function, self.hir[body].span);
        self.current_label();
        let memory = self.parameter_memory(function, referents);
        let numbered = (1..).zip(&function.parameters).zip(memory);
        let parameters =
            numbered.map(|((number, &parameter), memory)| self.parameter(parameter, number, memory)).collect();
        if self.body.is_entry_point {
            self.initialize_globals();
        }
        self.function_body(body);
        if self.is_reachable() {
            // Falling off the end of a function that has a result leaves that undefined.
            let result = Some(self.type_of(id)).filter(|&ty| ty != self.void).map(|ty| self.ir.undefined(ty));
            self.leave_function(result);
        }
        let blocks = self.take_blocks();
        self.ir.functions.push(Function { id, parameters, blocks, scope });
        self.body.locals.drain(..).for_each(|variable| self.variables[variable] = None);
    }

    pub fn leave_function(&mut self, result: Option<Id>) {
        if self.body.is_entry_point
            && matches!(self.entry_point.model, ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation)
        {
            self.invert_y();
        }
        self.precise.extend(result.filter(|_| self.body.is_precise));
        self.emit(if result.is_some() { Op::ReturnValue } else { Op::Return }, None, &ids(result.as_slice()));
    }

    fn parameter(&mut self, id: VariableId, number: u32, memory: Option<Memory>) -> Id {
        let variable = &self.hir[id];
        let flags = variable.qualifiers.flags;
        self.span = variable.span;
        let ty = match memory {
            Some(memory) => self.ir.pointer_type(memory.class, memory.pointee),
            None => self.ty(variable.ty),
        };
        let location = self.location();
        let parameter = self.ir.add(Op::FunctionParameter, Some(ty), [], location);
        self.decorate_declaration(parameter, variable);
        self.annotate(parameter, None, &variable.qualifiers);
        if let Some(memory) = memory {
            self.mark_aliasing(parameter, memory.pointee, flags);
            if memory.class == StorageClass::UniformConstant {
                self.mark_memory(parameter, None, flags);
            }
            // Of a physical pointer, nothing is known here but that each scalar is aligned.
            let alignment = (memory.class == StorageClass::PhysicalStorageBuffer).then_some(1);
            if alignment.is_some() {
                self.mark(parameter, None, Decoration::Aliased, &[]);
            }
            self.bind(id, Place::Memory(Pointer { alignment, ..Pointer::new(parameter, memory) }));
            self.describe_local(id, Some(number), State::Memory(parameter));
            return parameter;
        }
        if self.holds_references(ty) {
            self.mark(
                parameter,
                None,
                if flags.contains(Flags::RESTRICT) { Decoration::Restrict } else { Decoration::Aliased },
                &[],
            );
        }
        // Only memory can be written, or indexed at run time.
        let may_be_indexed =
            self.hir.types.contents(variable.ty).intersects(Contents::ARRAY | Contents::MATRIX | Contents::COOPERATIVE);
        if self.functions.is_written[id] || may_be_indexed {
            let copy = self.allocate(id);
            self.store(copy.base, parameter);
            self.describe_local(id, Some(number), State::Memory(copy.base));
        } else {
            if flags.contains(Flags::NON_UNIFORM) {
                self.mark_non_uniform(parameter);
            }
            self.bind(id, Place::Value(parameter, variable.ty));
            self.describe_local(id, Some(number), State::Value(parameter));
        }
        parameter
    }

    /// Gives a local its memory.
    pub fn allocate(&mut self, id: VariableId) -> Pointer {
        let variable = &self.hir[id];
        let memory =
            Memory { flags: variable.qualifiers.flags, ..self.plain_memory(variable.ty, StorageClass::Function) };
        let pointer = Pointer::new(self.local_variable(memory.pointee, memory.flags), memory);
        self.decorate_declaration(pointer.base, variable);
        self.annotate(pointer.base, None, &variable.qualifiers);
        self.bind(id, Place::Memory(pointer.clone()));
        pointer
    }

    pub fn bind(&mut self, variable: VariableId, place: Place) {
        self.variables[variable] = Some(place);
        self.body.locals.push(variable);
    }

    pub fn variable(&mut self, id: VariableId) -> Place {
        if let Some(place) = &self.variables[id] {
            return place.clone();
        }
        if let Storage::Global(_) = self.hir[id].storage {
            return Place::Memory(self.global(id));
        }
        // A `switch` can jump past a declaration that no other way reaches.
        let pointer = self.allocate(id);
        if self.hir[id].name != chiaro_base::Symbol::EMPTY {
            self.describe_local(id, None, State::Memory(pointer.base));
        }
        Place::Memory(pointer)
    }
}
