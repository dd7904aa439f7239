//! Finds Metal types whose bytes lie where a buffer's decorations say (MSL §2.2 and §2.3).

use std::rc::Rc;

use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_ir::{Id, Module};
use chiaro_spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::notes::Notes;
use crate::types::numeric;

/// How something is stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// As a value of this type is.
    Plain(Id),
    Vector {
        ty: Numeric,
        is_packed: bool,
    },
    /// As the matrix with rows and columns exchanged.
    Transposed(Numeric),
    Strided(Rc<Strided>),
}

/// An array, or the vectors of a matrix.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Strided {
    pub ty: Id,
    pub element: Form,
    pub stride: u32,
    /// The elements are shorter than the stride.
    pub is_padded: bool,
    /// Something else lies in the last element's padding, as in HLSL's constant buffers. Only the first element is
    /// declared, and the others are reached from its address.
    pub overhangs: bool,
    pub is_row_major: bool,
}

pub(crate) enum Field {
    Member(usize),
    Padding(u64),
}

pub(crate) struct Layout {
    /// By member.
    pub forms: Vec<Form>,
    /// In the order of their offsets.
    pub fields: Vec<Field>,
    /// Members overlap, or one is not aligned even to its scalars.
    pub is_impossible: bool,
    extent: Extent,
}

#[derive(Clone, Copy)]
struct Extent {
    /// Of the Metal type.
    size: u64,
    alignment: u64,
    /// Up to the last byte of data. It is more than the size only for what overhangs.
    reach: u64,
    /// The bytes that are not padding.
    data: u64,
}

impl Layout {
    pub fn has_gaps(&self) -> bool {
        self.extent.data < self.extent.size
    }
}

/// What a place allows of the type that is put there.
#[derive(Clone, Copy)]
struct Room {
    bytes: u64,
    alignment: u64,
}

const UNBOUNDED: u64 = u64::MAX;

impl Room {
    const ANY: Self = Self { bytes: UNBOUNDED, alignment: 32 };
    /// An address is only known to suit its scalars.
    const BEHIND_ADDRESS: Self = Self { bytes: UNBOUNDED, alignment: 1 };

    /// The room for a part that starts at a multiple of `offset`.
    fn part(self, offset: u64, bytes: u64) -> Self {
        Self { bytes, alignment: 1 << (self.alignment | offset).trailing_zeros() }
    }

    fn after(self, bytes: u64) -> u64 {
        if self.bytes == UNBOUNDED { UNBOUNDED } else { self.bytes.saturating_sub(bytes) }
    }

    fn holds(self, extent: Extent) -> bool {
        extent.size <= self.bytes && extent.alignment <= self.alignment
    }
}

/// The decorations of a member that holds matrices.
#[derive(Clone, Copy, Default)]
struct Matrices {
    stride: Option<u32>,
    is_row_major: bool,
}

#[derive(Default)]
pub(crate) struct Layouts {
    pub structs: FxHashMap<Id, Layout>,
    /// What each type of address points to.
    pub pointees: FxHashMap<Id, Form>,
}

struct Planner<'a> {
    module: &'a Module,
    notes: &'a Notes,
    /// The least room that each struct has anywhere, and whether it fills that room as an array's element.
    rooms: FxHashMap<Id, (Room, bool)>,
    found: Layouts,
}

impl Layouts {
    /// Room is handed down from the outermost structs first; forms are then chosen from the innermost up.
    pub fn new(module: &Module, notes: &Notes) -> Self {
        let mut planner = Planner { module, notes, rooms: FxHashMap::default(), found: Self::default() };
        let is_laid_out =
            |ty: &Id| module[*ty].op == Op::TypeStruct && notes.of_member(*ty, 0, Decoration::Offset).is_some();
        let structs: Vec<_> = module.globals.iter().copied().filter(is_laid_out).collect();
        let addressed = |&ty: &Id| match module.as_pointer(ty)? {
            (StorageClass::PhysicalStorageBuffer, pointee) => Some((ty, pointee)),
            _ => None,
        };
        let pointers: Vec<_> = module.globals.iter().filter_map(addressed).collect();
        pointers.iter().for_each(|&(_, pointee)| planner.confine(pointee, Room::BEHIND_ADDRESS));
        for &ty in structs.iter().rev() {
            planner.members(ty).into_iter().for_each(|(_, ty, _, room)| planner.confine(ty, room));
        }
        for ty in structs {
            let layout = planner.lay_out(ty);
            planner.found.structs.insert(ty, layout);
        }
        for (pointer, pointee) in pointers {
            let room =
                Room { bytes: if module[pointee].op == Op::TypeRuntimeArray { 0 } else { UNBOUNDED }, alignment: 1 };
            let (form, _) = planner.form(pointee, Matrices::default(), room);
            planner.found.pointees.insert(pointer, form);
        }
        planner.found
    }
}

impl Planner<'_> {
    /// The index, type, offset and room of each member, in the order of their offsets.
    fn members(&self, ty: Id) -> Vec<(usize, Id, u64, Room)> {
        let room = self.rooms.get(&ty).map_or(Room::ANY, |&(room, _)| room);
        // The struct's size is rounded up to its alignment, and must still fit.
        let room = if room.bytes == UNBOUNDED { room } else { room.part(room.bytes, room.bytes) };
        let offset = |index| u64::from(self.notes.of_member(ty, index as u32, Decoration::Offset).unwrap_or(0));
        let mut members: Vec<_> =
            self.module.uses(ty).enumerate().map(|(index, ty)| (index, ty, offset(index), room)).collect();
        members.sort_by_key(|&(_, _, offset, _)| offset);
        let mut next = None;
        for (_, _, offset, own) in members.iter_mut().rev() {
            *own = room.part(*offset, next.map_or(room.after(*offset), |next: u64| next - *offset));
            next = Some(*offset);
        }
        members
    }

    fn stride(&self, array: Id) -> Option<(Id, u32)> {
        Some((self.module.id_at(array, 0)?, self.notes.of(array, Decoration::ArrayStride)?))
            .filter(|_| matches!(self.module[array].op, Op::TypeArray | Op::TypeRuntimeArray))
    }

    fn length(&self, array: Id) -> Option<u64> {
        self.module.as_word(self.module.id_at(array, 1)?).map(u64::from)
    }

    fn confine(&mut self, mut ty: Id, mut room: Room) {
        let mut fills = false;
        while let Some((element, stride)) = self.stride(ty) {
            room = element_room(room, stride, self.length(ty));
            (ty, fills) = (element, room.bytes == stride.into());
        }
        if self.module[ty].op == Op::TypeStruct {
            let (least, does_fill) = self.rooms.entry(ty).or_insert((room, fills));
            *does_fill = if room.bytes == least.bytes {
                fills || *does_fill
            } else if room.bytes < least.bytes {
                fills
            } else {
                *does_fill
            };
            *least = Room { bytes: least.bytes.min(room.bytes), alignment: least.alignment.min(room.alignment) };
        }
    }

    fn lay_out(&self, ty: Id) -> Layout {
        let (mut forms, mut fields) = (vec![Form::Plain(ty); self.module[ty].operands.len()], Vec::new());
        let (mut end, mut reach, mut data, mut alignment, mut is_impossible) = (0u64, 0, 0u64, 1, false);
        for (index, member, offset, room) in self.members(ty) {
            let note = |decoration| self.notes.of_member(ty, index as u32, decoration);
            let matrices =
                Matrices { stride: note(Decoration::MatrixStride), is_row_major: note(Decoration::RowMajor).is_some() };
            let (form, extent) = self.form(member, matrices, room);
            is_impossible |= offset < reach.max(end) || !offset.is_multiple_of(extent.alignment);
            // What overhangs lives on in the padding, so copies must not pass over it.
            if offset > end.next_multiple_of(extent.alignment) || reach > end {
                fields.push(Field::Padding(offset.saturating_sub(end)));
            }
            fields.push(Field::Member(index));
            forms[index] = form;
            (end, reach) = (offset.saturating_add(extent.size), offset.saturating_add(extent.reach));
            (data, alignment) = (data.saturating_add(extent.data), alignment.max(extent.alignment));
            if end.max(reach) > u32::MAX.into() {
                (end, reach, is_impossible) = (0, 0, true);
            }
        }
        let filled = self.rooms.get(&ty).filter(|&&(room, fills)| fills && room.bytes.is_multiple_of(alignment));
        let size = filled.map_or(0, |(room, _)| room.bytes).max(end.max(reach).next_multiple_of(alignment));
        if size > end.next_multiple_of(alignment) || reach > end {
            fields.push(Field::Padding(size - end));
        }
        Layout { forms, fields, is_impossible, extent: Extent { size, alignment, reach: size, data } }
    }

    fn form(&self, ty: Id, matrices: Matrices, room: Room) -> (Form, Extent) {
        let whole = |size, alignment| (Form::Plain(ty), Extent { size, alignment, reach: size, data: size });
        if let Some((element, stride)) = self.stride(ty) {
            let length = self.length(ty);
            let element = self.form(element, matrices, element_room(room, stride, length));
            return self.strided(ty, element, stride, length, false, room);
        }
        match numeric(self.module, ty) {
            Some(matrix) if matrix.shape.is_matrix() => self.matrix(ty, matrix, matrices, room),
            Some(number) => match vector(number, room) {
                (Form::Vector { is_packed: false, .. }, extent) => (Form::Plain(ty), extent),
                packed => packed,
            },
            None if self.module[ty].op == Op::TypePointer => whole(8, 8),
            None => self.found.structs.get(&ty).map_or(whole(1, 1), |layout| (Form::Plain(ty), layout.extent)),
        }
    }

    fn matrix(&self, ty: Id, matrix: Numeric, matrices: Matrices, room: Room) -> (Form, Extent) {
        let (columns, rows) = (matrix.shape.columns(), matrix.shape.rows());
        let (count, length) = if matrices.is_row_major { (rows, columns) } else { (columns, rows) };
        let line = Numeric { scalar: matrix.scalar, shape: Shape::Vector(length) };
        let natural = natural_size(matrix.scalar, length);
        let (stride, size) = (matrices.stride.unwrap_or(natural as u32), natural * u64::from(count));
        let extent = Extent {
            size,
            alignment: natural,
            reach: size,
            data: (matrix.scalar.bytes() * u32::from(count * length)).into(),
        };
        if u64::from(stride) == natural && room.holds(extent) {
            return (if matrices.is_row_major { Form::Transposed(matrix) } else { Form::Plain(ty) }, extent);
        }
        let line = vector(line, element_room(room, stride, Some(count.into())));
        self.strided(ty, line, stride, Some(count.into()), matrices.is_row_major, room)
    }

    fn strided(
        &self,
        ty: Id,
        (element, each): (Form, Extent),
        stride: u32,
        length: Option<u64>,
        is_row_major: bool,
        room: Room,
    ) -> (Form, Extent) {
        let (step, count) = (u64::from(stride), length.unwrap_or(1).max(1));
        let size = step * count;
        // A length that can be specialised must not move the members that follow.
        let overhangs = size > room.bytes || length.is_none() && room.bytes != UNBOUNDED;
        let is_padded = each.size != step;
        let is_regular = each.size.max(each.reach) <= step && step.is_multiple_of(each.alignment);
        let reach = if is_regular { size - step + each.reach } else { UNBOUNDED };
        let extent = Extent {
            size: if overhangs { each.size } else { size },
            alignment: each.alignment,
            reach,
            data: each.data.saturating_mul(count),
        };
        if matches!(element, Form::Plain(_)) && !is_padded && !overhangs && self.module[ty].op == Op::TypeArray {
            return (Form::Plain(ty), extent);
        }
        (Form::Strided(Rc::new(Strided { ty, element, stride, is_padded, overhangs, is_row_major })), extent)
    }
}

fn element_room(array: Room, stride: u32, length: Option<u64>) -> Room {
    let stride = u64::from(stride);
    let last = length.map_or(UNBOUNDED, |length| array.after(stride * length.saturating_sub(1)));
    array.part(stride, stride.min(last))
}

/// A vector of three takes the room of four, and is aligned to its size.
fn natural_size(scalar: Scalar, count: u8) -> u64 {
    u64::from(scalar.bytes()) * u64::from(count.next_power_of_two())
}

fn vector(ty: Numeric, room: Room) -> (Form, Extent) {
    let (count, bytes) = (ty.shape.rows(), u64::from(ty.scalar.bytes()));
    let (size, reach) = (natural_size(ty.scalar, count), bytes * u64::from(count));
    let natural = Extent { size, alignment: size, reach, data: reach };
    let is_packed = count > 1 && !room.holds(natural);
    (
        Form::Vector { ty, is_packed },
        if is_packed { Extent { size: reach, alignment: bytes, ..natural } } else { natural },
    )
}
