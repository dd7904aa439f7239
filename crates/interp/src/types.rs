//! Types, with their sizes in registers and their layouts in memory.
//!
//! A value is flattened into *slots*, one for each scalar, in the order of the source.

use chiaro_eval::{Numeric, Scalar, ScalarKind, Shape};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{Decoration, Dim, ImageFormat, Op, Scope, StorageClass};

use crate::report::Result;
use crate::{Error, Shader};

/// As for structs in the source.
const MOST_DEPTH: u32 = 512;

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: Kind,
    /// It saturates. A runtime array has none.
    pub slots: u32,
    /// Without a runtime array.
    pub bytes: u64,
    /// Of the innermost elements. What is not made of one scalar type counts as `U64`.
    pub scalar: Scalar,
    /// For a scalar, vector or matrix, and for a pointer, which counts as a `U64`.
    pub numeric: Option<Numeric>,
    depth: u32,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    Scalar,
    /// A vector, matrix or array. A runtime array has no `count`.
    Sequence {
        element: Id,
        count: Option<u32>,
        stride: u64,
    },
    /// Each lane holds a run of its elements, which are taken row by row.
    Cooperative {
        element: Id,
        rows: u32,
        columns: u32,
    },
    Struct(Vec<Member>),
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
}

#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    pub scalar: Scalar,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_storage: bool,
    pub format: ImageFormat,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub layout: Layout,
    pub slot: u32,
    pub offset: u64,
}

/// A type as it lies in memory. How a matrix lies is said by the member that holds it, not by its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub ty: Id,
    matrix_stride: Option<u32>,
    is_row_major: bool,
}

impl Layout {
    pub fn of(ty: Id) -> Self {
        Self { ty, matrix_stride: None, is_row_major: false }
    }
}

impl Type {
    fn leaf(kind: Kind, slots: u32, scalar: Scalar, is_numeric: bool) -> Self {
        let numeric = is_numeric.then_some(Numeric { scalar, shape: Shape::Scalar });
        Self { kind, slots, bytes: scalar.bytes().into(), scalar, numeric, depth: 0 }
    }
}

impl Shader<'_> {
    /// Fails with the reason why the interpreter cannot hold such a value.
    pub fn ty(&self, id: Id) -> Result<&Type> {
        match self.types.get(&id) {
            Some(ty) => ty.as_ref().map_err(Error::clone),
            None => Err(Error::new(format_args!("{:?} stands where a type belongs", self.module[id].op))),
        }
    }

    pub(crate) fn type_of(&self, value: Id) -> Result<&Type> {
        self.ty(self.module[value].ty.ok_or_else(|| self.malformed(value))?)
    }

    /// Works out a type whose parts are known.
    pub(crate) fn declare_type(&self, id: Id) -> Result<Type> {
        let module = self.module;
        let part = |index| module.id_at(id, index).ok_or_else(|| self.malformed(id));
        let literal = |index| module.literal_at(id, index).unwrap_or(0);
        let scalar = |kind: ScalarKind, encoding: Option<u32>| {
            let wanted = |scalar: &&Scalar| {
                (scalar.kind(), scalar.bits(), scalar.encoding().map(u32::from)) == (kind, literal(0), encoding)
            };
            let scalar = Scalar::ALL.iter().find(wanted).ok_or_else(|| self.malformed(id))?;
            Ok(Type::leaf(Kind::Scalar, 1, *scalar, true))
        };
        let ty = match module[id].op {
            Op::TypeVoid | Op::TypeFunction => Type::leaf(Kind::Void, 0, Scalar::U64, false),
            Op::TypeBool => Type::leaf(Kind::Scalar, 1, Scalar::Bool, true),
            Op::TypeInt => scalar(if literal(1) == 0 { ScalarKind::Unsigned } else { ScalarKind::Signed }, None)?,
            Op::TypeFloat => scalar(ScalarKind::Float, module.literal_at(id, 1))?,
            Op::TypeVector | Op::TypeMatrix => self.vector_or_matrix(id, part(0)?, literal(1))?,
            Op::TypeVectorIdEXT => self.vector_or_matrix(id, part(0)?, self.length(part(1)?)?)?,
            Op::TypeArray => self.sequence(id, part(0)?, Some(self.length(part(1)?)?))?,
            Op::TypeRuntimeArray => self.sequence(id, part(0)?, None)?,
            Op::TypeStruct => self.structure(id)?,
            Op::TypePointer => {
                Type::leaf(Kind::Pointer { class: StorageClass(literal(0)), pointee: part(1)? }, 1, Scalar::U64, true)
            }
            Op::TypeImage if literal(4) != 0 => return Err(Error::unsupported(module, id, "multisampled images")),
            Op::TypeImage => {
                let (scalar, dim, format) = (self.ty(part(0)?)?.scalar, Dim(literal(1)), ImageFormat(literal(6)));
                let image = ImageType { scalar, dim, is_arrayed: literal(3) != 0, is_storage: literal(5) == 2, format };
                Type::leaf(Kind::Image(image), 1, Scalar::U64, false)
            }
            Op::TypeSampler => Type::leaf(Kind::Sampler, 1, Scalar::U64, false),
            Op::TypeSampledImage => match self.ty(part(0)?)?.kind {
                Kind::Image(image) => Type::leaf(Kind::SampledImage(image), 2, Scalar::U64, false),
                _ => return Err(self.malformed(id)),
            },
            Op::TypeCooperativeMatrixKHR if self.word(part(1)?)? == Scope::Subgroup.0 => {
                let (element, rows, columns) = (part(0)?, self.length(part(2)?)?, self.length(part(3)?)?);
                let numeric = self.ty(element)?.numeric.filter(|numeric| numeric.shape == Shape::Scalar);
                let (scalar, slots) = (numeric.ok_or_else(|| self.malformed(id))?.scalar, rows.saturating_mul(columns));
                Type::leaf(Kind::Cooperative { element, rows, columns }, slots.div_ceil(self.lanes), scalar, false)
            }
            Op::TypeCooperativeMatrixKHR => {
                return Err(Error::unsupported(module, id, "cooperative matrices outside subgroup scope"));
            }
            op => return Err(Error::unsupported(module, id, format_args!("{op:?}"))),
        };
        if ty.depth > MOST_DEPTH {
            return Err(Error::new(format_args!("a type is nested past the limit of {MOST_DEPTH} levels")));
        }
        Ok(ty)
    }

    fn length(&self, constant: Id) -> Result<u32> {
        Some(self.word(constant)?).filter(|&length| length > 0).ok_or_else(|| {
            Error::new(format_args!("{} is 0, but is the size of a type", self.describe(constant, "a constant")))
        })
    }

    fn vector_or_matrix(&self, id: Id, element: Id, count: u32) -> Result<Type> {
        let part = self.ty(element)?.numeric.ok_or_else(|| self.malformed(id))?;
        let shape = match (part.shape, count) {
            (Shape::Scalar, 2..=4) => Shape::Vector(count as u8),
            (Shape::Vector(rows), 2..=4) => Shape::Matrix { columns: count as u8, rows },
            // A long vector is held like an array, which serves whatever works component by component.
            (Shape::Scalar, 1..) => return self.sequence(id, element, Some(count)),
            _ => return Err(self.malformed(id)),
        };
        Ok(Type { numeric: Some(Numeric { shape, ..part }), ..self.sequence(id, element, Some(count))? })
    }

    fn sequence(&self, id: Id, element: Id, count: Option<u32>) -> Result<Type> {
        let part = self.ty(element)?;
        if part.slots == 0 && !matches!(part.kind, Kind::Struct(_)) {
            return Err(self.malformed(id));
        }
        let stride = self.decoration(id, None, Decoration::ArrayStride).map_or(part.bytes, u64::from);
        let length = count.unwrap_or(0);
        let (slots, bytes) = (part.slots.saturating_mul(length), stride.saturating_mul(length.into()));
        let kind = Kind::Sequence { element, count, stride };
        Ok(Type { kind, slots, bytes, scalar: part.scalar, numeric: None, depth: part.depth + 1 })
    }

    /// A member without an offset follows the one before it.
    fn structure(&self, id: Id) -> Result<Type> {
        let (mut members, mut slots, mut bytes, mut depth) = (Vec::new(), 0u32, 0u64, 0);
        for (index, ty) in (0..).zip(self.module.operands(id).iter().copied().filter_map(Operand::as_id)) {
            let decoration = |decoration| self.decoration(id, Some(index), decoration);
            let is_row_major = decoration(Decoration::RowMajor).is_some();
            let layout = Layout { ty, matrix_stride: decoration(Decoration::MatrixStride), is_row_major };
            let offset = decoration(Decoration::Offset).map_or(bytes, u64::from);
            members.push(Member { layout, slot: slots, offset });
            slots = slots.saturating_add(self.ty(ty)?.slots);
            bytes = bytes.max(offset.saturating_add(self.size(layout)?));
            depth = depth.max(self.ty(ty)?.depth + 1);
        }
        Ok(Type { kind: Kind::Struct(members), slots, bytes, scalar: Scalar::U64, numeric: None, depth })
    }

    /// In bytes, without a runtime array.
    pub fn size(&self, layout: Layout) -> Result<u64> {
        let ty = self.ty(layout.ty)?;
        Ok(match (ty.numeric.map(|numeric| numeric.shape), layout.matrix_stride) {
            (Some(Shape::Matrix { columns, rows }), Some(stride)) => {
                u64::from(stride) * u64::from(if layout.is_row_major { rows } else { columns })
            }
            _ if matches!(ty.kind, Kind::Cooperative { .. }) => u64::from(ty.slots) * ty.bytes,
            _ => ty.bytes,
        })
    }

    /// The layout, count and stride of the elements of a vector, matrix or array.
    pub fn elements(&self, layout: Layout) -> Option<(Layout, Option<u32>, u64)> {
        let ty = self.ty(layout.ty).ok()?;
        let (element, count, own_stride) = match ty.kind {
            Kind::Sequence { element, count, stride } => (element, count, stride),
            Kind::Cooperative { element, .. } => (element, Some(ty.slots), ty.bytes),
            _ => return None,
        };
        let stride = match (ty.numeric.map(|numeric| numeric.shape), layout.matrix_stride, layout.is_row_major) {
            (Some(Shape::Matrix { .. }), Some(_), true) => ty.scalar.bytes().into(),
            (Some(Shape::Matrix { .. }), Some(stride), false) | (Some(Shape::Vector(_)), Some(stride), true) => {
                stride.into()
            }
            _ => own_stride,
        };
        Some((Layout { ty: element, ..layout }, count, stride))
    }

    /// The offset in bytes and the type of each slot. The caller must have bounded their number.
    pub fn leaves(&self, layout: Layout) -> Result<Vec<(u64, Scalar)>> {
        let (mut leaves, mut stack) = (Vec::new(), vec![(layout, 0u64)]);
        while let Some((layout, offset)) = stack.pop() {
            let ty = self.ty(layout.ty)?;
            match (&ty.kind, self.elements(layout)) {
                _ if ty.slots == 0 => {}
                (Kind::Struct(members), _) => {
                    stack
                        .extend(members.iter().rev().map(|member| (member.layout, offset.wrapping_add(member.offset))));
                }
                (_, Some((element, count, stride))) => {
                    let offsets = (0..count.unwrap_or(0)).rev().map(|index| stride.wrapping_mul(index.into()));
                    stack.extend(offsets.map(|step| (element, offset.wrapping_add(step))));
                }
                _ => leaves.extend((0..ty.slots).map(|_| (offset, ty.scalar))),
            }
        }
        Ok(leaves)
    }

    /// The slots that the part at `path` takes in a value of type `ty`.
    pub(crate) fn slots_at(&self, mut ty: Id, path: &[Operand]) -> Option<std::ops::Range<u32>> {
        let mut start = 0u32;
        for index in path.iter().map(|index| index.as_literal()) {
            let (index, offset) = (index?, start);
            (ty, start) = match (&self.ty(ty).ok()?.kind, self.elements(Layout::of(ty))) {
                (Kind::Struct(members), _) => members.get(index as usize).map(|part| (part.layout.ty, part.slot))?,
                (_, Some((part, Some(count), _))) if index < count => {
                    (part.ty, self.ty(part.ty).ok()?.slots.checked_mul(index)?)
                }
                _ => return None,
            };
            start = start.checked_add(offset)?;
        }
        Some(start..start.checked_add(self.ty(ty).ok()?.slots)?)
    }
}
