//! Inlining. It works from the callers down, so each instruction of the result is copied once.

mod plan;

use chiaro_base::IdMap;
use chiaro_ir::debug::{Inlining, InliningId, Location, LocationId};
use chiaro_ir::{Block, Editor, Function, Id, Marks};
use chiaro_spirv::Op;
use smallvec::SmallVec;

use crate::build::{self, operand, type_of};
use crate::copy::Copier;
use crate::facts::Facts;
use crate::returns::is_return;
use plan::Fate;

pub(crate) fn run(ir: &mut Editor, facts: &Facts, functions: &mut Vec<Function>) -> bool {
    let mut positions = IdMap::default();
    functions.iter().enumerate().for_each(|(position, function)| positions[function.id] = position);
    let fates = plan::decide(ir, facts, functions, &positions);
    let has_callees = fates.contains(&Fate::Inlined);
    let mut inliner = Inliner::default();
    for index in (0..fates.len()).filter(|&index| has_callees && fates[index] == Fate::Kept) {
        let blocks = std::mem::take(&mut functions[index].blocks);
        let callee = |id| Some(&functions[positions[id]]).filter(|_| fates[positions[id]] == Fate::Inlined);
        functions[index].blocks = inliner.expand(ir, blocks, callee);
    }
    functions.retain(|function| fates[positions[function.id]] == Fate::Kept);
    has_callees
}

#[derive(Clone, Copy)]
enum Item {
    Start(Id),
    Instruction(Id),
    /// The end of what was the block with this label.
    End(Id),
}

#[derive(Default)]
struct Inliner {
    /// What is still to be placed, last first.
    waiting: Vec<Item>,
    variables: Vec<Id>,
    /// For the label of a block that calls have split, the label of its last piece.
    last_pieces: IdMap<Id, Option<Id>>,
    copier: Copier,
    frames: Frames,
}

impl Inliner {
    fn expand<'a>(
        &mut self,
        ir: &mut Editor,
        blocks: Vec<Block>,
        callee: impl Fn(Id) -> Option<&'a Function>,
    ) -> Vec<Block> {
        let (mut label, mut instructions, mut expanded) = (blocks[0].label, Vec::new(), Vec::new());
        self.push(&blocks);
        while let Some(item) = self.waiting.pop() {
            match item {
                Item::Start(next) => label = next,
                Item::End(original) => {
                    self.last_pieces[original] = Some(label);
                    expanded.push(Block { label, instructions: instructions.clone() });
                    instructions.clear();
                }
                Item::Instruction(id) => {
                    ir.update(id);
                    match ir[id].op {
                        Op::FunctionCall if let Some(callee) = callee(operand(ir, id, 0)) => {
                            self.inline(ir, id, callee)
                        }
                        Op::Variable => self.variables.push(id),
                        _ => instructions.push(id),
                    }
                }
            }
        }
        for block in &expanded {
            for &phi in &block.instructions[..block.phis(ir).len()] {
                ir.update(phi);
                ir.map_operands(phi, |id| self.last_pieces[id].unwrap_or(id));
            }
        }
        expanded[0].instructions.splice(..0, self.variables.drain(..));
        expanded
    }

    fn push(&mut self, blocks: &[Block]) {
        for block in blocks.iter().rev() {
            self.waiting.push(Item::End(block.label));
            self.waiting.extend(block.instructions.iter().rev().copied().map(Item::Instruction));
            self.waiting.push(Item::Start(block.label));
        }
    }

    /// The callee's first block goes on with the block of the call, and its last block with what follows the call.
    fn inline(&mut self, ir: &mut Editor, call: Id, callee: &Function) {
        self.copier.reset();
        for (at, &parameter) in (1..).zip(&callee.parameters) {
            let argument = operand(ir, call, at);
            self.copier.set(parameter, argument);
            if ir.marks(parameter).contains(Marks::NON_UNIFORM) {
                ir.mark_non_uniform(argument);
            }
        }
        let site = self.frames.enter(ir, call);
        let frames = &mut self.frames;
        let mut blocks = self.copier.copy_blocks(ir, &callee.blocks, |ir, location| match site {
            Some(site) => frames.relocate(ir, location, site),
            None => location,
        });
        initialize_variables(ir, &mut blocks[0], call);
        let end = blocks.last().filter(|last| is_return(ir, last)).map(Block::terminator);
        let ty = type_of(ir, call);
        if ir[ty].op != Op::TypeVoid {
            let result = end.and_then(|end| ir.id_at(end, 0)).unwrap_or_else(|| ir.undefined(ty));
            ir.replace(call, result);
        }
        if end.is_none() {
            self.waiting.push(Item::Start(build::label(ir)));
        }
        let start = self.waiting.len();
        self.push(&blocks);
        self.waiting.pop();
        if end.is_some() {
            self.waiting.drain(start..start + 2);
        }
    }
}

/// A variable starts anew with each call, so its initialiser becomes a store.
fn initialize_variables(ir: &mut Editor, first: &mut Block, call: Id) {
    let count = first.variables(ir).len();
    let mut stores = Vec::new();
    for &variable in &first.instructions[..count] {
        if let Some(value) = ir.id_at(variable, 1) {
            let (class, location) = (ir.operands(variable)[0], ir[call].location);
            ir.rewrite(variable, Op::Variable, &[class]);
            stores.push(build::store(ir, variable, value, location));
        }
    }
    first.instructions.splice(count..count, stores);
}

/// Moves locations into the frame of an inlined call.
#[derive(Default)]
struct Frames {
    /// What each became at the latest site that met it.
    locations: IdMap<LocationId, Option<(InliningId, LocationId)>>,
    inlinings: IdMap<InliningId, Option<(InliningId, InliningId)>>,
}

impl Frames {
    fn enter(&self, ir: &mut Editor, call: Id) -> Option<InliningId> {
        let Location { range, scope, inlined_at, .. } = ir.debug.locations[ir[call].location];
        let inlining = Inlining { line: range.map_or(0, |range| range.start.line), scope: scope?, outer: inlined_at };
        Some(ir.debug.inlinings.push(inlining))
    }

    fn relocate(&mut self, ir: &mut Editor, id: LocationId, site: InliningId) -> LocationId {
        let location = ir.debug.locations[id];
        match self.locations[id] {
            Some((known, moved)) if known == site => moved,
            _ if location.scope.is_none() => id,
            _ => {
                let inlined_at = Some(self.nest(ir, location.inlined_at, site));
                let moved = ir.debug.locations.push(Location { inlined_at, ..location });
                self.locations[id] = Some((site, moved));
                moved
            }
        }
    }

    /// Hangs the sites of calls that were inlined in the callee before from `site`.
    fn nest(&mut self, ir: &mut Editor, mut inner: Option<InliningId>, site: InliningId) -> InliningId {
        let (mut chain, mut outer) = (SmallVec::<[InliningId; 4]>::new(), site);
        while let Some(inlining) = inner {
            if let Some((_, moved)) = self.inlinings[inlining].filter(|&(known, _)| known == site) {
                outer = moved;
                break;
            }
            chain.push(inlining);
            inner = ir.debug.inlinings[inlining].outer;
        }
        for inlining in chain.into_iter().rev() {
            let moved = Inlining { outer: Some(outer), ..ir.debug.inlinings[inlining] };
            outer = ir.debug.inlinings.push(moved);
            self.inlinings[inlining] = Some((site, outer));
        }
        outer
    }
}
