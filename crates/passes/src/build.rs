//! Short ways to make the instructions that several passes need.

use chiaro_ir::debug::LocationId;
use chiaro_ir::{Block, Editor, Id, Module, Operand, RECORD};
use chiaro_spirv::{Decoration, Op, StorageClass};
use smallvec::SmallVec;

pub(crate) type Operands = SmallVec<[Operand; 8]>;

pub(crate) fn label(ir: &mut Editor) -> Id {
    ir.add(Op::Label, None, [], LocationId::NONE)
}

pub(crate) fn branch(ir: &mut Editor, target: Id, location: LocationId) -> Id {
    ir.add(Op::Branch, None, [target.into()], location)
}

pub(crate) fn load(ir: &mut Editor, ty: Id, pointer: Id, location: LocationId) -> Id {
    ir.add(Op::Load, Some(ty), [pointer.into()], location)
}

pub(crate) fn store(ir: &mut Editor, pointer: Id, value: Id, location: LocationId) -> Id {
    ir.add(Op::Store, None, [pointer.into(), value.into()], location)
}

pub(crate) fn variable(ir: &mut Editor, pointee: Id) -> Id {
    let ty = ir.pointer_type(StorageClass::Function, pointee);
    let variable = ir.add(Op::Variable, Some(ty), [Operand::literal(StorageClass::Function)], LocationId::NONE);
    if let Some((StorageClass::PhysicalStorageBuffer, _)) = ir.as_pointer(ir.innermost_type(pointee)) {
        ir.mark(variable, Decoration::AliasedPointer);
    }
    variable
}

pub(crate) fn without_line(ir: &mut Editor, id: LocationId) -> LocationId {
    let location = ir.debug.locations[id];
    if location.range.is_none() { id } else { ir.debug.locations.push(location.without_line()) }
}

/// Makes `block` end in a plain branch to `target`, and head no construct.
pub(crate) fn end_with_branch(ir: &mut Editor, block: &mut Block, target: Id) {
    drop_merge(ir, block);
    ir.rewrite(block.terminator(), Op::Branch, &[target.into()]);
}

pub(crate) fn drop_merge(module: &Module, block: &mut Block) {
    if block.merge_instruction(module).is_some() {
        block.instructions.remove(block.instructions.len() - 2);
    }
}

/// The number of instructions in `blocks`, with their labels and without records.
pub(crate) fn size(module: &Module, blocks: &[Block]) -> usize {
    blocks.iter().map(|block| 1 + block.instructions.iter().filter(|&&id| module[id].op != RECORD).count()).sum()
}

/// The operand at `index`, which the verifier has found to be an id.
#[inline]
pub(crate) fn operand(module: &Module, id: Id, index: usize) -> Id {
    module.id_at(id, index).unwrap_or(id)
}

/// The type of what the verifier has found to be a value.
#[inline]
pub(crate) fn type_of(module: &Module, value: Id) -> Id {
    module[value].ty.unwrap_or(value)
}

/// The type of what `pointer` points to.
pub(crate) fn pointee(module: &Module, pointer: Id) -> Option<Id> {
    Some(module.as_pointer(module[pointer].ty?)?.1)
}

/// The number of parts of a composite type, if that is fixed.
#[inline]
pub(crate) fn part_count(module: &Module, ty: Id) -> Option<u32> {
    match module[ty].op {
        Op::TypeVector | Op::TypeMatrix => module.literal_at(ty, 1),
        Op::TypeArray => module.as_word(module.id_at(ty, 1)?),
        Op::TypeStruct => Some(module[ty].operands.len() as u32),
        _ => None,
    }
}

/// The values of a phi, each with the label of the block that it comes from.
#[inline]
pub(crate) fn sources(module: &Module, phi: Id) -> impl Iterator<Item = (Id, Id)> {
    module.operands(phi).as_chunks().0.iter().filter_map(|[value, from]| value.as_id().zip(from.as_id()))
}
