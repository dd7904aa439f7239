//! If-conversion: a selection whose arms are a few harmless instructions runs both, and its phis become `OpSelect`.

use chiaro_ir::debug::State;
use chiaro_ir::{Block, Editor, Flow, Function, Id, Operand, RECORD};
use chiaro_spirv::{Op, SelectionControl, Version};

use crate::build::{operand, sources, type_of};
use crate::effects::{Effect, effect};
use crate::facts::Facts;

/// The instructions of both arms together, unless the selection asks to be flattened, and if it does.
const MOST_INSTRUCTIONS: usize = 4;
const MOST_INSTRUCTIONS_IF_ASKED: usize = 64;

pub(crate) fn run(ir: &mut Editor, facts: &Facts, functions: &mut [Function]) -> bool {
    let (mut flow, mut has_changed) = (Flow::default(), false);
    for function in functions {
        flow.analyze(ir, function);
        let mut done: Vec<Block> = Vec::with_capacity(function.blocks.len());
        for (index, block) in function.blocks.drain(..).enumerate() {
            let node = &flow[index];
            let is_join = node.is_merge
                && flow.predecessors(index).len() == 2
                && !node.is_continue_target
                && node.continue_target.is_none();
            match find_header(ir, facts, &done, &block).filter(|_| is_join) {
                Some(header) => {
                    flatten(ir, &mut done, header, block);
                    has_changed = true;
                }
                None => done.push(block),
            }
        }
        function.blocks = done;
        ir.update_phis(function);
    }
    has_changed
}

/// The position in `done` of the selection that `merge` ends, if that can be flattened.
fn find_header(ir: &Editor, facts: &Facts, done: &[Block], merge: &Block) -> Option<usize> {
    let (header, instruction) = (done.len().saturating_sub(3)..done.len()).find_map(|at| {
        let instruction = done[at].merge_instruction(ir)?;
        (ir[instruction].op == Op::SelectionMerge && operand(ir, instruction, 0) == merge.label)
            .then_some((at, instruction))
    })?;
    let (control, arms) = (SelectionControl(ir.literal_at(instruction, 1)?), &done[header + 1..]);
    let is_own = |label: Id| label == merge.label || arms.iter().any(|arm| arm.label == label);
    let only_joins = |arm: &Block| arm.merge_instruction(ir).is_none() && arm.targets(ir).eq([merge.label]);
    let is_diamond = ir[done[header].terminator()].op == Op::BranchConditional
        && done[header].targets(ir).all(is_own)
        && arms.iter().all(only_joins);

    let most =
        if control.intersects(SelectionControl::Flatten) { MOST_INSTRUCTIONS_IF_ASKED } else { MOST_INSTRUCTIONS };
    let code =
        arms.iter().flat_map(|arm| &arm.instructions[..arm.instructions.len() - 1]).filter(|&&id| ir[id].op != RECORD);
    let is_cheap = |(count, &id): (usize, &Id)| {
        count < most && effect(ir, facts, id) == Effect::Cheap && is_selectable(ir, type_of(ir, id))
    };
    let can_flatten = is_diamond
        && !control.intersects(SelectionControl::DontFlatten)
        && code.enumerate().all(is_cheap)
        && merge.phis(ir).iter().all(|&phi| is_selectable(ir, type_of(ir, phi)));
    can_flatten.then_some(header)
}

fn is_selectable(ir: &Editor, ty: Id) -> bool {
    crate::constant::numeric(ir, ty).is_some_and(|numeric| !numeric.shape.is_matrix())
}

fn flatten(ir: &mut Editor, done: &mut Vec<Block>, header: usize, merge: Block) {
    let arms = done.split_off(header + 1);
    let header = &mut done[header];
    let branch = header.terminator();
    let (condition, accept, location) = (operand(ir, branch, 0), operand(ir, branch, 1), ir[branch].location);
    header.instructions.truncate(header.instructions.len() - 2);
    for &id in arms.iter().flat_map(|arm| &arm.instructions[..arm.instructions.len() - 1]) {
        // The arm may not have been taken: its lines are not reached, and its assignments are not known to be made.
        if ir[id].op == RECORD {
            ir.restate(id, State::Unavailable)
        } else {
            ir.set_location(id, location)
        }
        header.instructions.push(id);
    }
    let accepting = if accept == merge.label { header.label } else { accept };
    let (phis, rest) = merge.instructions.split_at(merge.phis(ir).len());
    for &phi in phis {
        ir.update(phi);
        let mut values: Vec<_> = sources(ir, phi).collect();
        values.sort_by_key(|&(_, from)| from != accepting);
        let mut condition = condition;
        // Before 1.4, the condition has a component for each of the result's.
        let ty = type_of(ir, phi);
        if let (Op::TypeVector, Some(count), true) =
            (ir[ty].op, ir.literal_at(ty, 1), ir.target.version < Version::V1_4)
        {
            let boolean = type_of(ir, condition);
            let ty = ir.intern(Op::TypeVector, None, &[boolean.into(), Operand::Literal(count)]);
            condition = ir.add(Op::CompositeConstruct, Some(ty), (0..count).map(|_| condition.into()), location);
            header.instructions.push(condition);
        }
        ir.rewrite(phi, Op::Select, &[condition, values[0].0, values[1].0].map(Operand::Id));
        ir.set_location(phi, location);
        header.instructions.push(phi);
    }
    header.instructions.extend(rest);
    ir.replace(merge.label, header.label);
}
