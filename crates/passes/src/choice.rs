//! Turns a choice between the elements of one array of resources into a choice between their indices.

use chiaro_base::IdMap;
use chiaro_ir::{Editor, Function, Id, Operand};
use chiaro_spirv::Op;

use crate::build::{operand, sources, type_of};
use crate::effects::is_chain;
use crate::facts::Facts;

/// The array that a pointer leads into.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Origin {
    #[default]
    Unknown,
    Array(Id),
    Other,
}

/// Returns whether there was any such choice.
pub(crate) fn run(ir: &mut Editor, facts: &Facts, functions: &mut [Function]) -> bool {
    let (mut origins, mut indices, mut has_changed) = (IdMap::default(), IdMap::default(), false);
    for function in functions {
        let is_choice = |&id: &Id| matches!(ir[id].op, Op::Phi | Op::Select) && facts.holds_handle(ir, type_of(ir, id));
        let code = function.blocks.iter().flat_map(|block| &block.instructions);
        let mut choices: Vec<_> = code.copied().filter(is_choice).collect();
        find_origins(ir, &choices, &mut origins);
        choices.retain(|&choice| matches!(origins[choice], Origin::Array(_)));
        if !choices.is_empty() {
            choose_indices(ir, function, &choices, &origins, &mut indices);
            has_changed = true;
        }
    }
    has_changed
}

fn alternatives(ir: &Editor, choice: Id) -> Vec<Id> {
    match ir[choice].op {
        Op::Phi => sources(ir, choice).map(|(value, _)| value).collect(),
        _ => ir.uses(choice).skip(1).collect(),
    }
}

fn find_origins(ir: &Editor, choices: &[Id], origins: &mut IdMap<Id, Origin>) {
    let is_element = |id: Id| {
        is_chain(ir[id].op)
            && ir.operands(id).len() == 2
            && ir[operand(ir, id, 0)].op == Op::Variable
            && ir.literal_at(type_of(ir, operand(ir, id, 1)), 0) == Some(32)
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &choice in choices {
            let origin_of = |value: Id| match ir[value].op {
                Op::Phi | Op::Select => origins[value],
                Op::Undef => Origin::Unknown,
                _ if is_element(value) => Origin::Array(operand(ir, value, 0)),
                _ => Origin::Other,
            };
            let known = alternatives(ir, choice).into_iter().map(origin_of).filter(|&it| it != Origin::Unknown);
            let origin = known.reduce(|first, second| if first == second { first } else { Origin::Other });
            let origin = origin.unwrap_or_default();
            has_changed |= std::mem::replace(&mut origins[choice], origin) != origin;
        }
    }
}

/// Each choice becomes an access chain. Lanes may have chosen differently, so that is not uniform.
fn choose_indices(
    ir: &mut Editor,
    function: &mut Function,
    choices: &[Id],
    origins: &IdMap<Id, Origin>,
    indices: &mut IdMap<Id, Option<Id>>,
) {
    let zero = ir.uint(0);
    let uint = type_of(ir, zero);
    for &choice in choices {
        let (op, location, operands) = (ir[choice].op, ir[choice].location, ir.operands(choice).to_vec());
        indices[choice] = Some(ir.add(op, Some(uint), operands, location));
    }
    for &choice in choices {
        let values = alternatives(ir, choice);
        for &value in values.iter().filter(|&&value| is_chain(ir[value].op)).collect::<Vec<_>>() {
            let (index, location) = (operand(ir, value, 1), ir[value].location);
            let op = if type_of(ir, index) == uint { Op::CopyObject } else { Op::Bitcast };
            indices[value].get_or_insert_with(|| ir.add(op, Some(uint), [index.into()], location));
        }
        let index = indices[choice].unwrap_or(zero);
        ir.map_operands(index, |used| if values.contains(&used) { indices[used].unwrap_or(zero) } else { used });
    }
    for block in &mut function.blocks {
        let (mut phis, mut rest) = (Vec::new(), Vec::new());
        for &id in &block.instructions {
            let is_phi = ir[id].op == Op::Phi;
            let Some(index) = indices[id] else {
                if is_phi { &mut phis } else { &mut rest }.push(id);
                continue;
            };
            if is_phi { &mut phis } else { &mut rest }.push(index);
            rest.push(id);
            if let Origin::Array(array) = origins[id] {
                ir.rewrite(id, Op::AccessChain, &[array, index].map(Operand::Id));
                ir.mark_non_uniform(id);
            }
        }
        block.instructions = [phis, rest].concat();
    }
}
