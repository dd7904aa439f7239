//! Where the parts of a block lie in memory: OpenGL 4.6 §7.6.2.2, and Vulkan's "Offset and Stride Assignment".

use std::rc::Rc;

use chiaro_eval::{Numeric, Shape};
use rustc_hash::FxHashMap;

use crate::{ArrayLength, Flags, Member, Module, Packing, Slot, StructId, Type, TypeId};

/// How a type is laid out where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rules {
    pub packing: Packing,
    pub row_major: bool,
}

impl Rules {
    /// The rules of a block, if it has a packing.
    pub fn of_block(module: &Module, block: StructId) -> Option<Self> {
        module.types.structs[block].qualifiers.packing.map(|packing| Self { packing, row_major: false })
    }

    /// The rules inside `member`, which may choose its own matrix order.
    pub fn inside(self, member: &Member) -> Self {
        let order = member.qualifiers.flags & Flags::MATRIX_ORDER;
        Self { row_major: if order.is_empty() { self.row_major } else { order == Flags::ROW_MAJOR }, ..self }
    }

    /// The alignment of an array or struct whose parts need `alignment`.
    fn aggregate_alignment(self, alignment: u64) -> u64 {
        match self.packing {
            Packing::Std430 | Packing::RelaxedStd430 | Packing::Scalar | Packing::Natural => alignment,
            _ => alignment.max(16),
        }
    }

    /// Whether what follows an array or struct may lie in the padding at its end.
    fn shares_padding(self) -> bool {
        matches!(self.packing, Packing::Scalar | Packing::Registers)
    }

    /// Whether the components of a vector lie apart, like the elements of an array.
    pub fn spreads_vectors(self) -> bool {
        self.packing == Packing::Registers && self.row_major
    }

    /// The first offset from `next` on at which a member may start.
    fn place(self, next: u64, ty: TypeId, extent: Extent) -> u64 {
        let is_relaxed = matches!(self.packing, Packing::RelaxedStd140 | Packing::RelaxedStd430 | Packing::Registers);
        let Some(vector) = ty.as_numeric().filter(|_| is_relaxed && extent.stride == 0) else {
            return round_up(next, extent.alignment);
        };
        let bytes = vector.scalar.bytes().into();
        let offset = round_up(next, if bytes > 4 { extent.alignment } else { bytes });
        if offset % 16 + extent.size > 16 { round_up(offset, 16) } else { offset }
    }

    fn vector(self, bytes: u64, components: impl Into<u64>) -> Extent {
        let components = components.into();
        let is_tight = matches!(self.packing, Packing::Scalar | Packing::Natural | Packing::Registers);
        let aligned_like = if is_tight { 1 } else { components.next_power_of_two().min(4) };
        Extent { size: bytes * components, alignment: bytes * aligned_like, stride: 0 }
    }

    fn array(self, element: Extent, length: u64) -> Extent {
        let alignment = self.aggregate_alignment(element.alignment);
        // Vulkan allows no stride of 0, even between empty structs.
        let stride = round_up(element.size.max(1), alignment);
        let padding = if self.shares_padding() { stride - element.size } else { 0 };
        Extent { size: stride.saturating_mul(length).saturating_sub(padding), alignment, stride }
    }

    fn numeric(self, Numeric { scalar, shape }: Numeric) -> Extent {
        let bytes = scalar.bytes().into();
        match shape {
            Shape::Matrix { columns, rows } if self.row_major => self.array(self.vector(bytes, columns), rows.into()),
            Shape::Matrix { columns, rows } => self.array(self.vector(bytes, rows), columns.into()),
            Shape::Vector(size) if self.spreads_vectors() => self.array(self.vector(bytes, 1u8), size.into()),
            _ => self.vector(bytes, shape.rows()),
        }
    }
}

/// In bytes, saturating. Whoever writes one into 32 bits checks that it fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// A run-time array has size 0. One sized by specialisation has its default length.
    pub size: u64,
    pub alignment: u64,
    /// Between the elements of an array or a long vector, or the columns (or rows) of a matrix. Otherwise 0.
    pub stride: u64,
}

#[derive(Debug)]
pub struct StructLayout {
    pub offsets: Vec<u64>,
    pub extent: Extent,
}

/// Works out layouts, and remembers those of structs, whose unfolded size may be exponential.
#[derive(Default)]
pub struct Layouts {
    structs: FxHashMap<(StructId, Rules), Rc<StructLayout>>,
}

impl Layouts {
    pub fn extent(&mut self, module: &Module, ty: TypeId, rules: Rules) -> Extent {
        match module.types.get(ty) {
            Type::Numeric(numeric) => {
                let mut extent = rules.numeric(numeric);
                let is_padded = rules.packing == Packing::Registers
                    && module.features.contains(crate::Features::PADDED_HALF_MATRICES);
                if is_padded && numeric.scalar.bytes() == 2 && extent.stride > 0 {
                    extent.size += extent.size % extent.stride;
                }
                extent
            }
            Type::Array { element, length } => {
                rules.array(self.extent(module, element, rules), default_length(module, length))
            }
            Type::LongVector(vector) => {
                let bytes = vector.component.bytes().into();
                Extent { stride: bytes, ..rules.vector(bytes, default_length(module, vector.length)) }
            }
            Type::Struct(id) => self.of_struct(module, id, rules).extent,
            // References, and OpenGL's bindless handles.
            _ => rules.vector(8, 1u8),
        }
    }

    /// Honours the members' own `offset` and `align` (GLSL 4.60 §4.4.5). The front end checks that they are legal.
    pub fn of_struct(&mut self, module: &Module, id: StructId, rules: Rules) -> Rc<StructLayout> {
        if let Some(known) = self.structs.get(&(id, rules)) {
            return known.clone();
        }
        let (mut next, mut end, mut alignment) = (0, 0, rules.aggregate_alignment(1));
        let mut offsets = Vec::new();
        for member in &module.types.structs[id].members {
            let extent = self.extent(module, member.ty, rules.inside(member));
            let asked_alignment = member.qualifiers.get(Slot::Align).unwrap_or(1).into();
            let offset = match member.qualifiers.get(Slot::Offset) {
                Some(offset) => round_up(offset.into(), asked_alignment),
                None => round_up(rules.place(next, member.ty, extent), asked_alignment),
            };
            offsets.push(offset);
            next = offset.saturating_add(extent.size);
            (end, alignment) = (end.max(next), alignment.max(extent.alignment));
        }
        let size = if rules.shares_padding() { end } else { round_up(end, alignment) };
        let layout = Rc::new(StructLayout { offsets, extent: Extent { size, alignment, stride: 0 } });
        self.structs.insert((id, rules), layout.clone());
        layout
    }
}

fn default_length(module: &Module, length: ArrayLength) -> u64 {
    match length {
        ArrayLength::Fixed(length) => length.into(),
        ArrayLength::Specialized(length) => module.default_integer(length).map_or(1, |length| (length as u32).into()),
        ArrayLength::Unsized => 0,
    }
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use chiaro_base::{Span, Symbol};
    use chiaro_eval::Scalar::F32;

    use super::*;
    use crate::{Qualifiers, Struct, StructKind};

    /// The offsets and size of `{ float; vec3; float[2]; mat2x3; vec2; }`.
    fn lay_out(packing: Packing, row_major: bool) -> (Vec<u64>, u64) {
        let mut module = Module::default();
        let floats = module.types.array(TypeId::FLOAT, ArrayLength::Fixed(2));
        let types = [TypeId::FLOAT, TypeId::vector(F32, 3), floats, TypeId::matrix(F32, 2, 3), TypeId::vector(F32, 2)];
        let (name, span, qualifiers) = (Symbol::EMPTY, Span::NONE, Qualifiers::default());
        let members = types.map(|ty| Member { name, span, ty, qualifiers }).into();
        let id = module.types.structs.push(Struct { name, span, kind: StructKind::Block, qualifiers, members });
        let layout = Layouts::default().of_struct(&module, id, Rules { packing, row_major });
        (layout.offsets.clone(), layout.extent.size)
    }

    #[test]
    fn each_packing_places_members_by_its_rules() {
        assert_eq!(lay_out(Packing::Std140, false), (vec![0, 16, 32, 64, 96], 112));
        assert_eq!(lay_out(Packing::Std430, false), (vec![0, 16, 28, 48, 80], 96));
        assert_eq!(lay_out(Packing::Std430, true), (vec![0, 16, 28, 40, 64], 80));
        assert_eq!(lay_out(Packing::Scalar, false), (vec![0, 4, 16, 24, 48], 56));
    }
}
