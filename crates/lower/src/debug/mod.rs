//! Debug information: scopes and variables. Nothing here emits an executable instruction.

mod position;
mod types;

use chiaro_base::{IdMap, List, Span, Symbol};
use chiaro_hir::layout::Rules;
use chiaro_hir::{
    self as hir, ConstantId, Contents, Scalar, StatementId, StatementKind, Storage, StructId, TypeId, VariableId,
};
use chiaro_ir::debug::{self, Declaration, Format, Home, LocationId, Record, RecordId, Scope, ScopeId, State};
use chiaro_ir::{Id, Requirements};
use chiaro_spirv::{Capability, Op};
use rustc_hash::FxHashMap;

use crate::lowerer::Lowerer;

/// A constant that the code does not use is written for the debugger's sake if it has at most this many scalars.
const SHOWN_SCALARS: u64 = 256;

#[derive(Default)]
pub(crate) struct Describer {
    files: IdMap<chiaro_base::FileId, Option<debug::FileId>>,
    /// By name, and by whether the file was read or only named in a `#line`.
    files_by_name: FxHashMap<(Box<str>, bool), debug::FileId>,
    scope: Option<ScopeId>,
    /// Most instructions have the place of the one before.
    latest: Option<(Span, Option<ScopeId>, LocationId)>,
    types: FxHashMap<(TypeId, Option<Rules>), debug::TypeId>,
    structs: FxHashMap<(StructId, Option<Rules>), debug::TypeId>,
    /// Structs that have an id, and whose members are still to be described.
    unfinished: Vec<(debug::TypeId, StructId, Option<Rules>)>,
    /// The records of local constants, whose values are filled in at the end.
    local_constants: Vec<(RecordId, ConstantId)>,
}

impl Lowerer<'_> {
    fn describes_data(&self) -> bool {
        self.ir.debug.format == Some(Format::Full)
    }

    fn declaration(&mut self, name: Symbol, span: Span) -> Declaration {
        Declaration { name: self.session.symbols[name].into(), position: self.position(span.start) }
    }

    pub fn enter_function_scope(&mut self, function: &hir::Function, body: Span) -> Option<ScopeId> {
        if self.describes_data() {
            let result = (function.result != TypeId::VOID).then(|| self.describe_type(function.result, None));
            let parameters =
                function.parameters.iter().map(|&parameter| self.describe_type(self.hir[parameter].ty, None)).collect();
            let ty = self.ir.debug.types.push(debug::Type::Function { result, parameters });
            let (declaration, body_line) =
                (self.declaration(function.name, function.span), self.position(body.start).map_or(0, |at| at.line));
            self.debug.scope = Some(self.ir.debug.scopes.push(Scope::Function { declaration, ty, body_line }));
        }
        self.debug.scope
    }

    /// Starts a scope if any of `statements` declares something. Returns the scope around it.
    #[inline(never)]
    pub fn enter_block_scope(
        &mut self,
        span: Span,
        statements: &mut dyn Iterator<Item = &StatementId>,
    ) -> Option<ScopeId> {
        let (hir, parent) = (self.hir, self.debug.scope?);
        if statements.map(|&statement| hir[statement].kind).any(|kind| matches!(kind, StatementKind::Declare { .. })) {
            let position = self.position(span.start);
            self.debug.scope = Some(self.ir.debug.scopes.push(Scope::Block { position, parent }));
        }
        Some(parent)
    }

    pub fn leave_block_scope(&mut self, outer: Option<ScopeId>) {
        self.debug.scope = outer;
    }

    /// Declares a local in the current scope, and says where it is from here on.
    pub fn describe_local(&mut self, id: VariableId, parameter: Option<u32>, state: State) -> Option<RecordId> {
        let (scope, source) = (self.debug.scope.filter(|_| self.is_reachable())?, &self.hir[id]);
        let (declaration, ty) = (self.declaration(source.name, source.span), self.describe_type(source.ty, None));
        let variable =
            self.ir.debug.variables.push(debug::Variable { declaration, ty, home: Home::Local { scope, parameter } });
        let (record, location) = (self.ir.debug.records.next_id(), self.location());
        let marker = self.ir.add_record(Record { variable, path: List::EMPTY, inlined_at: None, state }, location);
        self.body.instructions.push(marker);
        Some(record)
    }

    /// Declares a local whose value is `value`. If that is a struct that has just been put together, each member
    /// gets a record of its own.
    pub fn describe_members(&mut self, id: VariableId, value: Id) {
        let is_assembled =
            self.ir[value].op == Op::CompositeConstruct && self.hir.types.as_struct(self.hir[id].ty).is_some();
        let state = if is_assembled { State::Unavailable } else { State::Value(value) };
        let Some(whole) = self.describe_local(id, None, state).filter(|_| is_assembled) else { return };
        for (index, member) in (0..).zip(self.ir.uses(value).collect::<Vec<_>>()) {
            let (path, location) = (self.ir.debug.paths.push([index]), self.location());
            let marker = self
                .ir
                .add_record(Record { path, state: State::Value(member), ..self.ir.debug.records[whole] }, location);
            self.body.instructions.push(marker);
        }
    }

    pub fn describe_local_constant(&mut self, id: VariableId) {
        if let Some(value) = self.hir[id].value
            && let Some(record) = self.describe_local(id, None, State::Unavailable)
        {
            self.debug.local_constants.push((record, value));
        }
    }

    /// A block without an instance name is a variable without a name, as an anonymous struct is in C.
    pub fn describe_global(&mut self, source: &hir::Variable, rules: Option<Rules>, storage: impl Into<Option<Id>>) {
        if self.describes_data() {
            let (declaration, ty) = (self.declaration(source.name, source.span), self.describe_type(source.ty, rules));
            self.ir.debug.variables.push(debug::Variable { declaration, ty, home: Home::Global(storage.into()) });
        }
    }

    /// Comes last, when it is known which constants the module can hold without asking more of the device.
    pub fn describe_constants(&mut self) {
        if !self.describes_data() {
            return;
        }
        let mut requirements = None;
        for (record, value) in std::mem::take(&mut self.debug.local_constants) {
            self.ir.debug.records[record].state =
                self.shown_value(value, &mut requirements).map_or(State::Unavailable, State::Value);
        }
        for variable in self.hir.globals.iter().map(|&variable| &self.hir[variable]) {
            if let (Storage::Constant, Some(value), false) = (variable.storage, variable.value, variable.span.is_none())
            {
                let value = self.shown_value(value, &mut requirements);
                self.describe_global(variable, None, value);
            }
        }
    }

    fn shown_value(&mut self, constant: ConstantId, requirements: &mut Option<Requirements>) -> Option<Id> {
        if let Some(used) = self.constants[constant] {
            return Some(used);
        }
        let hir::Constant { ty, specialized, .. } = self.hir.constants[constant];
        let contents = self.hir.types.contents(ty);
        let is_plain = !specialized
            && !contents.intersects(Contents::COOPERATIVE | Contents::REFERENCE | Contents::SPECIALIZED_ARRAY);
        let mut is_free = |scalar: Scalar| {
            let capability = match scalar {
                Scalar::Bool | Scalar::I32 | Scalar::U32 | Scalar::F32 => return true,
                Scalar::I8 | Scalar::U8 => Capability::Int8,
                Scalar::I16 | Scalar::U16 => Capability::Int16,
                Scalar::I64 | Scalar::U64 => Capability::Int64,
                Scalar::F16 => Capability::Float16,
                Scalar::F64 => Capability::Float64,
                _ => return false,
            };
            requirements.get_or_insert_with(|| chiaro_ir::requirements(&self.ir).unwrap_or_default()).has(capability)
        };
        (is_plain && self.hir.types.leaves(ty) <= SHOWN_SCALARS && contents.scalars().all(&mut is_free))
            .then(|| self.constant(constant))
    }
}
