//! From a type as it is written to the type.

use chiaro_base::limits;

use crate::checker::Checker;
use crate::object::Kind;
use crate::scope::Entity;
use crate::syntax::{Dimensions, Modifiers, TypeBase, TypeName};
use crate::template::Argument;
use crate::types::{BASES, Base, Number, Shape, Type};
use crate::{Checked, Code, inline_spirv};

const ALIASES: [(&str, Base); 7] = [
    ("dword", Base::Uint),
    ("int32_t", Base::Int),
    ("uint32_t", Base::Uint),
    ("float32_t", Base::Float),
    ("float64_t", Base::Double),
    ("uint8_t4_packed", Base::Uint),
    ("int8_t4_packed", Base::Uint),
];

/// How the names of the built-in types start that chiaro does not have.
const UNSUPPORTED: &[&str] = &[
    "DispatchNodeInputRecord",
    "RWDispatchNodeInputRecord",
    "GroupNodeInputRecords",
    "RWGroupNodeInputRecords",
    "ThreadNodeInputRecord",
    "RWThreadNodeInputRecord",
    "NodeOutput",
    "EmptyNodeInput",
    "EmptyNodeOutput",
    "GroupNodeOutputRecords",
    "ThreadNodeOutputRecords",
];

/// What a word such as `float3x4` names.
fn number_named(word: &str) -> Option<Number> {
    let names = BASES.iter().map(|row| (row.1, row.0)).chain(ALIASES).chain([("unsigned", Base::Uint)]);
    names.filter(|(name, _)| name.as_bytes().first() == word.as_bytes().first()).find_map(|(name, base)| {
        let shape = match *word.strip_prefix(name)?.as_bytes() {
            [] => Shape::Scalar,
            [size @ b'1'..=b'4'] => Shape::Vector(size - b'0'),
            [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => Shape::Matrix(rows - b'0', columns - b'0'),
            _ => return None,
        };
        Some(Number { base, shape })
    })
}

pub fn is_unsupported(word: &str) -> bool {
    UNSUPPORTED.iter().any(|start| word.starts_with(start))
}

pub fn is_template(word: &str) -> bool {
    matches!(word, "vector" | "matrix")
        || Kind::named(word).or_else(|| Kind::ordered(word)).is_some_and(Kind::takes_arguments)
        || inline_spirv::Template::named(word).is_some()
        || is_unsupported(word)
}

pub fn is_type(word: &str) -> bool {
    matches!(word, "void" | "string" | "RayDesc" | "BuiltInTriangleIntersectionAttributes")
        || number_named(word).is_some()
        || crate::direct3d::is_subobject(word)
        || Kind::named(word).or_else(|| Kind::ordered(word)).is_some()
}

/// A type, with the modifiers of its declaration and of the aliases on the way.
#[derive(Clone, Copy)]
pub struct Qualified {
    pub ty: Type,
    pub modifiers: Modifiers,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self { ty, modifiers: Modifiers::empty() }
    }
}

/// A template that the language supplies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BuiltInTemplate {
    Vector,
    Matrix,
    Object(Kind),
    Ordered(Kind),
    Vulkan(inline_spirv::Template),
}

impl<'a> Checker<'a> {
    /// The built-in type or template called `word`.
    pub fn built_in_type(&mut self, word: &str) -> Option<Entity> {
        let ty = match word {
            "void" => Type::Void,
            "string" => Type::String,
            "auto" => return Some(Entity::Type(Qualified { ty: Type::Void, modifiers: Modifiers::AUTO })),
            _ if let Some(template) = word.strip_prefix("vk::").and_then(inline_spirv::Template::named) => {
                return Some(Entity::BuiltInTemplate(BuiltInTemplate::Vulkan(template)));
            }
            "vector" => return Some(Entity::BuiltInTemplate(BuiltInTemplate::Vector)),
            "matrix" => return Some(Entity::BuiltInTemplate(BuiltInTemplate::Matrix)),
            "RayDesc" => {
                let point = Type::vector(Base::Float, 3);
                self.built_in_record(
                    word,
                    &[("Origin", point), ("TMin", Type::FLOAT), ("Direction", point), ("TMax", Type::FLOAT)],
                )
            }
            "BuiltInTriangleIntersectionAttributes" => {
                self.built_in_record(word, &[("barycentrics", Type::vector(Base::Float, 2))])
            }
            _ if let Some(kind) = Kind::named(word) => {
                return Some(Entity::BuiltInTemplate(BuiltInTemplate::Object(kind)));
            }
            _ if let Some(kind) = Kind::ordered(word) => {
                return Some(Entity::BuiltInTemplate(BuiltInTemplate::Ordered(kind)));
            }
            _ => {
                let number = number_named(word)?;
                number.with(match (number.base, self.options.has_16_bit_types) {
                    (Base::Half | Base::Min16Float | Base::Min10Float, true) => Base::Float16,
                    (Base::Min16Int | Base::Min12Int, true) => Base::Int16,
                    (Base::Min16Uint, true) => Base::Uint16,
                    (Base::Float16 | Base::Int16 | Base::Uint16, false) => return None,
                    (base, _) => base,
                })
            }
        };
        Some(Entity::Type(ty.into()))
    }

    pub fn instantiate_built_in(&mut self, template: BuiltInTemplate, arguments: &[Argument]) -> Checked<Type> {
        let base = match (template, arguments.first()) {
            (BuiltInTemplate::Object(kind), _) => return self.instantiate_object(kind, false, arguments),
            (BuiltInTemplate::Ordered(kind), _) => return self.instantiate_object(kind, true, arguments),
            (BuiltInTemplate::Vulkan(template), _) => return self.instantiate_vulkan(template, arguments),
            (_, None) => Base::Float,
            (_, Some(&Argument::Type(Type::Number(Number { base, shape: Shape::Scalar }), _))) => base,
            _ => return self.fail(Code::Template, "the components of a vector or matrix must be scalars"),
        };
        let size = |index| match arguments.get(index) {
            None => Some(4),
            Some(&Argument::Value(size @ 1..=4)) => Some(size as u8),
            _ => None,
        };
        match (template, size(1), size(2), arguments.len()) {
            (BuiltInTemplate::Vector, Some(size), _, ..=2) => Ok(Type::new(base, Shape::Vector(size))),
            (BuiltInTemplate::Matrix, Some(rows), Some(columns), ..=3) => {
                Ok(Type::new(base, Shape::Matrix(rows, columns)))
            }
            _ => self.fail(Code::Template, "a vector takes one size from 1 to 4, and a matrix two"),
        }
    }

    /// Also declares the struct or enum that `name` may define.
    pub fn resolve_type(&mut self, name: &'a TypeName) -> Checked<Qualified> {
        let inner = match &name.base {
            TypeBase::Path(path) => {
                let entity = self.resolve(path)?;
                let qualified = self.entity_as_type(entity, path.last.name)?;
                Qualified { ty: self.with_normal_range(qualified.ty, path)?, ..qualified }
            }
            TypeBase::Record(record) => self.declare_record(record)?.into(),
            TypeBase::Enumeration(enumeration) => self.declare_enumeration(enumeration)?.into(),
        };
        let mut ty = inner.ty;
        if name.modifiers.contains(Modifiers::UNSIGNED) {
            let Some(number) = ty.as_number().filter(|number| number.base.is_integer()) else {
                return self.fail_at(Code::Type, name.span, format!("`{}` cannot be unsigned", self.spell(ty)));
            };
            ty = number.with(if number.base.is_relaxed() { Base::Min16Uint } else { number.base.unsigned() });
        }
        let overridden =
            if name.modifiers.intersects(Modifiers::ORDERS) { Modifiers::ORDERS } else { Modifiers::empty() };
        let modifiers = name.modifiers | (inner.modifiers - overridden);
        Ok(Qualified { ty: self.with_dimensions(ty, &name.dimensions)?, modifiers })
    }

    pub fn with_dimensions(&mut self, mut ty: Type, dimensions: &Dimensions) -> Checked<Type> {
        for (depth, &dimension) in dimensions.iter().enumerate().rev() {
            if dimensions.len() > limits::TYPE_DEPTH {
                return self.fail(
                    Code::Limit,
                    format!("this array has more dimensions than the limit of {}", limits::TYPE_DEPTH),
                );
            }
            let length = match dimension {
                Some(node) => match self.integer(node, "the length of an array")? {
                    length @ 1..=0x7fff_ffff => Some(length as u32),
                    length => return self.fail(Code::Type, format!("an array cannot have {length} elements")),
                },
                None if depth == 0 => None,
                None => return self.fail(Code::Type, "only the first length of an array can be left out"),
            };
            ty = Type::Array(self.array_of(ty, length));
        }
        Ok(ty)
    }
}
