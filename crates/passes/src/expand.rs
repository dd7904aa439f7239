//! Unrolls the loops that legality depends on, whether or not they ask for it, and however they are left.
//!
//! Each round becomes a loop that runs once, so that `break` and `continue` keep their targets, and a flag says whether
//! the next round runs. Counters become constants. All other values go from round to round, and out, through
//! variables, which the caller promotes again.

use chiaro_base::{IdMap, limits};
use chiaro_ir::debug::{LocationId, State};
use chiaro_ir::{Block, Editor, Flow, Function, Id, Operand};
use chiaro_spirv::{LoopControl, Op};

use crate::build::{self, Operands, operand, sources, type_of};
use crate::constant;
use crate::copy::Copier;
use crate::unroll::{Counter, MOST_INSTRUCTIONS};

/// Blocks go by their position in the function.
struct Loop {
    header: usize,
    merge: usize,
    latch: usize,
    /// The condition that ends the loop.
    condition: Id,
    /// The bits of the counters in each round. The last round only goes as far as the condition.
    rounds: Vec<Vec<(Id, Option<u64>)>>,
}

/// Unrolls the outermost loops on whose counters the values of `wanted` depend. Blocks are left out of order.
pub(crate) fn run(ir: &mut Editor, function: &mut Function, wanted: Vec<Id>) -> bool {
    if wanted.is_empty() {
        return false;
    }
    let (mut flow, mut counters) = (Flow::default(), IdMap::default());
    flow.analyze(ir, function);
    let mut loops: Vec<_> = (0..function.blocks.len()).map(|at| plan(ir, &flow, function, at, &mut counters)).collect();
    let is_needed = needed_headers(ir, &flow, function, &loops, wanted);
    let headers = (0..is_needed.len()).filter(|&block| is_needed[block] && flow[block].continue_target.is_some());
    if headers.fold(false, |has_split, header| split_vector_counters(ir, &flow, function, header) | has_split) {
        return true;
    }
    let (mut room, mut end) = (limits::INSTRUCTIONS.saturating_sub(build::size(ir, &function.blocks)), 0);
    let mut chosen = Vec::new();
    for plan in loops.drain(..).flatten().filter(|plan| is_needed[plan.header]) {
        let size = plan.rounds.len() * build::size(ir, &function.blocks[plan.header..plan.merge]);
        // A loop that follows at once is entered from a block that is about to go, so it waits its turn.
        if plan.header > end && size <= room.min(MOST_INSTRUCTIONS) {
            (room, end) = (room - size, plan.merge);
            chosen.push(plan);
        }
    }
    let mut expander = Expander { ir, flow: &flow, copier: Copier::default(), variables: Vec::new() };
    expander.carry_values_out(function, &chosen);
    let copies: Vec<_> = chosen.iter().flat_map(|plan| expander.expand(function, plan)).collect();
    function.blocks.extend(copies);
    function.blocks[0].instructions.splice(..0, expander.variables);
    !chosen.is_empty()
}

/// Gives each component of a header's integer vectors a phi of its own, so that it can be followed.
fn split_vector_counters(ir: &mut Editor, flow: &Flow, function: &mut Function, header: usize) -> bool {
    let phis = function.blocks[header].phis(ir).to_vec();
    let (mut scalars, mut vectors) = (Vec::new(), Vec::new());
    for &phi in &phis {
        let (ty, location) = (type_of(ir, phi), ir[phi].location);
        let Some(part) =
            ir.part_type(ty, None).filter(|&part| ir[ty].op == Op::TypeVector && ir[part].op == Op::TypeInt)
        else {
            scalars.push(phi);
            continue;
        };
        let (incoming, first): (Vec<_>, _) = (sources(ir, phi).collect(), scalars.len());
        for component in 0..build::part_count(ir, ty).unwrap_or(0) {
            let mut operands = Operands::new();
            for &(value, from) in &incoming {
                let extract =
                    ir.add(Op::CompositeExtract, Some(part), [value.into(), Operand::Literal(component)], location);
                append(ir, &mut function.blocks[flow.position(from)], extract);
                operands.extend([extract, from].map(Operand::Id));
            }
            scalars.push(ir.add(Op::Phi, Some(part), operands, location));
        }
        ir.rewrite(
            phi,
            Op::CompositeConstruct,
            &scalars[first..].iter().copied().map(Operand::Id).collect::<Operands>(),
        );
        vectors.push(phi);
    }
    function.blocks[header].instructions.splice(..phis.len(), scalars.iter().chain(&vectors).copied());
    !vectors.is_empty()
}

/// Makes `id` the last instruction of `block` before its merge instruction and its branch.
fn append(ir: &Editor, block: &mut Block, id: Id) {
    block.instructions.insert(block.instructions.len() - 1 - usize::from(block.merge_instruction(ir).is_some()), id);
}

fn plan(
    ir: &Editor,
    flow: &Flow,
    function: &Function,
    header: usize,
    counters: &mut IdMap<Id, Option<u64>>,
) -> Option<Loop> {
    let (merge, next, blocks) = (flow[header].merge?, flow[header].continue_target?, &function.blocks);
    let &[_, latch] = flow.predecessors(header) else { return None };
    let control = LoopControl(ir.literal_at(blocks[header].merge_instruction(ir)?, 2)?);
    if control.intersects(LoopControl::DontUnroll) || flow[header].is_continue_target && next != header {
        return None;
    }
    let counter = Counter { ir, phis: blocks[header].phis(ir), latch: blocks[latch].label, follows_floats: true };
    let is_test = |&test: &usize| {
        ir[blocks[test].terminator()].op == Op::BranchConditional
            && flow.dominates(test, latch)
            && (test == latch || flow.successors(latch).len() == 1)
    };
    flow.predecessors(merge).iter().copied().filter(is_test).find_map(|test| {
        let (branch, mut rounds) = (blocks[test].terminator(), Vec::new());
        let (condition, stays_on) = (operand(ir, branch, 0), operand(ir, branch, 1) != blocks[merge].label);
        counter.rounds(condition, stays_on.into(), counters, |known| rounds.push(known.to_vec()))?;
        Some(Loop { header, merge, latch, condition, rounds })
    })
}

/// For each block, whether a value of `waiting` depends on one of its phis.
fn needed_headers(
    ir: &Editor,
    flow: &Flow,
    function: &Function,
    loops: &[Option<Loop>],
    mut waiting: Vec<Id>,
) -> Vec<bool> {
    let (mut homes, mut is_needed) = (homes(function), vec![false; loops.len()]);
    // What a local array holds depends on all that is stored to it.
    let mut stores = IdMap::<Id, Vec<Id>>::default();
    for &id in function.blocks.iter().flat_map(|block| &block.instructions).filter(|&&id| ir[id].op == Op::Store) {
        let chain = |&pointer: &Id| crate::effects::is_chain(ir[pointer].op).then(|| operand(ir, pointer, 0));
        std::iter::successors(Some(operand(ir, id, 0)), chain)
            .last()
            .into_iter()
            .for_each(|root| stores[root].push(id));
    }
    while let Some(id) = waiting.pop() {
        waiting.append(&mut stores[id]);
        let Some(home) = homes[id].take() else { continue };
        waiting.extend(ir.uses(id));
        if ir[id].op != Op::Phi {
            continue;
        }
        is_needed[home] = true;
        // A loop's length, or the way to a merge, may follow from the counter of a loop further out.
        let branch = flow[home].dominator.map(|above| function.blocks[above].terminator());
        waiting.extend(loops[home].as_ref().map(|plan| plan.condition).or(branch));
        let around = flow[home].merge.filter(|_| flow[home].continue_target.is_some() && loops[home].is_none());
        let tests = around.into_iter().flat_map(|merge| flow.predecessors(merge).first());
        waiting.extend(tests.map(|&test| function.blocks[test].terminator()));
    }
    is_needed
}

/// The block of each instruction.
fn homes(function: &Function) -> IdMap<Id, Option<usize>> {
    let mut homes = IdMap::default();
    for (index, block) in function.blocks.iter().enumerate() {
        block.instructions.iter().for_each(|&id| homes[id] = Some(index));
    }
    homes
}

struct Expander<'a, 'module> {
    ir: &'a mut Editor<'module>,
    flow: &'a Flow,
    copier: Copier,
    variables: Vec<Id>,
}

impl Expander<'_, '_> {
    fn variable_for(&mut self, value: Id) -> Id {
        let variable = build::variable(self.ir, type_of(self.ir, value));
        self.variables.push(variable);
        variable
    }

    fn store_at_end(&mut self, block: &mut Block, variable: Id, value: Id) {
        let location = self.ir[block.terminator()].location;
        let store = build::store(self.ir, variable, value, location);
        append(self.ir, block, store);
    }

    /// Turns the phis of a block into loads of what its predecessors store.
    fn demote_phis(&mut self, function: &mut Function, block: usize) {
        for phi in function.blocks[block].phis(self.ir).to_vec() {
            let variable = self.variable_for(phi);
            for (value, from) in sources(self.ir, phi).collect::<Vec<_>>() {
                self.store_at_end(&mut function.blocks[self.flow.position(from)], variable, value);
            }
            self.ir.rewrite(phi, Op::Load, &[variable.into()]);
        }
    }

    /// Has all that follows a loop load the loop's values from variables.
    fn carry_values_out(&mut self, function: &mut Function, loops: &[Loop]) {
        for plan in loops {
            self.demote_phis(function, plan.header);
            self.demote_phis(function, plan.merge);
        }
        let (homes, mut owners) = (homes(function), vec![None; function.blocks.len()]);
        loops.iter().for_each(|plan| owners[plan.header..plan.merge].fill(Some(plan.merge)));
        let (mut loads, mut carried) = (IdMap::<Id, Option<Id>>::default(), Vec::new());
        for (index, block) in function.blocks.iter().enumerate() {
            let left = |value: Id| owners[homes[value]?].filter(|&merge| Some(merge) != owners[index]);
            for &id in &block.instructions {
                if self.ir.current_record(id).and_then(|record| left(record.state.id()?)).is_some() {
                    self.ir.restate(id, State::Unavailable);
                }
                for (value, merge) in self.ir.uses(id).filter_map(|it| Some((it, left(it)?))).collect::<Vec<_>>() {
                    let load = *loads[value].get_or_insert_with(|| {
                        let variable = self.variable_for(value);
                        let load = build::load(self.ir, type_of(self.ir, value), variable, LocationId::NONE);
                        carried.push((value, variable, load, merge));
                        load
                    });
                    self.ir.map_operands(id, |used| if used == value { load } else { used });
                }
            }
        }
        for (value, variable, load, merge) in carried {
            self.store_at_end(&mut function.blocks[homes[value].unwrap_or(0)], variable, value);
            function.blocks[merge].instructions.insert(0, load);
        }
    }

    /// Gives the blocks of all rounds. The header then only leads to the first, and nothing reaches the rest of the loop.
    fn expand(&mut self, function: &mut Function, plan: &Loop) -> Vec<Block> {
        let [no, yes] = [false, true].map(|value| constant::boolean(self.ir, value));
        let (flag, boolean, nowhere) = (self.variable_for(no), type_of(self.ir, no), LocationId::NONE);
        let (header, merge) = (function.blocks[plan.header].label, function.blocks[plan.merge].label);
        self.store_at_end(&mut function.blocks[plan.header], flag, no);
        let back = function.blocks[plan.latch].terminator();
        let location = self.ir[back].location;
        let goes_on = match self.ir[back].op {
            Op::BranchConditional if operand(self.ir, back, 1) == header => plan.condition,
            Op::BranchConditional => {
                let negated = self.ir.add(Op::LogicalNot, Some(boolean), [plan.condition.into()], location);
                append(self.ir, &mut function.blocks[plan.latch], negated);
                negated
            }
            _ => yes,
        };
        self.store_at_end(&mut function.blocks[plan.latch], flag, goes_on);
        self.ir.rewrite(back, Op::BranchConditional, &[no, header, merge].map(Operand::Id));

        let mut guard = build::label(self.ir);
        let start = vec![build::store(self.ir, flag, yes, nowhere), build::branch(self.ir, guard, nowhere)];
        let mut blocks = Vec::new();
        for counters in &plan.rounds {
            let [after, next] = [(); 2].map(|()| build::label(self.ir));
            self.copier.reset();
            self.copier.set(merge, after);
            for &(phi, bits) in counters {
                let known = bits.and_then(|bits| constant::splat(self.ir, type_of(self.ir, phi), bits));
                known.into_iter().for_each(|known| self.copier.set(phi, known));
            }
            let round = self.copier.copy_blocks(self.ir, &function.blocks[plan.header..plan.merge], |_, at| at);
            let runs = build::load(self.ir, boolean, flag, nowhere);
            let selection = self.ir.add(Op::SelectionMerge, None, [next.into(), Operand::Literal(0)], nowhere);
            let branch =
                self.ir.add(Op::BranchConditional, None, [runs, round[0].label, next].map(Operand::Id), nowhere);
            blocks.push(Block { label: guard, instructions: vec![runs, selection, branch] });
            blocks.extend(round);
            blocks.push(Block { label: after, instructions: vec![build::branch(self.ir, next, nowhere)] });
            guard = next;
        }
        blocks.push(Block { label: guard, instructions: vec![build::branch(self.ir, merge, nowhere)] });
        function.blocks[plan.header].instructions = start;
        blocks
    }
}
