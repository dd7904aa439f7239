//! Unrolls the loops that ask for it, have one way out, and make a number of rounds that constants decide.
//!
//! Other loops keep their hint, for the driver. So do those that hold a loop which stays, since the driver may know
//! its length from a specialisation constant and copies would only give it more to do. Legalising cannot wait for that.

use chiaro_base::{IdMap, limits};
use chiaro_ir::{Block, Editor, Flow, Function, Id, Marks, Operand};
use chiaro_spirv::{LoopControl, Op};

use crate::build::{self, operand, sources};
use crate::copy::Copier;
use crate::facts::Facts;
use crate::{Goal, constant};

const MOST_ROUNDS: usize = 1024;
/// The instructions that one loop may grow to, for speed and for size.
pub(crate) const MOST_INSTRUCTIONS: usize = 1 << 16;
const MOST_INSTRUCTIONS_FOR_SIZE: usize = 128;
/// The operations between a counter and its test, or its next value.
const EXPRESSION_DEPTH: u32 = 4;

/// Blocks go by their position in the loop, whose header is 0.
struct Loop {
    length: usize,
    /// The block with the way out, and its two targets.
    test: usize,
    stay: Id,
    leave: Id,
    latch: usize,
    /// How often the back edge is taken.
    rounds: usize,
}

pub(crate) fn run(ir: &mut Editor, facts: &Facts, functions: &mut [Function]) -> bool {
    let (mut flow, mut copier, mut counters) = (Flow::default(), Copier::default(), IdMap::default());
    let (mut room, mut has_changed) = (None, false);
    for index in 0..functions.len() {
        if !functions[index].blocks.iter().any(|block| asks_for_unrolling(ir, block)) {
            continue;
        }
        let used = || functions.iter().map(|function| build::size(ir, &function.blocks)).sum();
        let room = room.get_or_insert_with(|| limits::INSTRUCTIONS.saturating_sub(used()));
        let function = &mut functions[index];
        flow.analyze(ir, function);
        let (mut header, mut copies) = (0, Vec::new());
        while header < function.blocks.len() {
            let most = if facts.goal == Goal::Size { MOST_INSTRUCTIONS_FOR_SIZE } else { MOST_INSTRUCTIONS };
            let is_wanted = |header: usize| {
                let mut inside = header + 1..flow[header].merge.unwrap_or(0);
                facts.goal == Goal::Legality || inside.all(|block| flow[block].continue_target.is_none())
            };
            let is_candidate = asks_for_unrolling(ir, &function.blocks[header]) && is_wanted(header);
            let planned = is_candidate.then(|| plan(ir, &flow, function, header, most.min(*room), &mut counters));
            let Some((plan, size)) = planned.flatten() else {
                header += 1;
                continue;
            };
            *room -= size;
            let entry = function.blocks[flow.predecessors(header)[0]].terminator();
            unroll(ir, &mut copier, &mut function.blocks[header..][..plan.length], &plan, entry, &mut copies);
            // The loop that follows at once is entered from a block that has just changed, so it waits its turn.
            header += plan.length + 1;
            has_changed = true;
        }
        function.blocks.append(&mut copies);
        ir.update_all(function);
    }
    has_changed
}

fn asks_for_unrolling(ir: &Editor, block: &Block) -> bool {
    let control = block.merge_instruction(ir).and_then(|merge| ir.literal_at(merge, 2));
    control.is_some_and(|control| LoopControl(control).intersects(LoopControl::Unroll))
}

/// Returns the loop and the instructions that its copies take, which are at most `room`.
fn plan(
    ir: &Editor,
    flow: &Flow,
    function: &Function,
    header: usize,
    room: usize,
    counters: &mut IdMap<Id, Option<u64>>,
) -> Option<(Loop, usize)> {
    let (merge, next) = (flow[header].merge?, flow[header].continue_target?);
    let (&[test], &[entry, latch]) = (flow.predecessors(merge), flow.predecessors(header)) else { return None };
    let is_inside = |block| (header..merge).contains(&block);
    let is_own_branch = test == header || flow[test].construct == Some(header) && flow[test].merge.is_none();
    // The test may lead straight to the continue target. Nothing else may skip a part of the body.
    let never_continues = next == header
        || flow.predecessors(next) == [test]
        || flow.predecessors(next).len() == 1 && flow.is_entered_plainly(header, next);
    let is_simple = is_own_branch
        && never_continues
        && flow.dominates(test, latch)
        && (test == header || flow.successors(header).len() == 1);
    // Other constructs go on naming the header, which will no longer come first.
    let is_named = flow[header].is_merge || flow[header].is_continue_target && next != header;
    (is_simple && !is_named && entry < header && is_inside(test) && is_inside(latch)).then_some(())?;

    let (branch, leave) = (function.blocks[test].terminator(), function.blocks[merge].label);
    let (Op::BranchConditional, &[Operand::Id(condition), Operand::Id(accept), Operand::Id(reject), ..]) =
        (ir[branch].op, ir.operands(branch))
    else {
        return None;
    };
    let (stay, stays_on) = if accept == leave { (reject, 0) } else { (accept, 1) };
    let (phis, latch_label) = (function.blocks[header].phis(ir), function.blocks[latch].label);
    let counter = Counter { ir, phis, latch: latch_label, follows_floats: false };
    let rounds = counter.rounds(condition, stays_on, counters, |_| {})?;
    let size = rounds * build::size(ir, &function.blocks[header..merge]);
    let plan = Loop { length: merge - header, test: test - header, stay, leave, latch: latch - header, rounds };
    (size <= room).then_some((plan, size))
}

/// Runs the scalar arithmetic of a loop's phis.
pub(crate) struct Counter<'a> {
    pub ir: &'a Editor<'a>,
    pub phis: &'a [Id],
    pub latch: Id,
    /// A device may round floats otherwise, and so make another number of rounds.
    pub follows_floats: bool,
}

impl Counter<'_> {
    /// How often `condition` is `stays_on` before it first is not. `values` is left as it was found: empty.
    /// `note` is given the phis that are known at the start of each round, and of the one that leaves.
    pub fn rounds(
        &self,
        condition: Id,
        stays_on: u64,
        values: &mut IdMap<Id, Option<u64>>,
        mut note: impl FnMut(&[(Id, Option<u64>)]),
    ) -> Option<usize> {
        let source = |phi: Id, is_latch: bool| {
            sources(self.ir, phi).find(|&(_, from)| (from == self.latch) == is_latch).map(|(value, _)| value)
        };
        let mut state: Vec<_> = self
            .phis
            .iter()
            .map(|&phi| (phi, source(phi, false).and_then(|first| self.value(first, values, 0))))
            .collect();
        let mut rounds = None;
        for round in 0..=MOST_ROUNDS {
            state.iter().for_each(|&(phi, value)| values[phi] = value);
            state.retain(|(_, value)| value.is_some());
            note(&state);
            match self.value(condition, values, EXPRESSION_DEPTH) {
                Some(holds) if holds == stays_on => {}
                holds => {
                    rounds = holds.map(|_| round);
                    break;
                }
            }
            state.iter_mut().for_each(|(phi, value)| {
                *value = source(*phi, true).and_then(|next| self.value(next, values, EXPRESSION_DEPTH))
            });
        }
        self.phis.iter().for_each(|&phi| values[phi] = None);
        rounds
    }

    fn value(&self, id: Id, values: &IdMap<Id, Option<u64>>, depth: u32) -> Option<u64> {
        let ir = self.ir;
        let scalar =
            |id: Id| constant::scalar(ir, ir[id].ty?).filter(|scalar| self.follows_floats || !scalar.is_float());
        let result = scalar(id)?;
        if let Some(bits) = values[id].or_else(|| constant::bits(ir, id)) {
            return Some(result.truncate(bits));
        }
        let depth = depth.checked_sub(1).filter(|_| !ir.marks(id).contains(Marks::OTHER))?;
        match *ir.operands(id) {
            [Operand::Id(a)] => chiaro_eval::unary(ir[id].op, result, scalar(a)?, self.value(a, values, depth)?),
            [Operand::Id(a), Operand::Id(b)] => {
                chiaro_eval::binary(ir[id].op, scalar(a)?, self.value(a, values, depth)?, self.value(b, values, depth)?)
            }
            _ => None,
        }
    }
}

/// The original blocks make the last round, up to the test, so that what follows the loop goes on naming their values.
/// `entry` is the branch into the loop.
fn unroll(ir: &mut Editor, copier: &mut Copier, blocks: &mut [Block], plan: &Loop, entry: Id, copies: &mut Vec<Block>) {
    let (header, latch) = (blocks[0].label, blocks[plan.latch].label);
    let phi_count = blocks[0].phis(ir).len();
    let phis: Vec<_> = blocks[0].instructions.drain(..phi_count).collect();
    let source = |ir: &Editor, phi: Id, is_latch: bool| {
        sources(ir, phi).find(|&(_, from)| (from == latch) == is_latch).map_or(operand(ir, phi, 0), |(value, _)| value)
    };
    let mut values: Vec<_> = phis.iter().map(|&phi| source(ir, phi, false)).collect();
    build::end_with_branch(ir, &mut blocks[plan.test], plan.stay);
    build::drop_merge(ir, &mut blocks[0]);

    // The branch that leads to the next round, and the label that it has for that so far.
    let (mut way_in, mut target) = (entry, header);
    for _ in 0..plan.rounds {
        copier.reset();
        phis.iter().zip(&values).for_each(|(&phi, &value)| copier.set(phi, value));
        let round = copier.copy_blocks(ir, blocks, |_, location| location);
        values = phis.iter().map(|&phi| copier.get(source(ir, phi, true))).collect();
        ir.map_operands(way_in, |label| if label == target { round[0].label } else { label });
        (way_in, target) = (round[plan.latch].terminator(), round[0].label);
        copies.extend(round);
    }
    ir.map_operands(way_in, |label| if label == target { header } else { label });
    phis.into_iter().zip(values).for_each(|(phi, value)| ir.replace(phi, value));
    build::end_with_branch(ir, &mut blocks[plan.test], plan.leave);
}
