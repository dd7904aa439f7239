//! Makes a module legal for Vulkan whose source kept resources, or pointers to buffers, in locals, structs,
//! parameters, results and private variables.

use chiaro_base::IdMap;
use chiaro_ir::debug::Position;
use chiaro_ir::{Editor, Flow, Function, Id, Marks, Module};
use chiaro_spirv::{Op, StorageClass};

use crate::build::{operand, pointee, type_of};
use crate::effects::is_chain;
use crate::facts::Facts;
use crate::{Goal, Optimizer, Pass, choice, expand, interpolant, rotate, tidy};

/// Each round frees what the one before has uncovered: a pointer held in a variable, or an index made constant.
const MOST_ROUNDS: usize = 16;

/// A use of a resource that cannot be traced to one variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Illegal {
    pub message: &'static str,
    /// If the module has lines.
    pub position: Option<Position>,
}

/// Leaves a module alone if it is legal as it is. Otherwise, resources and the operations on them all stay, used or not.
pub fn legalize(module: &mut Module) -> Result<(), Illegal> {
    legalize_after(module, |_| false)
}

/// As [`legalize`], for a module straight from lowering, whose loops can also be rotated.
pub fn legalize_lowered(module: &mut Module) -> Result<(), Illegal> {
    legalize_after(module, free_steps)
}

/// `make_room` returns whether calls that have stayed can now be inlined.
fn legalize_after(module: &mut Module, make_room: fn(&mut Optimizer) -> bool) -> Result<(), Illegal> {
    let functions = std::mem::take(&mut module.functions);
    let ir = Editor::new(module);
    let is_legal = find_fault(&ir, &Facts::new(&ir, &functions, Goal::Legality), &functions).is_none();
    module.functions = functions;
    if is_legal {
        return Ok(());
    }
    let mut optimizer = Optimizer::new(module, Goal::Legality);
    optimizer.run(Pass::Inline);
    if make_room(&mut optimizer) {
        optimizer.run(Pass::Inline);
    }
    let mut fault = None;
    for round in 0..MOST_ROUNDS {
        let mut has_changed = round > 0 && (optimizer.run(Pass::Unroll) || expand_loops(&mut optimizer));
        has_changed |= optimizer.remove_variables() | optimizer.run(Pass::Simplify) | optimizer.run(Pass::DeadCode);
        if choice::run(&mut optimizer.ir, &optimizer.facts, &mut optimizer.functions) {
            has_changed |= optimizer.run(Pass::DeadCode);
        }
        interpolant::run(&mut optimizer.ir, &mut optimizer.functions);
        if restore_formats(&mut optimizer.ir, &optimizer.facts, &optimizer.functions) {
            optimizer.run(Pass::DeadCode);
        }
        fault = find_fault(&optimizer.ir, &optimizer.facts, &optimizer.functions);
        // Phis of loops take a second look.
        if fault.is_none() || !has_changed && round > 2 {
            break;
        }
    }
    spread_non_uniformity(&mut optimizer.ir, &optimizer.facts, &optimizer.functions);
    optimizer.finish();
    fault.map_or(Ok(()), Err)
}

/// Rotates the loops whose steps call a function that works on a resource, and that did not fit there.
fn free_steps(Optimizer { ir, functions, facts }: &mut Optimizer) -> bool {
    let mut dependents = IdMap::<Id, bool>::default();
    functions.iter().for_each(|function| dependents[function.id] = uses_private_resource(ir, facts, function));
    let must_go =
        |&id: &Id| ir[id].op == Op::FunctionCall && (dependents[operand(ir, id, 0)] || passes_resource(ir, facts, id));
    let mut calls = IdMap::<Id, bool>::default();
    let code = functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions);
    code.copied().filter(must_go).for_each(|call| calls[call] = true);
    let (mut flow, mut has_changed) = (Flow::default(), false);
    for function in functions.iter_mut() {
        has_changed |= rotate::run(ir, &mut flow, function, &calls);
    }
    if has_changed {
        tidy::run(ir, functions);
    }
    has_changed
}

/// Unrolls the loops whose counters keep an offset, or the choice of a resource, from being constant.
fn expand_loops(Optimizer { ir, functions, facts }: &mut Optimizer) -> bool {
    let mut has_changed = false;
    for function in functions.iter_mut() {
        let needs_constant = |&id: &Id| match ir[id].op {
            op if is_chain(op) && is_misplaced(ir, facts, id) => Some(id),
            Op::Phi | Op::Select if facts.holds_handle(ir, type_of(ir, id)) => Some(id),
            _ => variable_offset(ir, id),
        };
        let wanted = function.blocks.iter().flat_map(|block| &block.instructions).filter_map(needs_constant).collect();
        has_changed |= expand::run(ir, function, wanted);
    }
    if has_changed {
        tidy::run(ir, functions);
    }
    has_changed
}

fn find_fault(ir: &Editor, facts: &Facts, functions: &[Function]) -> Option<Illegal> {
    let (mut first, sets) = (None, interpolant::Sets::of(ir));
    for function in functions {
        for &id in function.blocks.iter().flat_map(|block| &block.instructions) {
            let holds_handle = |id: Id| ir[id].ty.is_some_and(|ty| facts.holds_handle(ir, ty));
            let message = match ir[id].op {
                Op::FunctionCall if passes_resource(ir, facts, id) => {
                    "this call passes a resource, and cannot be inlined"
                }
                _ if let Some(message) =
                    ir.uses(id).filter(|&used| holds_handle(used)).find_map(|used| origin_fault(ir, facts, used)) =>
                {
                    message
                }
                _ if sets.samples_value(ir, id) => interpolant::FAULT,
                _ if changes_format(ir, facts, id) => "this uses a texture whose format cannot be traced to one global",
                _ if variable_offset(ir, id).is_some() => {
                    "the offset of a sample must be constant, at least once loops are unrolled. Only DXIL takes others, from shader model 6.7 on"
                }
                Op::Variable if is_misplaced(ir, facts, id) => {
                    "an array of resources that is no global needs constant indices, at least once loops are unrolled"
                }
                _ => continue,
            };
            // The instruction that uses the resource has the best line.
            let position = ir.debug.locations[ir[id].location].range.map(|range| range.start);
            let fault = Illegal { message, position };
            if position.is_some() && !matches!(ir[id].op, Op::Variable | Op::Phi) {
                return Some(fault);
            }
            first.get_or_insert(fault);
        }
    }
    first
}

fn passes_resource(ir: &Editor, facts: &Facts, call: Id) -> bool {
    // §2.16.1: without variable pointers, a function takes only handles, and whole variables of a few classes.
    let passes_illegally = |id: Id| match ir.as_pointer(type_of(ir, id)).map(|(class, _)| class) {
        Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup) => {
            is_chain(ir[id].op) || is_misplaced(ir, facts, id)
        }
        Some(StorageClass::UniformConstant | StorageClass::PhysicalStorageBuffer) | None => is_misplaced(ir, facts, id),
        Some(_) => true,
    };
    facts.holds_handle(ir, type_of(ir, call)) || ir.uses(call).skip(1).any(passes_illegally)
}

/// Whether `function` names a private variable that holds a resource.
pub(crate) fn uses_private_resource(ir: &Editor, facts: &Facts, function: &Function) -> bool {
    let is_private = |id: Id| ir[id].op == Op::Variable && ir.literal_at(id, 0) == Some(StorageClass::Private.0);
    let code = function.blocks.iter().flat_map(|block| &block.instructions);
    code.flat_map(|&id| ir.uses(id)).any(|used| is_private(used) && is_misplaced(ir, facts, used))
}

/// Whether `id` takes the pointer to an image for one to an image of another format.
fn changes_format(ir: &Editor, facts: &Facts, id: Id) -> bool {
    ir[id].op == Op::Bitcast && pointee(ir, id).is_some_and(|ty| facts.holds_handle(ir, ty))
}

/// Has each access to such an image use the original pointer. Returns whether there was any.
fn restore_formats(ir: &mut Editor, facts: &Facts, functions: &[Function]) -> bool {
    let mut has_changed = false;
    for &id in functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions) {
        while matches!(ir[id].op, Op::Load | Op::ImageTexelPointer) && changes_format(ir, facts, operand(ir, id, 0)) {
            let original = operand(ir, operand(ir, id, 0), 0);
            ir.set_operand(id, 0, original);
            if let (Op::Load, Some(image)) = (ir[id].op, pointee(ir, original)) {
                ir.set_type(id, image);
            }
            has_changed = true;
        }
    }
    has_changed
}

/// The `ConstOffset` with which `id` samples, if that is not yet a constant.
fn variable_offset(ir: &Editor, id: Id) -> Option<Id> {
    let samples = |first: Op, last: Op| (first..=last).contains(&ir[id].op);
    if !samples(Op::ImageSampleImplicitLod, Op::ImageSampleDrefExplicitLod)
        && !samples(Op::ImageSparseSampleImplicitLod, Op::ImageSparseSampleDrefExplicitLod)
    {
        return None;
    }
    let mut operands = ir.operands(id).iter();
    let mask = operands.find_map(|operand| operand.as_literal()).unwrap_or(0);
    // A bias and a level take one operand each, and gradients two.
    let offset = operands.nth(((mask & 7).count_ones() + (mask >> 2 & 1)) as usize).and_then(|operand| operand.as_id());
    offset.filter(|&offset| mask & chiaro_spirv::ImageOperands::ConstOffset.0 != 0 && !ir.is_constant(offset))
}

/// Whether `id` is a composite with a handle in it, or points to a handle in memory that the shader writes.
pub(crate) fn is_misplaced(ir: &Editor, facts: &Facts, id: Id) -> bool {
    let ty = type_of(ir, id);
    match ir.as_pointer(ty) {
        Some((class, pointee)) => class != StorageClass::UniformConstant && facts.holds_handle(ir, pointee),
        None => matches!(ir[ty].op, Op::TypeStruct | Op::TypeArray) && facts.holds_handle(ir, ty),
    }
}

fn origin_fault(ir: &Editor, facts: &Facts, handle: Id) -> Option<&'static str> {
    match ir[handle].op {
        Op::Function => None,
        Op::Phi | Op::Select => Some(
            "which resource this uses depends on a condition that is only known at run time, which may only choose within one array",
        ),
        Op::Undef | Op::ConstantNull => Some("this uses a resource variable that has not been given a resource"),
        _ if is_misplaced(ir, facts, handle) => Some("this uses a resource that cannot be traced to one global"),
        _ => None,
    }
}

/// Vulkan wants the mark on the very pointer or handle that an access uses, however far that has travelled.
fn spread_non_uniformity(ir: &mut Editor, facts: &Facts, functions: &[Function]) {
    for &id in functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions) {
        let is_resource = match ir[id].ty.map(|ty| (ty, ir.as_pointer(ty))) {
            Some((_, Some((class, _)))) => {
                !matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Workgroup)
            }
            Some((ty, None)) => facts.holds_handle(ir, ty),
            None => false,
        };
        if is_resource && ir.uses(id).any(|used| ir.marks(used).contains(Marks::NON_UNIFORM)) {
            ir.mark_non_uniform(id);
        }
    }
}
