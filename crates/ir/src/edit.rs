//! Changing a module while its decorations and debug records stay true.
//!
//! There are no lists of uses. [`Editor::replace`] only notes what stands for what; a pass that walks in order
//! [updates](Editor::update) each instruction as it comes to it, and the [phis](Editor::update_phis) at the end.
//! Records follow replacements whenever they are read.

use std::ops::{Deref, DerefMut};

use chiaro_base::IdMap;
use chiaro_spirv::{BuiltIn, Decoration, Op};
use smallvec::SmallVec;

use crate::debug::{LocationId, Record, State};
use crate::{Function, Id, Module, Operand};

bitflags::bitflags! {
    /// What the decorations of an id, and of its members, mean to a pass.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const NON_UNIFORM = 1 << 0;
        const RELAXED = 1 << 1;
        const PRECISE = 1 << 2;
        /// Volatile or coherent: the memory may change between any two accesses.
        const VOLATILE = 1 << 3;
        const BUFFER_BLOCK = 1 << 4;
        /// Matters to the pipeline even if no code uses it.
        const PINNED = 1 << 5;
        const OTHER = 1 << 6;
    }
}

pub struct Editor<'a> {
    module: &'a mut Module,
    replacements: IdMap<Id, Option<Id>>,
    marks: IdMap<Id, Marks>,
    /// From a target to its last annotation or name, and from each of those to the one before.
    notes: IdMap<Id, Option<Id>>,
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a mut Module) -> Self {
        let notes: Vec<_> = module.annotations.iter().chain(&module.names).copied().collect();
        let mut editor =
            Self { module, replacements: IdMap::default(), marks: IdMap::default(), notes: IdMap::default() };
        notes.into_iter().for_each(|note| editor.index_note(note));
        editor
    }

    fn index_note(&mut self, note: Id) {
        if let Some(target) = self.id_at(note, 0) {
            self.notes[note] = self.notes[target].replace(note);
            self.marks[target] |= marks_of(self.module, note);
        }
    }

    #[inline]
    pub fn marks(&self, id: Id) -> Marks {
        self.marks[id]
    }

    /// Adds a decoration without parameters.
    pub fn mark(&mut self, id: Id, decoration: Decoration) {
        let note = self.next_id();
        self.module.decorate(id, decoration, &[]);
        self.index_note(note);
    }

    /// Makes `value` non-uniform, unless it is the same everywhere by its nature.
    pub fn mark_non_uniform(&mut self, value: Id) {
        let is_fixed = matches!(self[value].op, Op::Undef | Op::Variable) || self.is_constant(value);
        if !is_fixed && !self.marks[value].contains(Marks::NON_UNIFORM) {
            self.mark(value, Decoration::NonUniform);
        }
    }

    /// Whether `id` is a constant, be it one that can be specialised.
    #[inline]
    pub fn is_constant(&self, id: Id) -> bool {
        (Op::ConstantTrue..=Op::SpecConstantOp).contains(&self[id].op)
    }

    /// From now on `new` stands for `old`, which the caller takes out of its block.
    pub fn replace(&mut self, old: Id, new: Id) {
        let new = self.resolve(new);
        if new != old {
            self.replacements[old] = Some(new);
            if self.marks[old].contains(Marks::NON_UNIFORM) {
                self.mark_non_uniform(new);
            }
        }
    }

    /// What stands for `id` now.
    #[inline]
    pub fn resolve(&mut self, id: Id) -> Id {
        resolve(&mut self.replacements, id)
    }

    /// Brings the operands of `id` up to date.
    #[inline]
    pub fn update(&mut self, id: Id) {
        for operand in self.module.operands_mut(id) {
            if let Operand::Id(id) = operand {
                *id = resolve(&mut self.replacements, *id);
            }
        }
    }

    pub fn update_phis(&mut self, function: &Function) {
        for block in &function.blocks {
            let count = block.phis(self).len();
            block.instructions[..count].iter().for_each(|&phi| self.update(phi));
        }
    }

    pub fn update_all(&mut self, function: &Function) {
        function.blocks.iter().flat_map(|block| &block.instructions).for_each(|&id| self.update(id));
    }

    /// Spells `id` in another way. Its value must stay the same, since records may name it.
    pub fn rewrite(&mut self, id: Id, op: Op, operands: &[Operand]) {
        self.module.instructions[id].op = op;
        if self.operands(id).len() == operands.len() {
            self.module.operands_mut(id).copy_from_slice(operands);
        } else {
            self.module.instructions[id].operands = self.module.operands.push(operands.iter().copied());
        }
    }

    pub fn set_operand(&mut self, id: Id, index: usize, operand: impl Into<Operand>) {
        self.module.operands_mut(id)[index] = operand.into();
    }

    /// Passes each operand of `id` that is an id through `map`.
    #[inline]
    pub fn map_operands(&mut self, id: Id, mut map: impl FnMut(Id) -> Id) {
        for operand in self.module.operands_mut(id) {
            if let Operand::Id(id) = operand {
                *id = map(*id);
            }
        }
    }

    pub fn set_type(&mut self, id: Id, ty: Id) {
        self.module.instructions[id].ty = Some(ty);
    }

    pub fn set_location(&mut self, id: Id, location: LocationId) {
        self.module.instructions[id].location = location;
    }

    /// A new instruction like `id`, with its decorations and its name. It must not be a record.
    #[inline]
    pub fn copy(&mut self, id: Id) -> Id {
        let copy = self.copy_bare(id);
        let mut next = self.notes[id];
        while let Some(note) = next {
            let copied = self.copy_bare(note);
            self.set_operand(copied, 0, copy);
            if self[note].op == Op::Name { &mut self.module.names } else { &mut self.module.annotations }.push(copied);
            self.index_note(copied);
            next = self.notes[note];
        }
        copy
    }

    #[inline]
    fn copy_bare(&mut self, id: Id) -> Id {
        let mut instruction = self[id];
        instruction.operands = self.module.operands.repeat(instruction.operands);
        self.module.instructions.push(instruction)
    }

    /// The record that `id` marks, if it marks one, naming what stands for its value now.
    #[inline]
    pub fn current_record(&mut self, id: Id) -> Option<Record> {
        let record = *self.record(id)?;
        Some(Record { state: record.state.map(|value| self.resolve(value)), ..record })
    }

    /// Changes what the record that `id` marks says.
    pub fn restate(&mut self, id: Id, state: State) {
        if let Some(index) = self.literal_at(id, 0) {
            self.module.debug.records.values_mut()[index as usize].state = state;
        }
    }

    /// A record like `whole`, about the part of it that `path` leads to.
    pub fn record_of_part(&mut self, whole: Record, path: &[u32], state: State, location: LocationId) -> Id {
        let path: SmallVec<[u32; 8]> = self.debug.paths[whole.path].iter().chain(path).copied().collect();
        let path = self.debug.paths.push(path);
        self.add_record(Record { path, state, ..whole }, location)
    }

    /// Ends the editing. Globals that are not `kept` go, with all that is said of whatever is not.
    pub fn finish(self, is_kept: impl Fn(Id) -> bool) {
        let module = self.module;
        let (mut names, mut annotations) = (std::mem::take(&mut module.names), std::mem::take(&mut module.annotations));
        for notes in [&mut names, &mut annotations] {
            notes.retain(|&note| module.uses(note).all(&is_kept));
        }
        (module.names, module.annotations) = (names, annotations);
        module.globals.retain(|&id| is_kept(id));
        module.interned.retain(|&mut id| is_kept(id));
        module.strided_arrays.retain(|_, &mut id| is_kept(id));
        module.entry_points.iter_mut().for_each(|entry_point| entry_point.interface.retain(|&id| is_kept(id)));
        module.debug.forget_globals(is_kept);
    }
}

#[inline]
fn resolve(replacements: &mut IdMap<Id, Option<Id>>, mut id: Id) -> Id {
    while let Some(next) = replacements[id] {
        // Halving the path keeps long chains of replacements cheap.
        let Some(further) = replacements[next] else { return next };
        replacements[id] = Some(further);
        id = further;
    }
    id
}

fn marks_of(module: &Module, note: Id) -> Marks {
    let at = match module[note].op {
        Op::Name | Op::MemberName => return Marks::empty(),
        Op::MemberDecorate => 2,
        Op::Decorate => 1,
        _ => return Marks::OTHER,
    };
    match (Decoration(module.literal_at(note, at).unwrap_or(u32::MAX)), module.literal_at(note, at + 1).map(BuiltIn)) {
        (Decoration::NonUniform, _) => Marks::NON_UNIFORM,
        (Decoration::RelaxedPrecision, _) => Marks::RELAXED,
        (Decoration::NoContraction, _) => Marks::PRECISE,
        (Decoration::BufferBlock, _) => Marks::BUFFER_BLOCK,
        (Decoration::Volatile | Decoration::Coherent, _) | (Decoration::BuiltIn, Some(BuiltIn::HelperInvocation)) => {
            Marks::VOLATILE
        }
        (Decoration::LinkageAttributes, _) | (Decoration::BuiltIn, Some(BuiltIn::WorkgroupSize)) => Marks::PINNED,
        _ => Marks::OTHER,
    }
}

impl Deref for Editor<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl DerefMut for Editor<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}
