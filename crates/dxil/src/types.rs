//! Types. All but identified structs are interned, and come after their parts.

use chiaro_base::{Arena, define_id, limits};
use rustc_hash::FxHashMap;

use crate::error::Fault;

define_id! { pub struct TypeId; }

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Label,
    Metadata,
    /// Of 16, 32 or 64 bits.
    Float(u32),
    /// Of 1 to 64 bits.
    Integer(u32),
    Pointer {
        pointee: TypeId,
        space: u32,
    },
    Array {
        element: TypeId,
        length: u64,
    },
    Vector {
        element: TypeId,
        length: u64,
    },
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
        variadic: bool,
    },
    Struct {
        members: Vec<TypeId>,
        packed: bool,
    },
    /// A struct that is a type of its own. `body` is a [`Type::Struct`], unless this one is opaque.
    Identified {
        name: Vec<u8>,
        body: Option<TypeId>,
    },
}

impl Type {
    pub fn parts(&self) -> Vec<TypeId> {
        match self {
            Self::Pointer { pointee: part, .. }
            | Self::Array { element: part, .. }
            | Self::Vector { element: part, .. } => vec![*part],
            Self::Function { result, parameters, .. } => [&[*result], &parameters[..]].concat(),
            Self::Struct { members, .. } => members.clone(),
            _ => Vec::new(),
        }
    }
}

/// How deep a type or constant is, and how many parts its text has. Sharing could make that exponential.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weight {
    depth: usize,
    parts: usize,
}

impl Weight {
    pub fn around(parts: impl Iterator<Item = Self>) -> Result<Self, Fault> {
        let add =
            |whole: Self, part: Self| Self { depth: whole.depth.max(part.depth + 1), parts: whole.parts + part.parts };
        let whole = parts.fold(Self { depth: 0, parts: 1 }, add);
        let fits = whole.depth <= limits::TYPE_DEPTH && whole.parts <= limits::CONSTANT_SCALARS;
        fits.then_some(whole).ok_or("a type or constant is past the limit of 255 levels or 4 million parts")
    }
}

#[derive(Clone, Default)]
pub struct Types {
    types: Arena<TypeId, Type>,
    weights: Vec<Weight>,
    ids: FxHashMap<Type, TypeId>,
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> Result<TypeId, Fault> {
        if let Some(&known) = self.ids.get(&ty) {
            return Ok(known);
        }
        if matches!(ty, Type::Integer(0 | 65..)) {
            return Err("only integers of 1 to 64 bits are supported");
        }
        self.weights.push(Weight::around(ty.parts().iter().map(|part| self.weights[part.index()]))?);
        let id = self.types.push(ty.clone());
        self.ids.insert(ty, id);
        Ok(id)
    }

    /// A new opaque struct, which [`define`](Self::define) may complete.
    pub fn identify(&mut self, name: Vec<u8>) -> TypeId {
        self.weights.push(Weight::default());
        self.types.push(Type::Identified { name, body: None })
    }

    pub fn define(&mut self, id: TypeId, name: Vec<u8>, body: Option<TypeId>) {
        self.types[id] = Type::Identified { name, body };
    }

    pub fn iter(&self) -> impl Iterator<Item = (TypeId, &Type)> {
        self.types.iter()
    }

    /// `id`, or the body of the struct that it identifies.
    pub fn resolve(&self, id: TypeId) -> &Type {
        match &self[id] {
            Type::Identified { body: Some(body), .. } => &self[*body],
            other => other,
        }
    }

    pub fn pointee(&self, id: TypeId) -> Option<TypeId> {
        if let Type::Pointer { pointee, .. } = self[id] { Some(pointee) } else { None }
    }

    /// The element of an array or vector, or the member of a struct at `index`.
    pub fn part(&self, id: TypeId, index: Option<u64>) -> Option<TypeId> {
        match self.resolve(id) {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(*element),
            Type::Struct { members, .. } => members.get(usize::try_from(index?).ok()?).copied(),
            _ => None,
        }
    }

    /// The element of a vector, or any other type itself.
    pub fn scalar(&self, id: TypeId) -> &Type {
        match self[id] {
            Type::Vector { element, .. } => &self[element],
            _ => &self[id],
        }
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id]
    }
}
