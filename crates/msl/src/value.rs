//! Decides which values are written where they are used, and which get a variable.
//!
//! A value that is only used in its own block waits as text. It gets a variable after all if an instruction comes
//! between that it must not be moved past, or if its text grows long. That also bounds the depth of its brackets.

use chiaro_base::IdMap;
use chiaro_ir::{Block, Function, Id};
use chiaro_spirv::Op;
use rustc_hash::FxHashMap;

use crate::expression::Expression;
use crate::survey::is_transparent;
use crate::writer::Writer;

pub(crate) const LONGEST_EXPRESSION: usize = 160;
/// Of an access that is repeated for each use.
const LONGEST_REPEAT: usize = 40;
/// Each effect is compared with those of all values that wait.
const MOST_WAITING: usize = 64;

/// A set of kinds of memory. Local variables share the bits that have no name.
pub(crate) type Memory = u64;
/// Buffers, textures and threadgroup memory.
pub(crate) const SHARED: Memory = 1;
/// Neighbouring invocations. What reads them must not become conditional.
pub(crate) const NEIGHBOURS: Memory = 2;
/// Private variables, outputs, and what parameters point to.
pub(crate) const THREAD: Memory = 4;

pub(crate) fn local_memory(variable: Id) -> Memory {
    8 << (variable.index() % 61)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Effects {
    pub reads: Memory,
    pub writes: Memory,
}

impl Effects {
    pub fn add(&mut self, other: Self) {
        *self = Self { reads: self.reads | other.reads, writes: self.writes | other.writes };
    }

    fn conflict_with(self, other: Self) -> bool {
        self.writes & (other.reads | other.writes) != 0 || self.reads & other.writes != 0
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    pub count: u32,
    /// Some are outside the value's block.
    pub are_elsewhere: bool,
    /// One is a phi or a store, which has a variable of its own.
    is_assigned: bool,
    home: Option<Id>,
}

struct Waiting {
    expression: Expression,
    effects: Effects,
    remaining: u32,
    location: chiaro_ir::debug::LocationId,
}

#[derive(Default)]
pub(crate) struct Values {
    pub uses: IdMap<Id, Uses>,
    waiting: FxHashMap<Id, Waiting>,
    /// The waiting values that have effects, oldest first.
    ordered: Vec<(Id, Effects)>,
    /// Of what has been gathered for the instruction being written.
    pub effects: Effects,
}

impl Writer<'_> {
    pub fn count_uses(&mut self, function: &Function, block_of: impl Fn(Id) -> usize) {
        let (module, mut used) = (self.module, Vec::new());
        for block in &function.blocks {
            block.instructions.iter().for_each(|&id| self.values.uses[id].home = Some(block.label));
        }
        for (block, &id) in
            function.blocks.iter().flat_map(|block| block.instructions.iter().map(move |id| (block, id)))
        {
            match module[id].op {
                _ if is_transparent(module, id) => {}
                // A call of printf that is left out needs no operands.
                Op::ExtInst if Some(self.operand(id, 0)) != self.glsl => {}
                Op::Phi => {
                    let sources = crate::phi::sources(module, id);
                    let is_needed =
                        |&(value, from): &(Id, Id)| !self.is_condition(&function.blocks[block_of(from)], value);
                    used.extend(sources.filter(is_needed));
                }
                _ if self.repeats_one_operand(id) => used.push((self.operand(id, 0), block.label)),
                _ => used.extend(module.uses(id).map(|value| (value, block.label))),
            }
            while let Some((value, label)) = used.pop() {
                if is_transparent(module, value) {
                    used.extend(module.uses(value).map(|part| (part, label)));
                }
                let uses = &mut self.values.uses[value];
                uses.count += 1;
                uses.are_elsewhere |= uses.home != Some(label);
                uses.is_assigned |= matches!(module[id].op, Op::Phi | Op::Store);
            }
        }
    }

    /// Whether `block` branches on `value`, so that each of its edges knows what that is.
    pub fn is_condition(&self, block: &Block, value: Id) -> bool {
        let branch = block.terminator();
        self.module[branch].op == Op::BranchConditional
            && self.operand(branch, 0) == value
            && self.operand(branch, 1) != self.operand(branch, 2)
    }

    /// A swizzle of one vector, or a vector of one scalar.
    pub fn repeats_one_operand(&self, id: Id) -> bool {
        let (module, first) = (self.module, self.operand(id, 0));
        let is_splat =
            || module[self.type_of(id)].op == Op::TypeVector && module[self.type_of(first)].op != Op::TypeVector;
        (module[id].op == Op::VectorShuffle || module[id].op == Op::CompositeConstruct && is_splat())
            && module.uses(id).all(|other| other == first)
    }

    /// The text of `id`, for one of its uses.
    pub fn value(&mut self, id: Id) -> Expression {
        if let Some(waiting) = self.values.waiting.get_mut(&id) {
            self.values.effects.add(waiting.effects);
            waiting.remaining -= 1;
            if waiting.remaining > 0 {
                return waiting.expression.clone();
            }
            return self.stop_waiting(id).map(|waiting| waiting.expression).unwrap_or_default();
        }
        if let Some(name) = self.local(id) {
            return name.into();
        }
        if is_transparent(self.module, id) { self.address(id) } else { self.constant(id) }
    }

    pub fn argument(&mut self, instruction: Id, index: usize) -> Expression {
        self.value(self.operand(instruction, index))
    }

    /// The text of `id`, which may be written several times within one statement.
    pub fn repeatable(&mut self, id: Id) -> Expression {
        if self.values.waiting.get(&id).is_some_and(|waiting| !is_cheap(&waiting.expression, waiting.effects)) {
            self.spill(id);
        }
        self.value(id)
    }

    /// The text of `id`, for a place where it may not be evaluated.
    pub fn skippable(&mut self, id: Id) -> Expression {
        let must_run = |waiting: &Waiting| waiting.effects.writes != 0 || waiting.effects.reads & NEIGHBOURS != 0;
        if self.values.waiting.get(&id).is_some_and(must_run) {
            self.spill(id);
        }
        self.value(id)
    }

    /// Notes effects of the instruction being written. Its operands must have been taken.
    pub fn touch(&mut self, reads: Memory, writes: Memory) {
        let effects = Effects { reads, writes };
        while let Some(&(id, _)) = self.values.ordered.iter().find(|(_, other)| other.conflict_with(effects)) {
            self.spill(id);
        }
        self.values.effects.add(effects);
        self.body.effects.add(effects);
    }

    /// Before control leaves the block.
    pub fn flush(&mut self) {
        while let Some(&(id, _)) = self.values.ordered.first() {
            self.spill(id);
        }
    }

    fn stop_waiting(&mut self, id: Id) -> Option<Waiting> {
        self.values.ordered.retain(|&(other, _)| other != id);
        self.values.waiting.remove(&id)
    }

    /// Gives `id` a variable, if it is waiting.
    pub fn spill(&mut self, id: Id) {
        if let Some(waiting) = self.stop_waiting(id) {
            let location = std::mem::replace(&mut self.location, waiting.location);
            self.assign(id, waiting.expression);
            self.location = location;
        }
    }

    /// Makes `expression` the value of `id`.
    pub fn define(&mut self, id: Id, expression: Expression) {
        let (uses, effects) = (self.values.uses[id], self.values.effects);
        if uses.count == 0 {
            if effects.writes != 0 {
                self.statement(expression.text);
            }
            return;
        }
        let is_named = !uses.is_assigned && self.notes.is_a_variable(id);
        let can_wait =
            if uses.count == 1 { expression.text.len() <= LONGEST_EXPRESSION } else { is_cheap(&expression, effects) };
        if uses.are_elsewhere || is_named || !can_wait {
            return self.assign(id, expression);
        }
        if effects != Effects::default() {
            if self.values.ordered.len() == MOST_WAITING {
                self.spill(self.values.ordered[0].0);
            }
            self.values.ordered.push((id, effects));
        }
        self.values.waiting.insert(id, Waiting { expression, effects, remaining: uses.count, location: self.location });
    }
}

/// Whether `expression` is a short access to memory that no other invocation changes.
fn is_cheap(expression: &Expression, effects: Effects) -> bool {
    effects.writes == 0
        && effects.reads & (SHARED | NEIGHBOURS) == 0
        && expression.text.len() <= LONGEST_REPEAT
        && !expression.text.contains(['(', ' '])
}
