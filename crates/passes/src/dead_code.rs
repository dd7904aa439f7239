//! Removes all that no effect depends on: instructions, local variables with their stores, and whole constructs.
//!
//! As Vulkan allows, a loop without effects is taken to end.

use chiaro_base::IdMap;
use chiaro_ir::debug::State;
use chiaro_ir::{Editor, Flow, Function, Id, RECORD};
use chiaro_spirv::{Op, StorageClass};

use crate::build::{self, operand, sources};
use crate::effects::{Effect, Memory, effect, is_image_read, memory};
use crate::facts::Facts;
use crate::{Goal, records};

pub(crate) fn run(ir: &mut Editor, facts: &Facts, functions: &mut [Function]) -> bool {
    let mut liveness = Liveness::default();
    let mut has_changed_flow = false;
    for function in functions {
        liveness.flow.analyze(ir, function);
        liveness.find_roots(ir, facts, function);
        liveness.spread(ir, function);
        has_changed_flow |= liveness.sweep(ir, function);
    }
    has_changed_flow
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// What is not in a block of the function, and is not one of its private variables, has none and never goes.
    block: Option<u32>,
    is_live: bool,
    /// From a local variable to its last store, and from each store to the one before.
    store: Option<Id>,
}

#[derive(Default)]
struct Liveness {
    flow: Flow,
    entries: IdMap<Id, Entry>,
    waiting: Vec<Id>,
    /// For each block, whether anything in it is live.
    is_needed: Vec<bool>,
}

impl Liveness {
    #[inline]
    fn keep(&mut self, id: Id) {
        if self.is_dead(id) {
            self.entries[id].is_live = true;
            self.waiting.push(id);
        }
    }

    #[inline]
    fn is_dead(&self, id: Id) -> bool {
        self.entries[id].block.is_some() && !self.entries[id].is_live
    }

    fn find_roots(&mut self, ir: &Editor, facts: &Facts, function: &Function) {
        facts.locals(ir, function).for_each(|variable| self.entries[variable].block = Some(0));
        for (index, block) in function.blocks.iter().enumerate() {
            for &id in block.instructions.iter().filter(|&&id| ir[id].op != RECORD) {
                self.entries[id].block = Some(index as u32);
                let is_root = match ir[id].op {
                    Op::Store => match memory(ir, facts, id) {
                        Memory::Own(variable) if self.is_dead(variable) => {
                            self.entries[id].store = self.entries[variable].store.replace(id);
                            false
                        }
                        _ => true,
                    },
                    Op::SelectionMerge | Op::LoopMerge | Op::Unreachable => false,
                    Op::Branch | Op::BranchConditional | Op::Switch => self.is_irregular(index),
                    _ => {
                        effect(ir, facts, id) == Effect::Unknown
                            || facts.goal == Goal::Legality && reads_resource(ir, id)
                    }
                };
                if is_root {
                    self.keep(id);
                }
            }
        }
    }

    /// Whether `block` heads a construct that never ends, or chooses a way that is no break, continue or back edge.
    fn is_irregular(&self, block: usize) -> bool {
        let (flow, successors) = (&self.flow, self.flow.successors(block));
        let is_exit = |&target: &usize| flow[target].is_merge || flow[target].is_continue_target || target <= block;
        flow[block]
            .merge
            .map_or(successors.len() > 1 && !successors.iter().any(is_exit), |merge| !flow.is_reachable(merge))
    }

    fn spread(&mut self, ir: &Editor, function: &Function) {
        self.is_needed.clear();
        self.is_needed.resize(function.blocks.len(), false);
        let terminator = |block: usize| function.blocks[block].terminator();
        while let Some(id) = self.waiting.pop() {
            let Entry { block, store, .. } = self.entries[id];
            let block = block.unwrap_or(0) as usize;
            ir.uses(id).chain(store).for_each(|used| self.keep(used));
            if ir[id].op == Op::Phi {
                sources(ir, id).for_each(|(_, from)| self.keep(terminator(self.flow.position(from))));
            }
            let node = &self.flow[block];
            let (construct, merge, continue_target) = (node.construct, node.merge, node.continue_target);
            if !std::mem::replace(&mut self.is_needed[block], true) {
                // The header of a loop runs in every round, so it counts as inside.
                construct
                    .into_iter()
                    .chain(continue_target.map(|_| block))
                    .for_each(|header| self.keep(terminator(header)));
            }
            if id == terminator(block) {
                // A construct that stays keeps every way out of it and round it.
                for target in merge.into_iter().chain(continue_target).chain(continue_target.map(|_| block)) {
                    for at in 0..self.flow.predecessors(target).len() {
                        self.keep(terminator(self.flow.predecessors(target)[at]));
                    }
                }
            }
        }
    }

    /// Returns whether a construct went.
    fn sweep(&self, ir: &mut Editor, function: &mut Function) -> bool {
        let (mut index, mut has_changed_flow) = (0, false);
        let (mut code, mut lost) = (Vec::new(), Vec::new());
        while index < function.blocks.len() {
            let block = &mut function.blocks[index];
            let phi_count = block.phis(ir).len();
            for (at, &id) in block.instructions.iter().enumerate() {
                if at == phi_count {
                    code.append(&mut lost);
                }
                match ir[id].op {
                    RECORD => records::salvage(ir, id, |value| self.is_dead(value), &mut code),
                    Op::SelectionMerge | Op::LoopMerge => code.push(id),
                    _ => code.extend((!self.is_dead(id) || id == block.terminator()).then_some(id)),
                }
            }
            block.instructions.clear();
            block.instructions.append(&mut code);
            let Some(merge) = self.flow[index].merge.filter(|&merge| merge > index && self.is_dead(block.terminator()))
            else {
                index += 1;
                continue;
            };
            // Whatever the construct assigned has no known value after it.
            let inside = function.blocks[index + 1..merge].iter().flat_map(|block| &block.instructions);
            lost.extend(inside.filter(|&&id| ir[id].op == RECORD));
            lost.iter().for_each(|&id| ir.restate(id, State::Unavailable));
            let label = function.blocks[merge].label;
            build::end_with_branch(ir, &mut function.blocks[index], label);
            (index, has_changed_flow) = (merge, true);
        }
        has_changed_flow
    }
}

fn reads_resource(ir: &Editor, id: Id) -> bool {
    let is_buffer = |pointer: Id| {
        let class = ir[pointer].ty.and_then(|ty| ir.as_pointer(ty)).map(|(class, _)| class);
        matches!(class, Some(StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant))
    };
    is_image_read(ir[id].op) || matches!(ir[id].op, Op::Load | Op::ArrayLength) && is_buffer(operand(ir, id, 0))
}
