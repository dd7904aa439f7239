//! Taking apart what was just put together, and putting together what was just taken apart.

use chiaro_ir::{Editor, Id, Operand};
use chiaro_spirv::Op;
use smallvec::SmallVec;

use super::{Folded, MOST_STEPS, rewrite};
use crate::build::{Operands, operand, part_count, type_of};
use crate::constant;

pub(super) fn fold(ir: &mut Editor, id: Id, ty: Id) -> Option<Folded> {
    let first = ir.id_at(id, 0)?;
    match ir[id].op {
        Op::CompositeExtract => extract(ir, id, ty, first),
        Op::VectorExtractDynamic => {
            let index = known_index(ir, first, operand(ir, id, 1))?;
            ir.rewrite(id, Op::CompositeExtract, &[first.into(), index]);
            Some(Folded::Again)
        }
        Op::VectorInsertDynamic => {
            let (index, component) = (known_index(ir, first, operand(ir, id, 2))?, operand(ir, id, 1));
            ir.rewrite(id, Op::CompositeInsert, &[component.into(), first.into(), index]);
            Some(Folded::Again)
        }
        Op::CopyLogical => {
            let original = ir.id_at(first, 0).filter(|_| ir[first].op == Op::CopyLogical)?;
            if ir[original].ty == Some(ty) {
                Some(Folded::To(original))
            } else {
                rewrite(ir, id, Op::CopyLogical, &[original])
            }
        }
        _ if let Some(count @ ..=4) = vector_length(ir, id) => vector(ir, id, ty, count),
        Op::CompositeConstruct => construct(ir, id, ty),
        Op::CompositeInsert => insert(ir, id, ty),
        _ => None,
    }
}

fn vector_length(ir: &Editor, value: Id) -> Option<u32> {
    let ty = ir[value].ty.filter(|&ty| ir[ty].op == Op::TypeVector)?;
    ir.literal_at(ty, 1)
}

fn known_index(ir: &Editor, vector: Id, index: Id) -> Option<Operand> {
    ir.as_word(index).filter(|&index| Some(index) < vector_length(ir, vector)).map(Operand::Literal)
}

/// The ways to get one component of a vector. An undefined one has neither.
#[derive(Clone, Copy, Default)]
struct Lane {
    scalar: Option<Id>,
    /// A vector that has it, and where.
    source: Option<(Id, u32)>,
}

impl Lane {
    fn of_scalar(ir: &Editor, scalar: Id) -> Self {
        match (ir[scalar].op, ir.operands(scalar)) {
            (Op::Undef, _) => Self::default(),
            (Op::CompositeExtract, &[Operand::Id(vector), Operand::Literal(index)])
                if vector_length(ir, vector).is_some() =>
            {
                Self { scalar: Some(scalar), source: Some((vector, index)) }
            }
            _ => Self { scalar: Some(scalar), source: None },
        }
    }

    /// Follows a component back through the instructions that only move it.
    fn of_vector(ir: &Editor, mut vector: Id, mut index: u32) -> Self {
        for _ in 0..MOST_STEPS {
            let found = match ir[vector].op {
                Op::Undef => return Self::default(),
                Op::ConstantComposite => {
                    return Self { scalar: ir.id_at(vector, index as usize), source: Some((vector, index)) };
                }
                Op::CompositeInsert if ir.literal_at(vector, 2) == Some(index) => {
                    return Self::of_scalar(ir, operand(ir, vector, 0));
                }
                Op::CompositeInsert => Some((operand(ir, vector, 1), index)),
                Op::VectorShuffle => match ir.literal_at(vector, 2 + index as usize) {
                    None | Some(u32::MAX) => return Self::default(),
                    Some(chosen) => locate(ir, vector, chosen),
                },
                Op::CompositeConstruct => locate(ir, vector, index),
                _ => None,
            };
            match found {
                Some((scalar, _)) if vector_length(ir, scalar).is_none() => return Self::of_scalar(ir, scalar),
                Some(next) => (vector, index) = next,
                None => break,
            }
        }
        Self { scalar: None, source: Some((vector, index)) }
    }

    fn is_defined(&self) -> bool {
        self.scalar.is_some() || self.source.is_some()
    }
}

/// The operand of `id` that holds the component `index` of all its operands in a row, and where in it that is.
fn locate(ir: &Editor, id: Id, mut index: u32) -> Option<(Id, u32)> {
    for part in ir.uses(id).take(MOST_STEPS) {
        let is_scalar = || ir.part_type(type_of(ir, part), None).is_none();
        match index.checked_sub(vector_length(ir, part).or_else(|| is_scalar().then_some(1))?) {
            Some(rest) => index = rest,
            None => return Some((part, index)),
        }
    }
    None
}

/// Spells a vector as one instruction on the first origins of its components, so that the steps between can go.
fn vector(ir: &mut Editor, id: Id, ty: Id, count: u32) -> Option<Folded> {
    let lanes: SmallVec<[Lane; 4]> = (0..count).map(|index| Lane::of_vector(ir, id, index)).collect();
    let defined = || lanes.iter().filter(|lane| lane.is_defined());
    let Some(first) = defined().next() else { return Some(Folded::To(ir.undefined(ty))) };
    if lanes.iter().all(|lane| lane.scalar.is_some_and(|scalar| constant::is_known(ir, scalar))) {
        let parts: Operands = lanes.iter().filter_map(|lane| lane.scalar).map(Operand::Id).collect();
        return Some(Folded::To(ir.intern(Op::ConstantComposite, Some(ty), &parts)));
    }
    if let Some((left, _)) = first.source {
        let right = defined()
            .filter_map(|lane| lane.source)
            .map(|(vector, _)| vector)
            .find(|&vector| vector != left)
            .unwrap_or(left);
        let offset = vector_length(ir, left)?;
        let choose = |(index, lane): (u32, &Lane)| match lane.source {
            Some((vector, _)) if vector == id => None,
            Some((vector, at)) if vector == left => Some(at),
            Some((vector, at)) if vector == right => Some(offset + at),
            _ => (!lane.is_defined()).then_some(index.min(offset - 1)),
        };
        if let Some(chosen) = (0..).zip(&lanes).map(choose).collect::<Option<SmallVec<[u32; 4]>>>() {
            if offset == count && chosen.iter().copied().eq(0..count) {
                return Some(Folded::To(left));
            }
            let operands: Operands =
                [left.into(), right.into()].into_iter().chain(chosen.into_iter().map(Operand::Literal)).collect();
            ir.rewrite(id, Op::VectorShuffle, &operands);
            return None;
        }
    }
    if defined().all(|lane| lane.scalar.is_some()) {
        let component = operand(ir, ty, 0);
        let parts: Operands =
            lanes.iter().map(|lane| lane.scalar.unwrap_or_else(|| ir.undefined(component)).into()).collect();
        ir.rewrite(id, Op::CompositeConstruct, &parts);
    }
    None
}

fn extract(ir: &mut Editor, id: Id, ty: Id, whole: Id) -> Option<Folded> {
    let path = Operands::from_slice(&ir.operands(id)[1..]);
    let Some(index) = path.first().and_then(|index| index.as_literal()) else { return Some(Folded::To(whole)) };
    let from = |ir: &mut Editor, whole: Id, path: &[Operand]| {
        let operands: Operands = [whole.into()].into_iter().chain(path.iter().copied()).collect();
        ir.rewrite(id, Op::CompositeExtract, &operands);
        Some(Folded::Again)
    };
    match ir[whole].op {
        Op::Undef => Some(Folded::To(ir.undefined(ty))),
        Op::ConstantNull => {
            Some(Folded::To(constant::splat(ir, ty, 0).unwrap_or_else(|| ir.intern(Op::ConstantNull, Some(ty), &[]))))
        }
        _ if vector_length(ir, whole).is_some() && ir[whole].op != Op::SpecConstantComposite => {
            match Lane::of_vector(ir, whole, index) {
                Lane { scalar: Some(scalar), .. } => Some(Folded::To(scalar)),
                Lane { source: Some((vector, at)), .. } => {
                    from(ir, vector, &[Operand::Literal(at)]).filter(|_| vector != whole)
                }
                _ => Some(Folded::To(ir.undefined(ty))),
            }
        }
        // How a cooperative matrix is spread over the invocations is the device's choice.
        _ if part_count(ir, type_of(ir, whole)).is_none() => None,
        Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => {
            let part = ir.id_at(whole, index as usize)?;
            from(ir, part, &path[1..])
        }
        Op::CompositeInsert => {
            let (part, rest, inserted) = (operand(ir, whole, 0), operand(ir, whole, 1), &ir.operands(whole)[2..]);
            match path.strip_prefix(inserted) {
                Some(within) => from(ir, part, within),
                None if inserted.starts_with(&path) => None,
                None => from(ir, rest, &path),
            }
        }
        Op::CompositeExtract => {
            let path: Operands = ir.operands(whole)[1..].iter().chain(&path).copied().collect();
            from(ir, operand(ir, whole, 0), &path)
        }
        // Only arrays and structs have several forms.
        Op::CopyLogical if !matches!(ir[ty].op, Op::TypeArray | Op::TypeStruct) => {
            from(ir, operand(ir, whole, 0), &path)
        }
        _ => None,
    }
}

fn construct(ir: &mut Editor, id: Id, ty: Id) -> Option<Folded> {
    let is_vector = ir[ty].op == Op::TypeVector;
    part_count(ir, ty).filter(|_| !is_vector)?;
    if ir.uses(id).all(|part| constant::is_known(ir, part)) {
        let parts = ir.operands(id).to_vec();
        return Some(Folded::To(ir.intern(Op::ConstantComposite, Some(ty), &parts)));
    }
    if ir.uses(id).all(|part| ir[part].op == Op::Undef) {
        return Some(Folded::To(ir.undefined(ty)));
    }
    let whole = ir.id_at(operand(ir, id, 0), 0).filter(|&whole| ir[whole].ty == Some(ty))?;
    let is_in_place = |(index, part): (u32, Id)| {
        ir[part].op == Op::CompositeExtract && ir.operands(part) == [whole.into(), Operand::Literal(index)]
    };
    (0..).zip(ir.uses(id)).all(is_in_place).then_some(Folded::To(whole))
}

/// Into a matrix, or another short composite whose parts are at hand.
fn insert(ir: &mut Editor, id: Id, ty: Id) -> Option<Folded> {
    let &[part, Operand::Id(whole), Operand::Literal(index)] = ir.operands(id) else { return None };
    let count = part_count(ir, ty).filter(|&count| count <= 4)?;
    let mut parts = match ir[whole].op {
        Op::CompositeConstruct | Op::ConstantComposite => Operands::from_slice(ir.operands(whole)),
        Op::Undef => {
            (0..count).map(|at| ir.part_type(ty, Some(at)).map(|ty| ir.undefined(ty).into())).collect::<Option<_>>()?
        }
        _ => return None,
    };
    *parts.get_mut(index as usize)? = part;
    ir.rewrite(id, Op::CompositeConstruct, &parts);
    Some(Folded::Again)
}
