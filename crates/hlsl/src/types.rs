//! HLSL's types, and their forms in the typed tree.
//!
//! HLSL tells apart what the tree does not, such as `float`, `float1` and `min16float`. A matrix of R rows becomes one
//! of R columns, so that indexing gives a row; one with a single row or column becomes a vector.

use chiaro_base::{Span, Symbol, define_id, limits};
use chiaro_hir::{ArrayLength, Scalar, ScalarKind, TypeId};

use crate::checker::Checker;
use crate::object::{Kind, Object, ObjectId};
use crate::record::RecordId;
use crate::{Checked, Code};

define_id! {
    pub struct ArrayId;
    pub struct EnumerationId;
}

/// In ascending rank: an operator converts its operands to the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Base {
    Bool,
    LiteralInt,
    Min12Int,
    Min16Int,
    Int16,
    Min16Uint,
    Uint16,
    Int,
    Uint,
    Int64,
    Uint64,
    LiteralFloat,
    Min10Float,
    Min16Float,
    Float16,
    /// `half` where there are no 16-bit types.
    Half,
    Float,
    Double,
}

pub static BASES: [(Base, &str, Scalar); 18] = [
    (Base::Bool, "bool", Scalar::Bool),
    (Base::LiteralInt, "literal int", Scalar::I64),
    (Base::Min12Int, "min12int", Scalar::I32),
    (Base::Min16Int, "min16int", Scalar::I32),
    (Base::Int16, "int16_t", Scalar::I16),
    (Base::Min16Uint, "min16uint", Scalar::U32),
    (Base::Uint16, "uint16_t", Scalar::U16),
    (Base::Int, "int", Scalar::I32),
    (Base::Uint, "uint", Scalar::U32),
    (Base::Int64, "int64_t", Scalar::I64),
    (Base::Uint64, "uint64_t", Scalar::U64),
    (Base::LiteralFloat, "literal float", Scalar::F64),
    (Base::Min10Float, "min10float", Scalar::F32),
    (Base::Min16Float, "min16float", Scalar::F32),
    (Base::Float16, "float16_t", Scalar::F16),
    (Base::Half, "half", Scalar::F32),
    (Base::Float, "float", Scalar::F32),
    (Base::Double, "double", Scalar::F64),
];

impl Base {
    pub fn scalar(self) -> Scalar {
        BASES[self as usize].2
    }

    /// The plain type that is stored as `scalar`.
    pub fn of(scalar: Scalar) -> Self {
        let is_plain = |base: Self| !base.is_literal() && !base.is_relaxed() && base != Self::Half;
        BASES.iter().find(|row| row.2 == scalar && is_plain(row.0)).map_or(Self::Uint, |row| row.0)
    }

    /// The unsigned integer of the same width.
    pub fn unsigned(self) -> Self {
        Self::of(Scalar::of(ScalarKind::Unsigned, self.bytes() * 8).unwrap_or(Scalar::U32))
    }

    /// In memory, where a `bool` has four.
    pub fn bytes(self) -> u32 {
        if self == Self::Bool { 4 } else { self.scalar().bytes() }
    }

    pub fn is_float(self) -> bool {
        self >= Self::LiteralFloat
    }

    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::LiteralInt | Self::LiteralFloat)
    }

    pub fn is_relaxed(self) -> bool {
        matches!(self, Self::Min12Int | Self::Min16Int | Self::Min16Uint | Self::Min10Float | Self::Min16Float)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(u8),
    /// Rows, then columns.
    Matrix(u8, u8),
}

impl Shape {
    /// A scalar if `size` is 1.
    pub const fn of(size: u8) -> Self {
        if size == 1 { Self::Scalar } else { Self::Vector(size) }
    }

    pub fn count(self) -> u8 {
        match self {
            Self::Scalar => 1,
            Self::Vector(size) => size,
            Self::Matrix(rows, columns) => rows * columns,
        }
    }

    /// The rows and columns of a matrix that is one in the tree too.
    pub fn as_grid(self) -> Option<(u8, u8)> {
        if let Self::Matrix(rows @ 2.., columns @ 2..) = self { Some((rows, columns)) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub base: Base,
    pub shape: Shape,
}

impl Number {
    pub fn with(self, base: Base) -> Type {
        Type::Number(Self { base, ..self })
    }

    pub fn lowered(self) -> TypeId {
        match self.shape.as_grid() {
            Some((rows, columns)) => TypeId::matrix(self.base.scalar(), rows, columns),
            None => TypeId::vector(self.base.scalar(), self.shape.count()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Number(Number),
    Array(ArrayId),
    /// An array of resources where it is bound, rather than a copy of it. It can be indexed by any value.
    Bindings(ArrayId),
    Record(RecordId),
    Enumeration(EnumerationId),
    Object(ObjectId),
    String,
}

impl Type {
    pub const BOOL: Self = Self::scalar(Base::Bool);
    pub const INT: Self = Self::scalar(Base::Int);
    pub const UINT: Self = Self::scalar(Base::Uint);
    pub const FLOAT: Self = Self::scalar(Base::Float);

    pub const fn new(base: Base, shape: Shape) -> Self {
        Self::Number(Number { base, shape })
    }

    pub const fn scalar(base: Base) -> Self {
        Self::new(base, Shape::Scalar)
    }

    /// A scalar if `size` is 1.
    pub const fn vector(base: Base, size: u8) -> Self {
        Self::new(base, Shape::of(size))
    }

    pub fn as_number(self) -> Option<Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Type,
    /// `None` while an initialiser is still to give it, and for an unbounded array of resources.
    pub length: Option<u32>,
}

bitflags::bitflags! {
    /// What a type is or holds, at any depth.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Holds: u8 {
        const DATA = 1 << 0;
        const RESOURCES = 1 << 1;
        /// Ray queries and streams, which can be neither copied nor bound.
        const STATE = 1 << 2;
        /// A matrix of integers or booleans that is column-major.
        const UNSTORABLE_MATRIX = 1 << 3;
        /// An inline SPIR-V type without a layout.
        const OPAQUE = 1 << 4;
    }
}

impl Checker<'_> {
    pub fn array_of(&mut self, element: Type, length: Option<u32>) -> ArrayId {
        let array = Array { element, length };
        *self.array_ids.entry(array).or_insert_with(|| self.arrays.push(array))
    }

    /// Also of a patch, which is an array in all but name.
    pub fn as_array(&self, ty: Type) -> Option<Array> {
        match ty {
            Type::Array(id) | Type::Bindings(id) => Some(self.arrays[id]),
            Type::Object(id) => self.objects[id].as_array(),
            _ => None,
        }
    }

    pub fn as_object(&self, ty: Type) -> Option<Object> {
        if let Type::Object(id) = ty { Some(self.objects[id]) } else { None }
    }

    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some(array) = self.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    /// A number, or the one that an enumeration stands on.
    pub fn as_arithmetic(&self, ty: Type) -> Option<Number> {
        match ty {
            Type::Enumeration(id) => Some(Number { base: self.enumerations[id].base, shape: Shape::Scalar }),
            _ => ty.as_number(),
        }
    }

    pub fn holds(&self, ty: Type) -> Holds {
        match self.innermost(ty) {
            Type::Record(id) => self.records[id].holds,
            Type::Object(id) if self.objects[id].is_resource() => Holds::RESOURCES,
            Type::Object(id) => match self.objects[id].kind {
                Kind::Pointer | Kind::Inline { has_layout: true, .. } => Holds::DATA,
                Kind::Inline { .. } => Holds::DATA | Holds::OPAQUE,
                _ => Holds::STATE,
            },
            _ => Holds::DATA,
        }
    }

    /// The type that a value of `ty` has in the tree.
    pub fn lowered(&mut self, ty: Type) -> TypeId {
        match ty {
            Type::Void => TypeId::VOID,
            Type::Number(number) => number.lowered(),
            Type::Enumeration(id) => TypeId::scalar(self.enumerations[id].base.scalar()),
            Type::Array(id) => {
                let Array { element, length } = self.arrays[id];
                let element = self.lowered(element);
                self.module.types.array(element, length.map_or(ArrayLength::Unsized, ArrayLength::Fixed))
            }
            Type::Record(id) => self.records[id].lowered.unwrap_or(TypeId::ERROR),
            Type::Object(_) | Type::Bindings(_) => self.lowered_object(ty),
            Type::String => self.module.types.intern(chiaro_hir::Type::String),
        }
    }

    /// Checks that a variable can have the type, and instantiates it if need be.
    pub fn complete(&mut self, ty: Type, span: Span) -> Checked {
        let is_complete = match self.innermost(ty) {
            Type::Record(id) => self.complete_record(id, span)?,
            other => other != Type::Void,
        };
        if !is_complete {
            return self.fail_at(Code::Type, span, format!("`{}` is an incomplete type", self.spell(ty)));
        }
        self.note_use_of(self.innermost(ty));
        let lowered = self.lowered(ty);
        if self.module.types.depth(lowered) > limits::TYPE_DEPTH {
            return self.fail_at(
                Code::Limit,
                span,
                format!("this type is nested deeper than the limit of {}", limits::TYPE_DEPTH),
            );
        }
        Ok(())
    }

    /// The type as the source would write it.
    pub fn spell(&self, ty: Type) -> String {
        let name = |symbol: Symbol| if symbol == Symbol::EMPTY { "(unnamed)" } else { self.text(symbol) }.to_owned();
        match ty {
            Type::Void => "void".into(),
            Type::String => "string".into(),
            Type::Number(Number { base, shape }) => match (BASES[base as usize].1, shape) {
                (name, Shape::Scalar) => name.into(),
                (name, Shape::Vector(size)) => format!("{name}{size}"),
                (name, Shape::Matrix(rows, columns)) => format!("{name}{rows}x{columns}"),
            },
            Type::Array(_) | Type::Bindings(_) => {
                let (mut element, mut lengths) = (ty, String::new());
                while let Type::Array(id) | Type::Bindings(id) = element {
                    lengths += &self.arrays[id].length.map_or("[]".into(), |length| format!("[{length}]"));
                    element = self.arrays[id].element;
                }
                self.spell(element) + &lengths
            }
            Type::Record(id) => name(self.records[id].name.symbol),
            Type::Enumeration(id) => name(self.enumerations[id].name),
            Type::Object(id) => match self.objects[id] {
                object if object.element == Type::Void => object.name(),
                object => format!("{}<{}>", object.name(), self.spell(object.element)),
            },
        }
    }
}
