//! A module, and how instructions enter it.

use std::hash::{Hash, Hasher};
use std::ops::Index;

use chiaro_base::{Arena, Pool};
use chiaro_spirv::{Capability, Decoration, ExecutionModel, MemoryModel, Op, StorageClass, Target};
use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};

use crate::debug::{DebugInfo, LocationId, Record, ScopeId};
use crate::{Id, Instruction, Operand, RECORD, string_operands};

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Id,
    /// The last one ends the block. A merge instruction stands directly before it.
    pub instructions: Vec<Id>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// The `OpFunction`.
    pub id: Id,
    pub parameters: Vec<Id>,
    /// Each comes after those that dominate it. The first starts with the function's variables.
    pub blocks: Vec<Block>,
    /// What the source calls this function.
    pub scope: Option<ScopeId>,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
    pub interface: Vec<Id>,
}

#[derive(Clone)]
pub struct Module {
    pub target: Target,
    pub memory_model: MemoryModel,
    /// What to declare even though no instruction calls for it.
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    /// `OpExecutionMode` and `OpExecutionModeId`.
    pub modes: Vec<Id>,
    /// `OpName` and `OpMemberName`.
    pub names: Vec<Id>,
    /// `OpDecorate` and its kin.
    pub annotations: Vec<Id>,
    /// Imports, strings, types, constants and variables. Only a pointer type may be named before its place here.
    pub globals: Vec<Id>,
    pub functions: Vec<Function>,
    pub debug: DebugInfo,
    /// The first instruction that was read without knowing which of its words are ids. Such a module can be looked
    /// at, but not written.
    pub unknown: Option<Id>,

    pub(crate) instructions: Arena<Id, Instruction>,
    pub(crate) operands: Pool<Operand>,
    pub(crate) interned: HashTable<Id>,
    /// By element, length and stride.
    pub(crate) strided_arrays: FxHashMap<(Id, Option<Id>, u32), Id>,
}

impl Module {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            memory_model: MemoryModel::GLSL450,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            entry_points: Vec::new(),
            modes: Vec::new(),
            names: Vec::new(),
            annotations: Vec::new(),
            globals: Vec::new(),
            functions: Vec::new(),
            debug: DebugInfo::default(),
            unknown: None,
            instructions: Arena::default(),
            operands: Pool::default(),
            interned: HashTable::with_capacity(256),
            strided_arrays: FxHashMap::default(),
        }
    }

    /// Makes room for about `count` more instructions.
    pub fn reserve(&mut self, count: usize) {
        self.instructions.reserve(count);
        self.operands.reserve(2 * count);
    }

    /// The id of the next instruction to be made. Ids ascend.
    pub fn next_id(&self) -> Id {
        self.instructions.next_id()
    }

    /// Makes an instruction, which the caller puts in its place. It has a result if it has a type or is a label.
    #[inline]
    pub fn add(
        &mut self,
        op: Op,
        ty: Option<Id>,
        operands: impl IntoIterator<Item = Operand>,
        location: LocationId,
    ) -> Id {
        let (has_result, operands) = (ty.is_some() || op == Op::Label, self.operands.push(operands));
        self.instructions.push(Instruction { op, has_result, ty, operands, location })
    }

    /// Makes the instruction that marks where `record` takes effect.
    pub fn add_record(&mut self, record: Record, location: LocationId) -> Id {
        let index = self.debug.records.push(record).index();
        self.add(RECORD, None, [Operand::Literal(index as u32)], location)
    }

    /// Declares a global that is distinct from all others: a struct, a variable or a specialisation constant.
    pub fn add_global(&mut self, op: Op, ty: Option<Id>, operands: &[Operand], location: LocationId) -> Id {
        let id = self.add(op, ty, operands.iter().copied(), location);
        self.instructions[id].has_result = true;
        self.globals.push(id);
        id
    }

    /// The one global with this content.
    pub fn intern(&mut self, op: Op, ty: Option<Id>, operands: &[Operand]) -> Id {
        self.find(op, ty, operands).unwrap_or_else(|| {
            let id = self.add_global(op, ty, operands, LocationId::NONE);
            self.remember(id);
            id
        })
    }

    /// What [`intern`](Self::intern) would return, if that exists.
    pub fn find(&self, op: Op, ty: Option<Id>, operands: &[Operand]) -> Option<Id> {
        let wanted = (op, ty, operands);
        self.interned.find(hash(wanted), |&id| (self[id].op, self[id].ty, self.operands(id)) == wanted).copied()
    }

    fn remember(&mut self, id: Id) {
        let Self { instructions, operands, interned, .. } = self;
        let hash_of = |&id: &Id| hash((instructions[id].op, instructions[id].ty, &operands[instructions[id].operands]));
        interned.insert_unique(hash_of(&id), id, hash_of);
    }

    /// A pointer type whose pointee may contain it. Until it is [completed](Self::complete_pointer), only other types
    /// may name it.
    pub fn forward_pointer(&mut self, class: StorageClass) -> Id {
        let id = self.next_id();
        self.add(Op::TypePointer, None, [Operand::literal(class), id.into()], LocationId::NONE);
        self.instructions[id].has_result = true;
        id
    }

    pub fn complete_pointer(&mut self, pointer: Id, pointee: Id) {
        self.operands[self.instructions[pointer].operands][1] = pointee.into();
        self.globals.push(pointer);
        self.remember(pointer);
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, literals: &[u32]) {
        self.annotate(Op::Decorate, target, None, decoration, literals.iter().copied().map(Operand::Literal));
    }

    /// Adds a decoration in the form `op`, which must be one for members if there is a `member`.
    pub fn annotate(
        &mut self,
        op: Op,
        target: Id,
        member: Option<u32>,
        decoration: Decoration,
        parameters: impl IntoIterator<Item = Operand>,
    ) {
        let head = [Some(target.into()), member.map(Operand::Literal), Some(Operand::literal(decoration))];
        let id = self.add(op, None, head.into_iter().flatten().chain(parameters), LocationId::NONE);
        self.annotations.push(id);
    }

    pub fn name(&mut self, target: Id, member: Option<u32>, name: &str) {
        let op = if member.is_some() { Op::MemberName } else { Op::Name };
        let operands = [target.into()].into_iter().chain(member.map(Operand::Literal)).chain(string_operands(name));
        let id = self.add(op, None, operands, LocationId::NONE);
        self.names.push(id);
    }

    #[inline]
    pub fn operands(&self, id: Id) -> &[Operand] {
        &self.operands[self[id].operands]
    }

    #[inline]
    pub(crate) fn operands_mut(&mut self, id: Id) -> &mut [Operand] {
        &mut self.operands[self.instructions[id].operands]
    }

    /// The operands of `id` that are ids.
    #[inline]
    pub fn uses(&self, id: Id) -> impl Iterator<Item = Id> {
        self.operands(id).iter().filter_map(|operand| operand.as_id())
    }

    /// The operand at `index`, if there is one and it is an id.
    #[inline]
    pub fn id_at(&self, id: Id, index: usize) -> Option<Id> {
        self.operands(id).get(index)?.as_id()
    }

    /// The operand at `index`, if there is one and it is a literal.
    #[inline]
    pub fn literal_at(&self, id: Id, index: usize) -> Option<u32> {
        self.operands(id).get(index)?.as_literal()
    }

    /// The instructions in the blocks of all functions.
    pub fn code(&self) -> impl Iterator<Item = Id> {
        let blocks = self.functions.iter().flat_map(|function| &function.blocks);
        blocks.flat_map(|block| block.instructions.iter().copied())
    }
}

impl Index<Id> for Module {
    type Output = Instruction;

    #[inline]
    fn index(&self, id: Id) -> &Instruction {
        &self.instructions[id]
    }
}

fn hash(key: (Op, Option<Id>, &[Operand])) -> u64 {
    let mut hasher = FxHasher::default();
    key.hash(&mut hasher);
    hasher.finish()
}
