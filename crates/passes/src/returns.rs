//! Gives a function one return, at its end, so that it can be inlined.
//!
//! The body becomes the only case of a switch, and a return becomes a break. From inside a loop or another switch it
//! takes several breaks: a flag says, at each merge on the way, that the function is returning.

use chiaro_base::IdMap;
use chiaro_ir::debug::{Location, LocationId, ScopeId, State};
use chiaro_ir::{Block, Editor, Flow, Function, Id, Module, Operand, RECORD};
use chiaro_spirv::Op;

use crate::build::{self, type_of};
use crate::constant;

pub(crate) fn is_return(module: &Module, block: &Block) -> bool {
    matches!(module[block.terminator()].op, Op::Return | Op::ReturnValue)
}

/// The result and the flag.
pub(crate) const MOST_NEW_VARIABLES: usize = 2;

#[derive(Default)]
pub(crate) struct Merger {
    /// The block that defines each value.
    homes: IdMap<Id, Option<u32>>,
}

/// How the returns of a function get out of its constructs.
pub(crate) struct Plan {
    /// For each block, the header of the innermost loop or switch around it.
    breakable: Vec<Option<usize>>,
    /// For each block, whether it heads a loop or a switch that holds a return.
    is_left: Vec<bool>,
}

/// The test of the flag, which takes the place of a merge block that returns pass.
#[derive(Clone, Copy)]
struct Check {
    label: Id,
    header: usize,
    location: LocationId,
}

impl Plan {
    /// The most instructions, with labels, that carrying it out adds to `function`.
    pub fn growth(&self, module: &Module, function: &Function) -> usize {
        let returns = function.blocks.iter().filter(|block| is_return(module, block)).count();
        let checks = self.is_left.iter().filter(|&&is_left| is_left).count();
        // The entry and the exit take ten.
        2 * returns + 4 * checks + 10
    }
}

/// Whether control can leave the function anywhere but at its end.
pub(crate) fn returns_early(module: &Module, flow: &Flow, function: &Function) -> bool {
    let is_early = |index: usize| flow[index].construct.is_some() || index + 1 < function.blocks.len();
    function.blocks.iter().enumerate().any(|(index, block)| is_return(module, block) && is_early(index))
}

impl Merger {
    /// There is none if a new break would pass by the definition of a value that is used later, which only happens in
    /// code that has been optimised before.
    pub fn plan(&mut self, ir: &mut Editor, flow: &Flow, function: &Function) -> Option<Plan> {
        let count = function.blocks.len();
        let mut plan = Plan { breakable: vec![None; count], is_left: vec![false; count] };
        for (index, block) in function.blocks.iter().enumerate() {
            plan.breakable[index] = flow[index].construct.and_then(|header| {
                let is_switch = ir[function.blocks[header].terminator()].op == Op::Switch;
                if is_switch || flow[header].continue_target.is_some() { Some(header) } else { plan.breakable[header] }
            });
            let mut around = plan.breakable[index].filter(|_| is_return(ir, block));
            while let Some(header) = around.filter(|&header| !plan.is_left[header]) {
                let merge = flow[header].merge?;
                (function.blocks[merge].phis(ir).is_empty() && !flow[merge].is_continue_target).then_some(())?;
                plan.is_left[header] = true;
                around = plan.breakable[header];
            }
        }
        (!plan.is_left.contains(&true) || self.values_stay_inside(ir, flow, function, &plan)).then_some(plan)
    }

    fn values_stay_inside(&mut self, ir: &mut Editor, flow: &Flow, function: &Function, plan: &Plan) -> bool {
        // For each block, the first one at which its values are no longer sure to be defined.
        let mut ends = vec![usize::MAX; function.blocks.len()];
        for (index, block) in function.blocks.iter().enumerate() {
            if let Some(header) = plan.breakable[index] {
                ends[index] = flow[header].merge.filter(|_| plan.is_left[header]).unwrap_or(ends[header]);
            }
            for &id in &block.instructions {
                let is_stray = |value: Id| self.homes[value].is_some_and(|home| ends[home as usize] <= index);
                if ir.uses(id).any(is_stray) {
                    return false;
                }
                if ir.current_record(id).and_then(|record| record.state.id()).is_some_and(is_stray) {
                    ir.restate(id, State::Unavailable);
                }
                self.homes[id] = Some(index as u32);
            }
        }
        true
    }
}

/// The blocks stay in structured order.
pub(crate) fn merge_returns(ir: &mut Editor, flow: &Flow, function: &mut Function, plan: &Plan) {
    let nowhere = made_for(ir, function.scope, LocationId::NONE);
    let (result_type, exit) = (type_of(ir, function.id), build::label(ir));
    let (no, yes) = (constant::boolean(ir, false), constant::boolean(ir, true));
    let boolean = type_of(ir, no);
    let result = (ir[result_type].op != Op::TypeVoid).then(|| build::variable(ir, result_type));
    let flag = plan.is_left.contains(&true).then(|| build::variable(ir, boolean));

    let mut checks = vec![None; function.blocks.len()];
    for header in (0..checks.len()).filter(|&header| plan.is_left[header]) {
        let Some(merge) = flow[header].merge else { continue };
        let block = &function.blocks[merge];
        // A block that only returns needs no check before it. It loses its line, at which an early return did not halt.
        let only_returns = block.instructions.iter().all(|&id| matches!(ir[id].op, Op::Return | RECORD));
        if only_returns {
            ir.set_location(block.terminator(), nowhere);
        }
        let label = if only_returns { block.label } else { build::label(ir) };
        let construct = ir[function.blocks[header].terminator()].location;
        checks[merge] = Some(Check { label, header, location: made_for(ir, function.scope, construct) });
    }
    let way_out = |block: usize| {
        plan.breakable[block].and_then(|header| checks[flow[header].merge?]).map_or(exit, |check| check.label)
    };

    let mut blocks = vec![entry_block(ir, function, [result, flag], exit)];
    for (index, mut block) in function.blocks.drain(..).enumerate() {
        if let Some((check, flag)) = checks[index].filter(|check| check.label != block.label).zip(flag) {
            let Check { label, header, location } = check;
            let is_returning = build::load(ir, boolean, flag, location);
            let merge = ir.add(Op::SelectionMerge, None, [block.label.into(), Operand::Literal(0)], location);
            let operands = [is_returning, way_out(header), block.label].map(Operand::Id);
            let branch = ir.add(Op::BranchConditional, None, operands, location);
            blocks.push(Block { label, instructions: vec![is_returning, merge, branch] });
        }
        for id in block.merge_instruction(ir).into_iter().chain([block.terminator()]) {
            for at in 0..ir.operands(id).len() {
                let target = ir.id_at(id, at).filter(|&id| ir[id].op == Op::Label).map(|label| flow.position(label));
                if let Some(check) = target.filter(|&target| target > index).and_then(|target| checks[target]) {
                    ir.set_operand(id, at, check.label);
                }
            }
        }
        if is_return(ir, &block) {
            let (terminator, location) = (block.terminator(), ir[block.terminator()].location);
            let stores = [result.zip(ir.id_at(terminator, 0)), flag.filter(|_| way_out(index) != exit).zip(Some(yes))];
            block.instructions.pop();
            block.instructions.extend(
                stores.into_iter().flatten().map(|(pointer, value)| build::store(ir, pointer, value, location)),
            );
            block.instructions.push(build::branch(ir, way_out(index), location));
        }
        blocks.push(block);
    }
    let value = result.map(|result| build::load(ir, result_type, result, nowhere));
    let last =
        ir.add(if value.is_some() { Op::ReturnValue } else { Op::Return }, None, value.map(Operand::Id), nowhere);
    blocks.push(Block { label: exit, instructions: value.into_iter().chain([last]).collect() });
    function.blocks = blocks;
}

/// No statement is on every path through the new code, so a debugger halts at none of it.
fn made_for(ir: &mut Editor, scope: Option<ScopeId>, construct: LocationId) -> LocationId {
    let made_for = ir.debug.locations[construct].position();
    scope.map_or(LocationId::NONE, |_| ir.debug.locations.push(Location { made_for, scope, ..Location::default() }))
}

/// A new first block, which takes over all of the old one but its branch, and heads the switch at that branch's line.
fn entry_block(ir: &mut Editor, function: &mut Function, [result, flag]: [Option<Id>; 2], exit: Id) -> Block {
    let first = &mut function.blocks[0];
    let count = first.variables(ir).len();
    let mut instructions: Vec<_> = first.instructions.drain(..count).chain(result).chain(flag).collect();
    let body = first.instructions.len() - 1 - usize::from(first.merge_instruction(ir).is_some());
    instructions.extend(first.instructions.drain(..body));
    let location = ir[first.terminator()].location;
    if let Some(result) = result {
        // Without this, the result of one call would seem to live on until the next.
        let ty = type_of(ir, function.id);
        let undefined = ir.undefined(ty);
        instructions.push(build::store(ir, result, undefined, location));
    }
    let (no, zero) = (constant::boolean(ir, false), ir.uint(0));
    instructions.extend(flag.map(|flag| build::store(ir, flag, no, location)));
    instructions.push(ir.add(Op::SelectionMerge, None, [exit.into(), Operand::Literal(0)], location));
    instructions.push(ir.add(Op::Switch, None, [zero.into(), first.label.into()], location));
    Block { label: build::label(ir), instructions }
}
