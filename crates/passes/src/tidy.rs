//! Puts blocks in structured order, drops those that cannot be reached, and joins those that always run together.
//!
//! A merge block that cannot be reached is left with `OpUnreachable` alone, and such a continue target with its back
//! edge alone.

use chiaro_ir::debug::LocationId;
use chiaro_ir::{Block, Editor, Flow, Function, Id};
use chiaro_spirv::Op;

use crate::build::{self, Operands, sources, type_of};

pub(crate) fn run(ir: &mut Editor, functions: &mut [Function]) {
    let mut flow = Flow::default();
    for function in functions.iter_mut().filter(|function| function.blocks.len() > 1) {
        flow.number(function);
        empty_unreachable_blocks(ir, &flow, function);
        order_blocks(ir, &flow, function);
        flow.analyze(ir, function);
        let has_replaced_values = prune_phis(ir, &flow, function);
        join_blocks(ir, &flow, function);
        if has_replaced_values { ir.update_all(function) } else { ir.update_phis(function) }
    }
}

fn empty_unreachable_blocks(ir: &mut Editor, flow: &Flow, function: &mut Function) {
    let mut is_reached = vec![false; function.blocks.len()];
    let mut waiting = vec![0];
    while let Some(block) = waiting.pop() {
        if !std::mem::replace(&mut is_reached[block], true) {
            waiting.extend(function.blocks[block].targets(ir).map(|label| flow.position(label)));
        }
    }
    for header in (0..is_reached.len()).filter(|&block| is_reached[block]) {
        let Some(instruction) = function.blocks[header].merge_instruction(ir) else { continue };
        let unreached =
            |at| ir.id_at(instruction, at).map(|label| flow.position(label)).filter(|&block| !is_reached[block]);
        let (merge, continue_target) = (unreached(0), unreached(1));
        if let Some(merge) = merge {
            function.blocks[merge].instructions = vec![ir.add(Op::Unreachable, None, [], LocationId::NONE)];
        }
        if let Some(target) = continue_target {
            function.blocks[target].instructions =
                vec![build::branch(ir, function.blocks[header].label, LocationId::NONE)];
        }
    }
}

/// Reverse postorder, of a search that takes a header's merge first and its continue target second.
fn order_blocks(ir: &Editor, flow: &Flow, function: &mut Function) {
    let mut is_entered = vec![false; function.blocks.len()];
    let (mut waiting, mut ordered) = (vec![(0, false)], Vec::with_capacity(is_entered.len()));
    while let Some((index, is_finished)) = waiting.pop() {
        let block = &mut function.blocks[index];
        if is_finished {
            ordered.push(Block { label: block.label, instructions: std::mem::take(&mut block.instructions) });
        } else if !std::mem::replace(&mut is_entered[index], true) {
            waiting.push((index, true));
            let ends = [1, 0].map(|at| ir.id_at(block.merge_instruction(ir)?, at));
            waiting
                .extend(block.targets(ir).chain(ends.into_iter().flatten()).map(|label| (flow.position(label), false)));
        }
    }
    ordered.reverse();
    function.blocks = ordered;
}

/// Makes phis agree with the edges that are left. Returns whether any gave way to its only value.
fn prune_phis(ir: &mut Editor, flow: &Flow, function: &mut Function) -> bool {
    let labels: Vec<Id> = function.blocks.iter().map(|block| block.label).collect();
    let mut has_replaced = false;
    for (index, block) in function.blocks.iter_mut().enumerate() {
        let (count, predecessors) = (block.phis(ir).len(), flow.predecessors(index));
        let is_live = |from: Id| {
            let source = flow.position(from);
            labels.get(source) == Some(&from)
                && flow.is_reachable(source)
                && predecessors.binary_search(&source).is_ok()
        };
        let remove = |&mut phi: &mut Id| {
            let mut operands: Operands = sources(ir, phi)
                .filter(|&(_, from)| is_live(from))
                .flat_map(|(value, from)| [value.into(), from.into()])
                .collect();
            if let [value, _] = operands[..] {
                value.as_id().into_iter().for_each(|value| ir.replace(phi, value));
                return true;
            }
            for &source in predecessors.iter().filter(|&&source| !flow.is_reachable(source)) {
                let ty = type_of(ir, phi);
                operands.extend([ir.undefined(ty).into(), labels[source].into()]);
            }
            ir.rewrite(phi, Op::Phi, &operands);
            false
        };
        has_replaced |= block.instructions.extract_if(..count, remove).count() > 0;
    }
    has_replaced
}

fn join_blocks(ir: &mut Editor, flow: &Flow, function: &mut Function) {
    let mut joined: Vec<Block> = Vec::with_capacity(function.blocks.len());
    for (index, block) in function.blocks.drain(..).enumerate() {
        let only_follows = index > 0
            && flow.predecessors(index) == [index - 1]
            && !flow[index].is_merge
            && !flow[index].is_continue_target;
        let Some(before) = joined.last_mut().filter(|before| only_follows && ir[before.terminator()].op == Op::Branch)
        else {
            joined.push(block);
            continue;
        };
        // A loop's header can take in a block that only branches. A call there could no longer be inlined.
        let loop_merge = before.merge_instruction(ir);
        let only_branches = flow[index].merge.is_none() && !flow.successors(index).is_empty();
        let has_call = || block.instructions.iter().any(|&id| ir[id].op == Op::FunctionCall);
        if loop_merge.is_some() && (!only_branches || has_call()) {
            joined.push(block);
            continue;
        }
        before.instructions.truncate(before.instructions.len() - 1 - usize::from(loop_merge.is_some()));
        before.instructions.extend(block.instructions);
        if let Some(loop_merge) = loop_merge {
            // Nothing can stand between the two, so the branch has the line of the merge instruction.
            let location = ir[before.terminator()].location;
            ir.set_location(loop_merge, location);
            before.instructions.insert(before.instructions.len() - 1, loop_merge);
        }
        ir.replace(block.label, before.label);
    }
    function.blocks = joined;
}
