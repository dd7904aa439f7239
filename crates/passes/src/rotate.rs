//! Moves a loop's step to the start of its body, where any function can be inlined. A flag skips it in the first round.
//!
//! This takes code as lowering writes it, in which only variables carry values from the body to the step or out of the
//! loop.

use chiaro_base::IdMap;
use chiaro_ir::debug::LocationId;
use chiaro_ir::{Block, Editor, Flow, Function, Id, Operand};
use chiaro_spirv::Op;

use crate::build::{self, type_of};
use crate::constant;

/// Rotates the loops whose steps hold any of `calls`. The blocks are left out of order.
pub(crate) fn run(ir: &mut Editor, flow: &mut Flow, function: &mut Function, calls: &IdMap<Id, bool>) -> bool {
    flow.analyze(ir, function);
    let count = function.blocks.len();
    for header in 0..count {
        let Some((step, merge)) = flow[header].continue_target.zip(flow[header].merge) else { continue };
        let mut code = function.blocks[step..merge].iter().flat_map(|block| &block.instructions);
        if let &[entry, _] = flow.predecessors(header)
            && step > header
            && !flow[header].is_merge
            && [header, step, merge].iter().all(|&block| function.blocks[block].phis(ir).is_empty())
            && code.any(|&id| calls[id])
        {
            rotate(ir, flow, function, [entry, header, step]);
        }
    }
    function.blocks.len() > count
}

/// The old header, to which the step still leads, becomes the merge of the selection around the step.
fn rotate(ir: &mut Editor, flow: &Flow, function: &mut Function, positions: [usize; 3]) {
    let [entry, header, step] = positions;
    let [entry_label, top, step_label] = positions.map(|block| function.blocks[block].label);
    let Some(loop_merge) = function.blocks[header].merge_instruction(ir) else { return };
    let ([head, test, latch], nowhere) = ([(); 3].map(|()| build::label(ir)), LocationId::NONE);
    build::drop_merge(ir, &mut function.blocks[header]);
    ir.set_operand(loop_merge, 1, latch);
    ir.set_location(loop_merge, nowhere);
    let edges = flow.predecessors(step).iter().map(|&source| (source, step_label, latch));
    for (source, old, new) in edges.chain([(entry, top, head)]) {
        ir.map_operands(function.blocks[source].terminator(), |used| if used == old { new } else { used });
    }

    let (no, yes) = (constant::boolean(ir, false), constant::boolean(ir, true));
    let boolean = type_of(ir, no);
    let has_run = ir.add(Op::Phi, Some(boolean), [no, entry_label, yes, latch].map(Operand::Id), nowhere);
    let selection = ir.add(Op::SelectionMerge, None, [top.into(), Operand::Literal(0)], nowhere);
    let choice = ir.add(Op::BranchConditional, None, [has_run, step_label, top].map(Operand::Id), nowhere);
    function.blocks.extend([
        Block { label: head, instructions: vec![has_run, loop_merge, build::branch(ir, test, nowhere)] },
        Block { label: test, instructions: vec![selection, choice] },
        Block { label: latch, instructions: vec![build::branch(ir, head, nowhere)] },
    ]);
}
