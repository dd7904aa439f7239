//! What the IR says of its types and ids, indexed for quick questions.

use std::rc::Rc;

use chiaro_base::{IdMap, limits};
use chiaro_direct3d::{Component, FIELD, Field};
use chiaro_ir::{Id, Module, Operand};
use chiaro_spirv::{Decoration, ExecutionMode, Op};
use rustc_hash::FxHashMap;

use crate::code::Ty;

/// A count past this stands for all greater ones.
const TOO_MANY: u32 = limits::CONSTANT_SCALARS as u32 + 1;

pub struct Facts<'a> {
    pub ir: &'a Module,
    decorations: FxHashMap<(Id, Option<u32>, Decoration), &'a [Operand]>,
    names: FxHashMap<(Id, Option<u32>), &'a [Operand]>,
    pub is_precise: IdMap<Id, bool>,
    pub is_non_uniform: IdMap<Id, bool>,
    /// Of each type: the number of its scalars, and of the members at any depth that hold them.
    sizes: IdMap<Id, (u32, u32)>,
    lengths: IdMap<Id, u32>,
    /// Where the scalars of each member of a struct start.
    starts: FxHashMap<Id, Rc<[u32]>>,
}

/// How a matrix, or a column of one, lies in a buffer.
#[derive(Clone, Copy, Default)]
pub struct Strides {
    column: u32,
    /// 0 if they are adjacent.
    component: u32,
}

impl<'a> Facts<'a> {
    /// Types are known once they have been [measured](Self::measure).
    pub fn new(ir: &'a Module) -> Self {
        let (mut decorations, mut names) = (FxHashMap::default(), FxHashMap::default());
        let (mut is_precise, mut is_non_uniform) = (IdMap::default(), IdMap::default());
        for &note in ir.annotations.iter().chain(&ir.names) {
            let (target, member, rest) = match (ir[note].op, ir.operands(note)) {
                (Op::Decorate | Op::Name, &[Operand::Id(target), ref rest @ ..]) => (target, None, rest),
                (Op::MemberDecorate | Op::MemberName, &[Operand::Id(target), member, ref rest @ ..]) => {
                    (target, member.as_literal(), rest)
                }
                _ => continue,
            };
            match rest {
                _ if matches!(ir[note].op, Op::Name | Op::MemberName) => drop(names.insert((target, member), rest)),
                &[Operand::Literal(decoration), ref parameters @ ..] => match Decoration(decoration) {
                    Decoration::NoContraction => is_precise[target] = true,
                    Decoration::NonUniform => is_non_uniform[target] = true,
                    decoration => drop(decorations.insert((target, member, decoration), parameters)),
                },
                _ => {}
            }
        }
        let (sizes, lengths, starts) = Default::default();
        Self { ir, decorations, names, is_precise, is_non_uniform, sizes, lengths, starts }
    }

    /// Notes the size of a type whose parts are known. `length` is that of an array.
    pub fn measure(&mut self, ty: Id, length: u32) {
        let ir = self.ir;
        self.sizes[ty] = match ir[ty].op {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => (1, 1),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray => {
                self.lengths[ty] = ir.literal_at(ty, 1).unwrap_or(length);
                let (scalars, leaves) = self.sizes[self.part(ty, 0)];
                (scalars.saturating_mul(self.lengths[ty]).min(TOO_MANY), leaves)
            }
            Op::TypeStruct => {
                let (mut scalars, mut leaves) = (0, 0);
                let start = |member: Id| {
                    let (start, (more_scalars, more_leaves)) = (scalars, self.sizes[member]);
                    (scalars, leaves) = (TOO_MANY.min(scalars + more_scalars), TOO_MANY.min(leaves + more_leaves));
                    start
                };
                let starts = ir.uses(ty).map(start).collect();
                self.starts.insert(ty, starts);
                (scalars, leaves)
            }
            _ => return,
        };
    }

    pub fn has(&self, id: Id, member: Option<u32>, decoration: Decoration) -> bool {
        self.decorations.contains_key(&(id, member, decoration))
    }

    pub fn number(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration))?.first()?.as_literal()
    }

    pub fn name(&self, id: Id, member: Option<u32>) -> String {
        text(self.names.get(&(id, member)).copied().unwrap_or_default())
    }

    /// The operands of an execution mode of `function`.
    pub fn mode(&self, function: Id, mode: ExecutionMode) -> Option<&'a [Operand]> {
        let head = [Operand::Id(function), Operand::Literal(mode.0)];
        self.ir.modes.iter().find_map(|&id| self.ir.operands(id).strip_prefix(&head))
    }

    pub fn type_of(&self, id: Id) -> Id {
        self.ir[id].ty.unwrap_or(id)
    }

    pub fn pointee(&self, pointer: Id) -> Id {
        let ty = self.type_of(pointer);
        self.ir.as_pointer(ty).map_or(ty, |(_, pointee)| pointee)
    }

    pub fn is_struct(&self, ty: Id) -> bool {
        self.ir[ty].op == Op::TypeStruct
    }

    pub fn is_array(&self, ty: Id) -> bool {
        matches!(self.ir[ty].op, Op::TypeArray | Op::TypeRuntimeArray)
    }

    pub fn part(&self, ty: Id, index: u32) -> Id {
        self.ir.part_type(ty, Some(index)).unwrap_or(ty)
    }

    /// The number of members, elements, columns or components. A scalar has none.
    pub fn length(&self, ty: Id) -> u32 {
        if self.is_struct(ty) { self.ir.operands(ty).len() as u32 } else { self.lengths[ty] }
    }

    pub fn count(&self, ty: Id) -> u32 {
        self.sizes[ty].0
    }

    pub fn leaves(&self, ty: Id) -> u32 {
        self.sizes[ty].1
    }

    /// How many scalars come before the part at `index`.
    pub fn start(&self, ty: Id, index: u32) -> u32 {
        match self.starts.get(&ty) {
            Some(starts) => starts.get(index as usize).copied().unwrap_or(0),
            None => self.count(self.part(ty, 0)).saturating_mul(index),
        }
    }

    /// The type of the scalars in `ty`, which holds no struct. `Other` if DXIL has none like them.
    pub fn scalar(&self, ty: Id) -> Ty {
        let ty = self.ir.innermost_type(ty);
        match (self.ir[ty].op, self.ir.literal_at(ty, 0), self.ir.operands(ty).len()) {
            (Op::TypeBool, ..) => Ty::Bool,
            (Op::TypeInt, Some(16), _) => Ty::I16,
            (Op::TypeInt, Some(32), _) => Ty::I32,
            (Op::TypeInt, Some(64), _) => Ty::I64,
            (Op::TypeFloat, Some(16), 1) => Ty::F16,
            (Op::TypeFloat, Some(32), 1) => Ty::F32,
            (Op::TypeFloat, Some(64), 1) => Ty::F64,
            _ => Ty::Other,
        }
    }

    pub fn is_signed(&self, ty: Id) -> bool {
        let ty = self.ir.innermost_type(ty);
        self.ir[ty].op == Op::TypeInt && self.ir.literal_at(ty, 1) == Some(1)
    }

    pub fn component(&self, ty: Id) -> Component {
        let (unsigned, signed) = match self.scalar(ty) {
            Ty::Bool => return Component::Bool,
            Ty::F16 => return Component::F16,
            Ty::F32 => return Component::F32,
            Ty::F64 => return Component::F64,
            Ty::I16 => (Component::U16, Component::I16),
            Ty::I64 => (Component::U64, Component::I64),
            _ => (Component::U32, Component::I32),
        };
        if self.is_signed(ty) { signed } else { unsigned }
    }

    /// Appends the type of each scalar.
    pub fn scalars(&self, ty: Id, types: &mut Vec<Ty>) {
        match self.count(ty) {
            0 => {}
            _ if self.is_struct(self.ir.innermost_type(ty)) => {
                (0..self.length(ty)).for_each(|index| self.scalars(self.part(ty, index), types))
            }
            count => types.extend(std::iter::repeat_n(self.scalar(ty), count as usize)),
        }
    }

    /// The offset and the strides of a member of a struct in a buffer.
    pub fn member_layout(&self, ty: Id, member: u32) -> (u32, Strides) {
        let [offset, stride] =
            [Decoration::Offset, Decoration::MatrixStride].map(|it| self.number(ty, Some(member), it).unwrap_or(0));
        let strides = match self.has(ty, Some(member), Decoration::RowMajor) {
            true => Strides { column: self.scalar(self.part(ty, member)).bytes(), component: stride },
            false => Strides { column: stride, component: 0 },
        };
        (offset, strides)
    }

    /// The bytes from one part of an array, matrix or vector in a buffer to the next.
    pub fn stride(&self, ty: Id, strides: Strides) -> u32 {
        match self.ir[ty].op {
            Op::TypeMatrix => strides.column,
            Op::TypeVector if strides.component > 0 => strides.component,
            Op::TypeVector => self.scalar(ty).bytes(),
            _ => self.number(ty, None, Decoration::ArrayStride).unwrap_or(0),
        }
    }

    fn part_layout(&self, ty: Id, index: u32, strides: Strides) -> (u32, Strides) {
        if self.is_struct(ty) {
            self.member_layout(ty, index)
        } else {
            (self.stride(ty, strides).wrapping_mul(index), strides)
        }
    }

    /// Appends the type and the offset of each scalar of a value that lies at `offset` in a buffer.
    pub fn lay_out(&self, ty: Id, offset: u32, strides: Strides, scalars: &mut Vec<(Ty, u32)>) {
        match (self.count(ty), self.length(ty)) {
            (0, _) => {}
            (_, 0) => scalars.push((self.scalar(ty), offset)),
            (_, length) => {
                for index in 0..length {
                    let (own, strides) = self.part_layout(ty, index, strides);
                    self.lay_out(self.part(ty, index), offset.wrapping_add(own), strides, scalars);
                }
            }
        }
    }

    /// The bytes up to the end of the last scalar of a value in a buffer.
    pub fn extent(&self, ty: Id, strides: Strides) -> u32 {
        let end_of = |index| {
            let (offset, strides) = self.part_layout(ty, index, strides);
            offset.saturating_add(self.extent(self.part(ty, index), strides))
        };
        match (self.count(ty), self.length(ty)) {
            (0, _) => 0,
            (_, 0) => self.scalar(ty).bytes(),
            (_, length) if self.is_struct(ty) => (0..length).map(end_of).max().unwrap_or(0),
            (_, length) => end_of(length - 1),
        }
    }

    /// The size and the alignment that C would give `ty`.
    pub fn natural_size(&self, ty: Id) -> (u64, u64) {
        let inner = self.ir.innermost_type(ty);
        if !self.is_struct(inner) || self.count(inner) == 0 {
            let bytes = self.scalar(ty).bytes().into();
            return (bytes * u64::from(self.count(ty)), bytes);
        }
        let add = |(size, most): (u64, u64), (more, alignment): (u64, u64)| {
            (size.next_multiple_of(alignment) + more, most.max(alignment))
        };
        let (size, alignment) = self.ir.uses(inner).map(|member| self.natural_size(member)).fold((0, 1), add);
        (size.next_multiple_of(alignment) * u64::from(self.count(ty) / self.count(inner)), alignment)
    }

    /// What the source declares of a member, unless it holds structs.
    pub fn field(&self, ty: Id, member: u32) -> Option<Field> {
        if let Some(words) = self.decorations.get(&(ty, Some(member), FIELD)) {
            return Field::from_words(std::array::from_fn(|index| {
                words.get(index).and_then(|word| word.as_literal()).unwrap_or(0)
            }));
        }
        let (mut inner, mut dimensions) = (self.part(ty, member), 0);
        while self.is_array(inner) {
            (inner, dimensions) = (self.part(inner, 0), dimensions + 1);
        }
        let (rows, columns) = match self.ir[inner].op {
            Op::TypeStruct => return None,
            Op::TypeMatrix => (self.length(self.part(inner, 0)), self.length(inner)),
            _ => (0, self.length(inner)),
        };
        let is_row_major = self.has(ty, Some(member), Decoration::RowMajor);
        Some(Field { component: self.component(inner), rows, columns, is_row_major, dimensions })
    }
}

/// The literal string at the start of `operands`.
pub fn text(operands: &[Operand]) -> String {
    let bytes = operands.iter().map_while(|operand| operand.as_literal()).flat_map(u32::to_le_bytes);
    String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into_owned()
}
