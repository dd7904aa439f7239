//! Which variables can become values, and where they need phis.

use chiaro_base::{IdMap, limits};
use chiaro_ir::{Editor, Flow, Function, Id, Limit, Marks};
use chiaro_spirv::Op;
use smallvec::SmallVec;

use crate::build::{self, part_count, pointee};
use crate::effects::is_chain;
use crate::facts::Facts;

/// The sources that the phis of a function may have, and more for each of its instructions. Without a bound, a switch
/// whose cases each set another variable would take the square of its size.
const PHI_SOURCES: usize = 1 << 16;
const PHI_SOURCES_EACH: usize = 4;

pub(super) struct Slot {
    pub variable: Id,
    pub ty: Id,
    pub is_promoted: bool,
    /// The blocks that store to it.
    stores: SmallVec<[usize; 2]>,
    is_accessed: bool,
    /// The block of a store to the whole variable that comes before every other access. No value enters from outside
    /// what that block dominates.
    home: Option<usize>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub slots: Vec<Slot>,
    /// The slot that each pointer leads into.
    pointers: IdMap<Id, Option<u32>>,
    /// The first slot of the function at hand.
    pub first: usize,
}

/// A block where the ways of several stores to a slot meet.
pub(super) struct Join {
    pub block: usize,
    pub slot: usize,
    /// Whether a load may see the value.
    pub needs_phi: bool,
}

impl Survey {
    /// Returns whether the function has any variable.
    pub fn start(&mut self, ir: &Editor, facts: &Facts, function: &Function) -> bool {
        self.first = self.slots.len();
        for variable in facts.locals(ir, function).filter(|&variable| !ir.marks(variable).contains(Marks::VOLATILE)) {
            let Some(ty) = pointee(ir, variable) else { continue };
            self.pointers[variable] = Some(self.slots.len() as u32);
            self.slots.push(Slot {
                variable,
                ty,
                is_promoted: true,
                stores: SmallVec::new(),
                is_accessed: false,
                home: None,
            });
        }
        self.slots.len() > self.first
    }

    /// The slot that `pointer` leads into, if it is promoted.
    #[inline]
    pub fn slot(&self, pointer: Id) -> Option<usize> {
        self.pointers[pointer].map(|slot| slot as usize).filter(|&slot| self.slots[slot].is_promoted)
    }

    pub fn visit(&mut self, ir: &Editor, flow: &Flow, block: usize, id: Id) {
        for (at, pointer) in ir.uses(id).enumerate() {
            let Some(index) = self.slot(pointer) else { continue };
            let slot = &mut self.slots[index];
            let is_whole = pointer == slot.variable;
            match (ir[id].op, at, ir.operands(id).len()) {
                (op, 0, _) if is_chain(op) => {
                    slot.is_promoted = has_value_form(ir, id, pointer);
                    self.pointers[id] = Some(index as u32);
                    continue;
                }
                (Op::Load, 0, 1) => {}
                // Each store to an element would copy the whole of an array that was too long to split.
                (Op::Store, 0, 2) if is_whole || matches!(ir[slot.ty].op, Op::TypeVector | Op::TypeMatrix) => {
                    if is_whole && !slot.is_accessed {
                        slot.home = Some(block);
                    }
                    if slot.stores.last() != Some(&block) {
                        slot.stores.push(block);
                    }
                }
                _ => slot.is_promoted = false,
            }
            slot.is_accessed = true;
            slot.home = slot.home.filter(|&home| flow.dominates(home, block));
        }
    }

    /// The iterated dominance frontiers of the stores, in order of block. A slot whose phis would be too many stays in
    /// memory.
    pub fn joins(&mut self, ir: &Editor, flow: &Flow, function: &Function) -> Vec<Join> {
        let block_count = function.blocks.len();
        let frontiers = frontiers(flow, block_count);
        let (mut joins, mut waiting, mut latest) = (Vec::new(), Vec::new(), vec![usize::MAX; block_count]);
        let mut room = room_for_phis(ir, function);
        for (index, slot) in self.slots.iter_mut().enumerate().skip(self.first).filter(|(_, slot)| slot.is_promoted) {
            let first = joins.len();
            waiting.clear();
            waiting.extend_from_slice(&slot.stores);
            while let Some(source) = waiting.pop().filter(|_| slot.is_promoted) {
                for block in frontiers[source].iter().map(|&block| block as usize) {
                    if std::mem::replace(&mut latest[block], index) != index {
                        let needs_phi = slot.home.is_none_or(|home| home != block && flow.dominates(home, block));
                        let sources = if needs_phi { flow.predecessors(block).len() } else { 0 };
                        slot.is_promoted &= sources <= room && 3 + 2 * sources <= Limit::WORDS.most;
                        room = room.saturating_sub(sources);
                        joins.push(Join { block, slot: index, needs_phi });
                        waiting.extend(needs_phi.then_some(block));
                    }
                }
            }
            if !slot.is_promoted {
                joins.truncate(first);
            }
        }
        joins.sort_by_key(|join| join.block);
        joins
    }
}

fn room_for_phis(ir: &Editor, function: &Function) -> usize {
    let phis = || function.blocks.iter().flat_map(|block| block.phis(ir));
    let others = build::size(ir, &function.blocks) - phis().count();
    let room = (PHI_SOURCES + PHI_SOURCES_EACH * others).min(limits::INSTRUCTIONS.saturating_sub(others));
    room.saturating_sub(phis().map(|&phi| ir.operands(phi).len() / 2).sum())
}

/// Whether an extraction can do what `chain` does: its indices are constants in range, or choose from a vector.
fn has_value_form(ir: &Editor, chain: Id, base: Id) -> bool {
    let step = |ty: Id, index: Id| match ir.as_word(index) {
        Some(index) => ir.part_type(ty, Some(index)).filter(|_| Some(index) < part_count(ir, ty)),
        None => ir.part_type(ty, None).filter(|_| ir[ty].op == Op::TypeVector),
    };
    pointee(ir, base).and_then(|ty| ir.uses(chain).skip(1).try_fold(ty, step)).is_some()
}

fn frontiers(flow: &Flow, block_count: usize) -> Vec<SmallVec<[u32; 4]>> {
    let mut frontiers = vec![SmallVec::new(); block_count];
    for block in (0..block_count).filter(|&block| flow.predecessors(block).len() > 1) {
        for &source in flow.predecessors(block).iter().filter(|&&source| flow.is_reachable(source)) {
            let mut runner = Some(source);
            while let Some(above) = runner
                .filter(|&above| runner != flow[block].dominator && frontiers[above].last() != Some(&(block as u32)))
            {
                frontiers[above].push(block as u32);
                runner = flow[above].dominator;
            }
        }
    }
    frontiers
}
