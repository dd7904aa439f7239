//! One walk in order that folds instructions and branches, reuses earlier results, and forwards loads and stores.
//!
//! Blocks that folded branches no longer reach are passed over, and phis ignore them, so constants go through any
//! number of selections at once.

use std::hash::{Hash, Hasher};

use chiaro_base::IdMap;
use chiaro_ir::{Block, Editor, Flow, Function, Id, Marks, Operand, RECORD};
use chiaro_spirv::Op;
use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::build::{self, operand, sources, type_of};
use crate::effects::{Effect, Memory, effect, memory};
use crate::facts::Facts;
use crate::forward::Contents;
use crate::{constant, fold};

pub(crate) fn run(ir: &mut Editor, facts: &Facts, functions: &mut [Function]) -> bool {
    let mut simplifier = Simplifier {
        ir,
        facts,
        flow: Flow::default(),
        homes: IdMap::default(),
        results: HashTable::new(),
        contents: Contents::default(),
        exits: Vec::new(),
        has_changed_flow: false,
    };
    functions.iter_mut().for_each(|function| simplifier.function(function));
    simplifier.has_changed_flow
}

/// Where control can go from a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    /// The block is not reached, or not yet.
    Nowhere,
    Only(usize),
    Anywhere,
}

struct Simplifier<'a, 'module> {
    ir: &'a mut Editor<'module>,
    facts: &'a Facts,
    /// From before the walk. Folding only removes edges, so what dominated then still does.
    flow: Flow,
    /// The block of each instruction that the walk has kept.
    homes: IdMap<Id, Option<u32>>,
    /// The latest instruction to compute each pure expression, with its hash.
    results: HashTable<(Id, u32)>,
    contents: Contents,
    exits: Vec<Exit>,
    has_changed_flow: bool,
}

impl Simplifier<'_, '_> {
    fn function(&mut self, function: &mut Function) {
        self.flow.analyze(self.ir, function);
        self.results = HashTable::with_capacity(function.blocks.iter().map(|block| block.instructions.len()).sum());
        self.exits.clear();
        self.exits.resize(function.blocks.len(), Exit::Nowhere);
        let mut previous = None;
        for index in 0..function.blocks.len() {
            let predecessors = self.flow.predecessors(index);
            if index > 0 && !predecessors.iter().any(|&source| self.leads(source, index)) {
                continue;
            }
            let is_foreign =
                |&source: &usize| Some(source) != previous && (source >= index || self.leads(source, index));
            if index == 0 || predecessors.iter().any(is_foreign) {
                self.contents.forget_all();
            }
            function.blocks[index].instructions.retain(|&id| self.visit(id, index));
            self.exits[index] = self.fold_branch(&mut function.blocks, index);
            previous = Some(index);
        }
        self.ir.update_phis(function);
    }

    fn leads(&self, source: usize, target: usize) -> bool {
        self.exits[source] == Exit::Anywhere || self.exits[source] == Exit::Only(target)
    }

    /// Returns whether the instruction stays.
    fn visit(&mut self, id: Id, block: usize) -> bool {
        let op = self.ir[id].op;
        if op == RECORD {
            return true;
        }
        self.ir.update(id);
        let replacement = match op {
            Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge => return true,
            Op::Store => return self.store(id),
            Op::Load => self.load(id, block),
            Op::Phi => self.only_value(id, block),
            _ => self.compute(id, block),
        };
        match replacement {
            Some(value) => self.ir.replace(id, value),
            None => self.homes[id] = Some(block as u32),
        }
        replacement.is_none()
    }

    fn compute(&mut self, id: Id, block: usize) -> Option<Id> {
        match effect(self.ir, self.facts, id) {
            // A decoration may change the rounding, or promise something of the operands.
            Effect::Cheap | Effect::Pure if !self.ir.marks(id).contains(Marks::OTHER) => {
                return fold::fold(self.ir, self.facts, id).or_else(|| self.earlier_result(id, block));
            }
            Effect::Meets => self.contents.forget_shared(),
            Effect::Unknown => self.contents.forget_all(),
            _ => {}
        }
        None
    }

    fn load(&mut self, load: Id, block: usize) -> Option<Id> {
        let pointer = operand(self.ir, load, 0);
        match memory(self.ir, self.facts, load) {
            Memory::Constant => return self.earlier_result(load, block),
            // It may be what acquires other memory.
            Memory::Volatile => self.contents.forget_shared(),
            memory => match self.contents.get(pointer, memory) {
                Some(value) => return Some(value),
                None => self.contents.learn(pointer, load),
            },
        }
        None
    }

    fn store(&mut self, store: Id) -> bool {
        let (pointer, value) = (operand(self.ir, store, 0), operand(self.ir, store, 1));
        let memory = memory(self.ir, self.facts, store);
        let changes_nothing = matches!(memory, Memory::Own(_))
            && (self.ir[value].op == Op::Undef || self.contents.get(pointer, memory) == Some(value));
        if !changes_nothing {
            self.contents.store(pointer, memory, value);
        }
        !changes_nothing
    }

    /// The one value that `phi` can have, if there is one.
    fn only_value(&mut self, phi: Id, block: usize) -> Option<Id> {
        let (mut only, mut may_be_undefined) = (None, false);
        for (value, from) in sources(self.ir, phi) {
            let source = self.flow.position(from);
            if value == phi || source < block && !self.leads(source, block) {
                continue;
            }
            if self.ir[value].op == Op::Undef {
                may_be_undefined = true;
            } else if *only.get_or_insert(value) != value {
                return None;
            }
        }
        let Some(value) = only else {
            let ty = type_of(self.ir, phi);
            return Some(self.ir.undefined(ty));
        };
        let is_at_hand = match self.homes[value] {
            Some(home) => home as usize != block && self.flow.dominates(home as usize, block),
            None => self.ir.is_constant(value) || matches!(self.ir[value].op, Op::FunctionParameter | Op::Variable),
        };
        (!may_be_undefined || is_at_hand).then_some(value)
    }

    /// An instruction that has computed what `id` would. If there is none, `id` is noted as doing so.
    fn earlier_result(&mut self, id: Id, block: usize) -> Option<Id> {
        let ir = &*self.ir;
        let (op, ty, operands) = (ir[id].op, ir[id].ty, ir.operands(id));
        let swapped = match *operands {
            [left, right] if fold::is_commutative(op) => Some([right, left]),
            _ => None,
        };
        let word =
            |operand: &Operand| operand.as_id().map_or(operand.as_literal().unwrap_or(0), |id| id.index() as u32);
        let mut hasher = FxHasher::default();
        (op, ty).hash(&mut hasher);
        match swapped {
            Some([right, left]) => hasher
                .write_u64(u64::from(word(&left).min(word(&right))) << 32 | u64::from(word(&left).max(word(&right)))),
            None => operands.iter().for_each(|operand| hasher.write_u32(word(operand))),
        }
        let hash = hasher.finish() as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let marks = |id| ir.marks(id) - Marks::NON_UNIFORM;
        let is_same = |&(other, other_hash): &(Id, u32)| {
            (other_hash, ir[other].op, ir[other].ty) == (hash, op, ty)
                && (ir.operands(other) == operands || swapped.is_some_and(|swapped| ir.operands(other) == swapped))
                && marks(other) == marks(id)
        };
        let entry =
            self.results.entry(spread(hash), is_same, |&(_, hash)| spread(hash)).or_insert((id, hash)).into_mut();
        if self.homes[entry.0].is_some_and(|home| self.flow.dominates(home as usize, block)) {
            return Some(entry.0);
        }
        entry.0 = id;
        None
    }

    fn fold_branch(&mut self, blocks: &mut [Block], index: usize) -> Exit {
        let (ir, flow) = (&mut *self.ir, &self.flow);
        let (terminator, node) = (blocks[index].terminator(), &flow[index]);
        fold::fold_negated_condition(ir, terminator);
        let Some(label) = only_target(ir, &blocks[index]) else { return Exit::Anywhere };
        let target = flow.position(label);
        let was_conditional = ir[terminator].op != Op::Branch;
        let is_plain = |header: usize| flow[header].merge.is_some_and(|merge| flow.is_entered_plainly(header, merge));
        // The header, if this block has a back edge that is never taken.
        let ended = flow.successors(index).iter().copied().find(|&header| header <= index && header != target);
        match (ended, node.merge, node.continue_target) {
            (Some(header), ..) if runs_once(flow, header, index) => {
                build::drop_merge(ir, &mut blocks[header]);
                build::end_with_branch(ir, &mut blocks[index], label);
            }
            (Some(_), ..) => return Exit::Anywhere,
            (_, Some(merge), Some(next)) if target == merge || !flow.is_reachable(next) && is_plain(index) => {
                build::end_with_branch(ir, &mut blocks[index], label);
            }
            _ if !was_conditional => return Exit::Anywhere,
            (_, None, _) | (_, _, Some(_)) => ir.rewrite(terminator, Op::Branch, &[label.into()]),
            (_, Some(merge), None) if target == merge || is_plain(index) => {
                build::end_with_branch(ir, &mut blocks[index], label)
            }
            // Something breaks out of the construct, so it has to stay.
            _ if ir[terminator].op == Op::Switch && ir.operands(terminator).len() > 2 => {
                let zero = ir.uint(0);
                ir.rewrite(terminator, Op::Switch, &[zero.into(), label.into()]);
            }
            _ => return Exit::Anywhere,
        }
        self.has_changed_flow = true;
        Exit::Only(target)
    }
}

/// Whether the loop of `header` is plain code once `latch` no longer goes back: nothing breaks or continues.
fn runs_once(flow: &Flow, header: usize, latch: usize) -> bool {
    let (Some(merge), Some(next)) = (flow[header].merge, flow[header].continue_target) else { return false };
    flow.predecessors(merge) == [latch]
        && (header == latch || flow.successors(header).len() == 1 && flow.is_entered_plainly(header, next))
}

/// The label that `block` always goes to.
fn only_target(ir: &Editor, block: &Block) -> Option<Id> {
    let terminator = block.terminator();
    let first = block.targets(ir).next()?;
    if block.targets(ir).all(|label| label == first) {
        return Some(first);
    }
    let known = constant::bits(ir, operand(ir, terminator, 0))?;
    if ir[terminator].op == Op::BranchConditional {
        return ir.id_at(terminator, if known == 0 { 2 } else { 1 });
    }
    let mut cases = ir.operands(terminator)[2..].split_inclusive(|operand| operand.as_id().is_some());
    cases.find(|case| constant::number(case) == known).map_or(Some(first), |case| case.last()?.as_id())
}
