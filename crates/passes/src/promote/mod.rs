//! Promotion to SSA, after Cytron and others: phis at dominance frontiers, then one walk of the dominator tree.
//!
//! Phis that nothing uses are left for the removal of dead code, which also makes their records unavailable.

mod survey;
mod views;

use std::ops::Range;

use chiaro_ir::debug::{LocationId, Record, State};
use chiaro_ir::{Editor, Flow, Function, Id, Marks, Operand, RECORD};
use chiaro_spirv::{Decoration, Op};
use smallvec::SmallVec;

use crate::build::{Operands, operand, type_of};
use crate::effects::is_chain;
use crate::facts::Facts;
use survey::{Join, Survey};
use views::Views;

pub(crate) fn run(ir: &mut Editor, facts: &mut Facts, functions: &mut [Function]) -> bool {
    let (mut promoter, mut flow) = (Promoter::default(), Flow::default());
    let mut has_changed = false;
    for function in functions {
        let survey = &mut promoter.survey;
        if !survey.start(ir, facts, function) {
            continue;
        }
        flow.analyze(ir, function);
        for (index, block) in function.blocks.iter().enumerate() {
            block.instructions.iter().for_each(|&id| survey.visit(ir, &flow, index, id));
        }
        if survey.slots[survey.first..].iter().any(|slot| slot.is_promoted) {
            promoter.rename(ir, &flow, function);
            has_changed = true;
        }
    }
    facts.disown(|variable| promoter.survey.slot(variable).is_some());
    has_changed
}

#[derive(Default)]
struct Promoter {
    survey: Survey,
    views: Views,
    /// What each slot holds at this point of the walk, unless that is undefined.
    values: Vec<Option<Id>>,
    /// Slots, and what they held before.
    undo: Vec<(usize, Option<Id>)>,
    code: Vec<Id>,
}

/// The constant indices of a pointer into a variable, and the component that it may then choose at run time.
#[derive(Default)]
struct Path {
    indices: SmallVec<[u32; 4]>,
    component: Option<Id>,
}

impl Promoter {
    fn rename(&mut self, ir: &mut Editor, flow: &Flow, function: &mut Function) {
        let count = function.blocks.len();
        let slots = &self.survey.slots;
        self.values.resize(self.survey.first, None);
        self.values.extend(slots[self.survey.first..].iter().map(|slot| ir.id_at(slot.variable, 1)));
        let joins = self.survey.joins(ir, flow, function);
        let phis: Vec<_> = joins.iter().map(|join| join.needs_phi.then(|| self.make_phi(ir, flow, join))).collect();
        let mut ranges: Vec<Range<usize>> = vec![0..0; count];
        for (at, join) in joins.iter().enumerate() {
            let range = &mut ranges[join.block];
            *range = if range.start == range.end { at } else { range.start }..at + 1;
        }

        let (mut filled, mut open) = (vec![0; count], Vec::<(usize, usize)>::new());
        for index in flow.preorder().into_iter().chain((0..count).filter(|&block| !flow.is_reachable(block))) {
            while let Some((_, length)) = open.pop_if(|(above, _)| !flow.dominates(*above, index)) {
                self.undo.drain(length..).rev().for_each(|(slot, value)| self.values[slot] = value);
            }
            open.push((index, self.undo.len()));
            let block = &mut function.blocks[index];
            let (old_phis, rest) = block.instructions.split_at(block.phis(ir).len());
            self.code.extend(old_phis.iter().chain(phis[ranges[index].clone()].iter().flatten()));
            for at in ranges[index].clone() {
                self.set(joins[at].slot, phis[at]);
                let variable = self.survey.slots[joins[at].slot].variable;
                self.views.join(ir, variable, phis[at], |declared| flow.dominates(declared, index), &mut self.code);
            }
            rest.iter().for_each(|&id| self.visit(ir, index, id));
            block.instructions.clear();
            block.instructions.append(&mut self.code);
            for &successor in flow.successors(index) {
                for (slot, phi) in ranges[successor].clone().filter_map(|at| Some((joins[at].slot, phis[at]?))) {
                    let value = self.value(ir, slot);
                    ir.set_operand(phi, filled[successor], value);
                    ir.set_operand(phi, filled[successor] + 1, block.label);
                }
                filled[successor] += 2;
            }
        }
        self.undo.clear();
        ir.update_phis(function);
    }

    fn make_phi(&self, ir: &mut Editor, flow: &Flow, join: &Join) -> Id {
        let slot = &self.survey.slots[join.slot];
        let operands = std::iter::repeat_n(Operand::Literal(0), 2 * flow.predecessors(join.block).len());
        let phi = ir.add(Op::Phi, Some(slot.ty), operands, LocationId::NONE);
        if ir.marks(slot.variable).contains(Marks::RELAXED) {
            ir.mark(phi, Decoration::RelaxedPrecision);
        }
        phi
    }

    fn set(&mut self, slot: usize, value: Option<Id>) {
        self.undo.push((slot, std::mem::replace(&mut self.values[slot], value)));
    }

    fn value(&self, ir: &mut Editor, slot: usize) -> Id {
        self.values[slot].unwrap_or_else(|| ir.undefined(self.survey.slots[slot].ty))
    }

    fn visit(&mut self, ir: &mut Editor, block: usize, id: Id) {
        let op = ir[id].op;
        // A chain that goes is left as the survey saw it: an index that has become constant may be out of range.
        if self.survey.slot(id).is_some() {
            return;
        }
        ir.update(id);
        let pointer = operand(ir, id, 0);
        match (op, self.survey.slot(pointer)) {
            (Op::Load, Some(slot)) => self.load(ir, id, slot, pointer),
            (Op::Store, Some(slot)) => self.store(ir, id, slot, pointer),
            (RECORD, _) => {
                if let Some(record @ Record { state: State::Memory(pointer), .. }) = ir.current_record(id)
                    && let Some(slot) = self.survey.slot(pointer).filter(|_| ir[pointer].op == Op::Variable)
                {
                    self.views.declare(ir, id, record, pointer, self.values[slot], block);
                }
                self.code.push(id);
            }
            _ => self.code.push(id),
        }
    }

    fn load(&mut self, ir: &mut Editor, load: Id, slot: usize, pointer: Id) {
        let (whole, path) = (self.value(ir, slot), path(ir, pointer));
        let mut value = self.extract(ir, whole, &path.indices, load);
        if let Some(component) = path.component {
            value = self.emit(ir, Op::VectorExtractDynamic, type_of(ir, load), &[value, component], &[], load);
        }
        ir.replace(load, value);
    }

    fn store(&mut self, ir: &mut Editor, store: Id, slot: usize, pointer: Id) {
        let (mut value, path) = (operand(ir, store, 1), path(ir, pointer));
        if let Some(component) = path.component {
            let whole = self.value(ir, slot);
            let vector = self.extract(ir, whole, &path.indices, store);
            value =
                self.emit(ir, Op::VectorInsertDynamic, type_of(ir, vector), &[vector, value, component], &[], store);
        }
        if !path.indices.is_empty() {
            let whole = self.value(ir, slot);
            value = self.emit(ir, Op::CompositeInsert, type_of(ir, whole), &[value, whole], &path.indices, store);
        }
        self.set(slot, Some(value));
        self.views.store(ir, self.survey.slots[slot].variable, value, store, &mut self.code);
    }

    fn extract(&mut self, ir: &mut Editor, whole: Id, indices: &[u32], access: Id) -> Id {
        match indices.iter().try_fold(type_of(ir, whole), |ty, &index| ir.part_type(ty, Some(index))) {
            Some(ty) if !indices.is_empty() => self.emit(ir, Op::CompositeExtract, ty, &[whole], indices, access),
            _ => whole,
        }
    }

    /// Adds an instruction that does part of the work of `access`.
    fn emit(&mut self, ir: &mut Editor, op: Op, ty: Id, ids: &[Id], literals: &[u32], access: Id) -> Id {
        let operands: Operands =
            ids.iter().copied().map(Operand::Id).chain(literals.iter().copied().map(Operand::Literal)).collect();
        let location = ir[access].location;
        let id = ir.add(op, Some(ty), operands, location);
        self.code.push(id);
        id
    }
}

fn path(ir: &mut Editor, mut pointer: Id) -> Path {
    let mut path = Path::default();
    while is_chain(ir[pointer].op) {
        for index in ir.operands(pointer)[1..].iter().rev().filter_map(|index| index.as_id()) {
            match ir.as_word(index) {
                Some(index) => path.indices.push(index),
                None => path.component = Some(index),
            }
        }
        pointer = operand(ir, pointer, 0);
    }
    path.indices.reverse();
    path.component = path.component.map(|component| ir.resolve(component));
    path
}
