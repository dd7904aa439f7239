//! Types. They are interned, so equal types have equal ids.

use chiaro_base::{Arena, Span, Symbol, define_id};
use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_spirv::{Dim, ImageFormat, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::{ConstantId, Operand, Qualifiers, Requirement};

define_id! {
    /// A numeric type is encoded in its id, so the commonest questions need no table.
    pub struct TypeId;
    pub struct StructId;
    pub struct OpaqueId;
}

/// The ids of one scalar's shapes: `columns * 4 + rows - 1`, with no columns for scalars and vectors.
const SHAPES: usize = 32;
const FIRST_NUMERIC: usize = SHAPES;
const FIRST_INTERNED: usize = FIRST_NUMERIC + Scalar::ALL.len() * SHAPES;

impl TypeId {
    /// The type of what has been reported as wrong. It is compatible with everything, and never lowered.
    pub const ERROR: Self = Self::new(0);
    pub const VOID: Self = Self::new(1);
    pub const BOOL: Self = Self::scalar(Scalar::Bool);
    pub const INT: Self = Self::scalar(Scalar::I32);
    pub const UINT: Self = Self::scalar(Scalar::U32);
    pub const FLOAT: Self = Self::scalar(Scalar::F32);

    pub const fn numeric(scalar: Scalar, shape: Shape) -> Self {
        let columns = if shape.is_matrix() { shape.columns() } else { 0 };
        Self::new(FIRST_NUMERIC + scalar as usize * SHAPES + (columns * 4 + shape.rows() - 1) as usize)
    }

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::numeric(scalar, Shape::Scalar)
    }

    /// A vector, or a scalar if `size` is 1.
    pub const fn vector(scalar: Scalar, size: u8) -> Self {
        Self::numeric(scalar, Shape::vector(size))
    }

    pub const fn matrix(scalar: Scalar, columns: u8, rows: u8) -> Self {
        Self::numeric(scalar, Shape::Matrix { columns, rows })
    }

    #[inline]
    pub const fn as_numeric(self) -> Option<Numeric> {
        let index = self.index();
        if index < FIRST_NUMERIC || index >= FIRST_INTERNED {
            return None;
        }
        let (columns, rows) = ((index % SHAPES / 4) as u8, (index % 4) as u8 + 1);
        let shape = if columns == 0 { Shape::vector(rows) } else { Shape::Matrix { columns, rows } };
        Some(Numeric { scalar: Scalar::ALL[(index - FIRST_NUMERIC) / SHAPES], shape })
    }

    /// `Some` if this is a scalar, not a vector or matrix.
    #[inline]
    pub fn as_scalar(self) -> Option<Scalar> {
        self.as_numeric().filter(|numeric| numeric.shape == Shape::Scalar).map(|numeric| numeric.scalar)
    }
}

impl From<Numeric> for TypeId {
    fn from(numeric: Numeric) -> Self {
        Self::numeric(numeric.scalar, numeric.shape)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Error,
    Void,
    Numeric(Numeric),
    Array {
        element: TypeId,
        length: ArrayLength,
    },
    Struct(StructId),
    /// The address of a block in physical storage. The only type through which types form cycles.
    Reference(StructId),
    Image(ImageType),
    SampledImage(ImageType),
    Sampler {
        shadow: bool,
    },
    AtomicCounter,
    CooperativeMatrix(CooperativeMatrix),
    LongVector(LongVector),
    /// Any other SPIR-V type.
    Opaque(OpaqueId),
    /// The type of a format string.
    String,
    /// The type of a function that is passed to a built-in.
    Function,
    /// Inside a [`Recipe`](crate::Recipe) only: the struct of two members that some instructions return.
    Pair(TypeId, TypeId),
    /// A logical pointer: a result inside a [`Recipe`](crate::Recipe), or a resource as a value. Legalisation must
    /// resolve those that are put in variables.
    Pointer {
        class: StorageClass,
        pointee: TypeId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayLength {
    Fixed(u32),
    /// An integer constant that depends on specialisation.
    Specialized(ConstantId),
    /// In a finished module: sized at run time. A front end also uses it for an array whose size comes later.
    Unsized,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub component: Scalar,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub shadow: bool,
    /// Read or written without a sampler: storage images and subpass inputs.
    pub storage: bool,
    /// An argument's format may differ from its parameter's; lowering copies the function for each.
    pub format: ImageFormat,
}

/// All but the component are 32-bit integer constants, which may be specialised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CooperativeMatrix {
    pub component: Scalar,
    pub scope: ConstantId,
    pub rows: ConstantId,
    pub columns: ConstantId,
    pub usage: ConstantId,
}

/// A vector of any length, which may be specialised. One of two to four components that is not cooperative is a
/// [`Type::Numeric`] instead. Operators, conversions and constructors treat the two alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LongVector {
    pub component: Scalar,
    pub length: ArrayLength,
    pub cooperative: bool,
}

/// A type that is just a SPIR-V instruction: acceleration structures, ray queries, tensor layouts, `spirv_type`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OpaqueType {
    /// What messages and debuggers call it.
    pub name: Symbol,
    pub op: Op,
    /// Constants, literals and types.
    pub operands: Vec<Operand>,
    pub requirements: Vec<Requirement>,
    /// A handle is bound or bookkept by the implementation, and passed by reference. Other types are plain values.
    pub is_handle: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructKind {
    Plain,
    /// An interface block, or the block that a [`Type::Reference`] points to.
    Block,
}

/// Structs are nominal: two declarations are two types.
#[derive(Clone, Debug)]
pub struct Struct {
    pub name: Symbol,
    pub span: Span,
    pub kind: StructKind,
    /// Of a block: its packing and reference alignment. What its members inherit has been copied to them.
    pub qualifiers: Qualifiers,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: Symbol,
    pub span: Span,
    pub ty: TypeId,
    pub qualifiers: Qualifiers,
}

bitflags::bitflags! {
    /// What a type is or holds, at any depth short of a reference.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u32 {
        const ARRAY = 1 << 0;
        const UNSIZED_ARRAY = 1 << 1;
        const SPECIALIZED_ARRAY = 1 << 2;
        const STRUCT = 1 << 3;
        const MATRIX = 1 << 4;
        /// Images, samplers, atomic counters and opaque handles.
        const HANDLE = 1 << 5;
        const ATOMIC_COUNTER = 1 << 6;
        const REFERENCE = 1 << 7;
        const COOPERATIVE = 1 << 8;
        const POINTER = 1 << 9;
        /// One bit for each [`Scalar`].
        const SCALARS = !0 << 10;
    }
}

impl Contents {
    pub const fn scalar(scalar: Scalar) -> Self {
        Self::from_bits_retain(Self::SCALARS.bits() & 1 << (10 + scalar as u32))
    }

    pub fn scalars(self) -> impl Iterator<Item = Scalar> {
        Scalar::ALL.iter().copied().filter(move |&scalar| self.contains(Self::scalar(scalar)))
    }
}

/// Worked out when a type is interned, so that no question has to walk a type whose size is exponential.
#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    contents: Contents,
    depth: u32,
    leaves: u64,
}

#[derive(Clone, Default)]
pub struct Types {
    interned: Vec<(Type, Facts)>,
    ids: FxHashMap<Type, TypeId>,
    pub structs: Arena<StructId, Struct>,
    opaques: Arena<OpaqueId, OpaqueType>,
}

impl Types {
    /// A struct's members must be in place before its type is interned; its reference type may come earlier.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        match ty {
            Type::Error | Type::Array { element: TypeId::ERROR, .. } => TypeId::ERROR,
            Type::Void => TypeId::VOID,
            Type::Numeric(numeric) => numeric.into(),
            _ => self.ids.get(&ty).copied().unwrap_or_else(|| {
                let id = TypeId::new(FIRST_INTERNED + self.interned.len());
                self.interned.push((ty, self.work_out_facts(ty)));
                self.ids.insert(ty, id);
                id
            }),
        }
    }

    pub fn array(&mut self, element: TypeId, length: ArrayLength) -> TypeId {
        self.intern(Type::Array { element, length })
    }

    pub fn add_struct(&mut self, definition: Struct) -> TypeId {
        let id = self.structs.push(definition);
        self.intern(Type::Struct(id))
    }

    /// Works out anew what a block holds, after its members have changed.
    pub fn refresh(&mut self, block: StructId) {
        let id = self.intern(Type::Struct(block));
        self.interned[id.index() - FIRST_INTERNED].1 = self.work_out_facts(Type::Struct(block));
    }

    pub fn add_opaque(&mut self, opaque: OpaqueType) -> TypeId {
        let known = self.opaques.iter().find(|(_, other)| **other == opaque).map(|(id, _)| id);
        let id = known.unwrap_or_else(|| self.opaques.push(opaque));
        self.intern(Type::Opaque(id))
    }

    pub fn opaque(&self, id: OpaqueId) -> &OpaqueType {
        &self.opaques[id]
    }

    #[inline]
    pub fn get(&self, id: TypeId) -> Type {
        match id.as_numeric() {
            Some(numeric) => Type::Numeric(numeric),
            None if id == TypeId::ERROR => Type::Error,
            None if id == TypeId::VOID => Type::Void,
            None => self.interned[id.index() - FIRST_INTERNED].0,
        }
    }

    pub fn as_array(&self, id: TypeId) -> Option<(TypeId, ArrayLength)> {
        if let Type::Array { element, length } = self.get(id) { Some((element, length)) } else { None }
    }

    pub fn as_struct(&self, id: TypeId) -> Option<StructId> {
        if let Type::Struct(id) = self.get(id) { Some(id) } else { None }
    }

    pub fn as_long_vector(&self, id: TypeId) -> Option<LongVector> {
        if let Type::LongVector(vector) = self.get(id) { Some(vector) } else { None }
    }

    /// The scalar that a numeric type, a long vector or a cooperative matrix is made of.
    #[inline]
    pub fn component(&self, id: TypeId) -> Option<Scalar> {
        match self.get(id) {
            Type::Numeric(numeric) => Some(numeric.scalar),
            Type::CooperativeMatrix(matrix) => Some(matrix.component),
            Type::LongVector(vector) => Some(vector.component),
            _ => None,
        }
    }

    /// What indexing a value of this type gives.
    pub fn element(&self, id: TypeId) -> Option<TypeId> {
        match self.get(id) {
            Type::Array { element, .. } => Some(element),
            Type::Numeric(Numeric { scalar, shape: Shape::Matrix { rows, .. } }) => Some(TypeId::vector(scalar, rows)),
            Type::Numeric(Numeric { scalar, shape: Shape::Vector(_) }) => Some(TypeId::scalar(scalar)),
            Type::CooperativeMatrix(_) | Type::LongVector(_) => self.component(id).map(TypeId::scalar),
            _ => None,
        }
    }

    /// `id` without any of its array dimensions.
    pub fn innermost(&self, mut id: TypeId) -> TypeId {
        while let Some((element, _)) = self.as_array(id) {
            id = element;
        }
        id
    }

    pub fn contents(&self, id: TypeId) -> Contents {
        self.facts(id).contents
    }

    /// How many arrays and structs enclose the most deeply nested part.
    pub fn depth(&self, id: TypeId) -> usize {
        self.facts(id).depth as usize
    }

    /// The scalars, handles and references in a value, saturating. An array of unknown length counts as one element.
    pub fn leaves(&self, id: TypeId) -> u64 {
        self.facts(id).leaves
    }

    fn facts(&self, id: TypeId) -> Facts {
        match id.index().checked_sub(FIRST_INTERNED) {
            Some(index) => self.interned[index].1,
            None => self.work_out_facts(self.get(id)),
        }
    }

    fn work_out_facts(&self, ty: Type) -> Facts {
        let leaf = |contents| Facts { contents, depth: 0, leaves: 1 };
        match ty {
            Type::Numeric(Numeric { scalar, shape }) => {
                let matrix = if shape.is_matrix() { Contents::MATRIX } else { Contents::empty() };
                Facts { contents: Contents::scalar(scalar) | matrix, depth: 0, leaves: shape.components().into() }
            }
            Type::Array { element, length } => {
                let (kind, count) = match length {
                    ArrayLength::Fixed(count) => (Contents::empty(), count),
                    ArrayLength::Specialized(_) => (Contents::SPECIALIZED_ARRAY, 1),
                    ArrayLength::Unsized => (Contents::UNSIZED_ARRAY, 1),
                };
                let Facts { contents, depth, leaves } = self.facts(element);
                Facts {
                    contents: contents | Contents::ARRAY | kind,
                    depth: depth + 1,
                    leaves: leaves.saturating_mul(count.into()),
                }
            }
            Type::Struct(id) => {
                let members = self.structs[id].members.iter().map(|member| self.facts(member.ty));
                members.fold(Facts { contents: Contents::STRUCT, depth: 1, leaves: 0 }, |whole, member| Facts {
                    contents: whole.contents | member.contents,
                    depth: whole.depth.max(member.depth + 1),
                    leaves: whole.leaves.saturating_add(member.leaves),
                })
            }
            Type::Reference(_) => leaf(Contents::REFERENCE),
            Type::Pointer { .. } => leaf(Contents::POINTER),
            Type::Image(_) | Type::SampledImage(_) | Type::Sampler { .. } => leaf(Contents::HANDLE),
            Type::Opaque(id) if self.opaques[id].is_handle => leaf(Contents::HANDLE),
            Type::AtomicCounter => leaf(Contents::HANDLE | Contents::ATOMIC_COUNTER),
            Type::CooperativeMatrix(matrix) => leaf(Contents::COOPERATIVE | Contents::scalar(matrix.component)),
            Type::LongVector(LongVector { component, length, cooperative }) => Facts {
                contents: Contents::scalar(component)
                    | if cooperative { Contents::COOPERATIVE } else { Contents::empty() },
                depth: 0,
                leaves: if let ArrayLength::Fixed(count) = length { count.into() } else { 1 },
            },
            _ => leaf(Contents::empty()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numeric_ids_decode_to_what_made_them() {
        let matrices = (1..=4).flat_map(|columns| (1..=4).map(move |rows| Shape::Matrix { columns, rows }));
        for shape in (1..=4).map(Shape::vector).chain(matrices) {
            for &scalar in Scalar::ALL {
                assert_eq!(TypeId::numeric(scalar, shape).as_numeric(), Some(Numeric { scalar, shape }));
            }
        }
        assert_eq!(TypeId::VOID.as_numeric(), None);
    }

    #[test]
    fn an_array_knows_what_it_holds() {
        let mut types = Types::default();
        let row = types.array(TypeId::matrix(Scalar::F16, 2, 3), ArrayLength::Fixed(5));
        let table = types.array(row, ArrayLength::Unsized);
        assert_eq!((types.depth(table), types.leaves(row)), (2, 30));
        assert_eq!(types.contents(table).scalars().collect::<Vec<_>>(), [Scalar::F16]);
        assert!(types.contents(table).contains(Contents::UNSIZED_ARRAY | Contents::MATRIX));
    }
}
