//! Constants. They are interned, so equal constants have equal ids.

use std::hash::{Hash, Hasher};
use std::ops::Index;

use chiaro_base::{Arena, List, Pool, define_id};
use chiaro_eval::Scalar;
use chiaro_spirv::Op;
use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::TypeId;

define_id! { pub struct ConstantId; }

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind {
    /// The scalar's bits, zero-extended. A boolean is 0 or 1.
    Scalar(u64),
    /// The components of a vector, the columns of a matrix, the elements of an array, the members of a struct, or the
    /// one value that fills a cooperative matrix.
    Composite,
    /// All zeros, of a type that is not numeric. It has no parts.
    Null,
    /// A scalar that the pipeline may replace. One without an id never is, but counts as specialised all the same.
    Specializable { id: Option<u32>, default: u64 },
    /// `OpSpecConstantOp` on the parts, which are scalars, as is the result.
    Operation(Op),
}

#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub ty: TypeId,
    pub kind: ConstantKind,
    /// Whether the value depends on specialisation.
    pub specialized: bool,
    parts: List<ConstantId>,
}

/// Parts precede the constants that they are parts of.
#[derive(Clone, Default)]
pub struct Constants {
    constants: Arena<ConstantId, Constant>,
    parts: Pool<ConstantId>,
    table: HashTable<ConstantId>,
}

impl Constants {
    pub fn intern(&mut self, ty: TypeId, kind: ConstantKind, parts: &[ConstantId]) -> ConstantId {
        let Self { constants, parts: pool, table } = self;
        let key = |id: ConstantId| (constants[id].ty, constants[id].kind, &pool[constants[id].parts]);
        let wanted = (ty, kind, parts);
        if let Some(&id) = table.find(hash(wanted), |&id| key(id) == wanted) {
            return id;
        }
        table.insert_unique(hash(wanted), constants.next_id(), |&id| hash(key(id)));
        let specialized = matches!(kind, ConstantKind::Specializable { .. } | ConstantKind::Operation(_))
            || parts.iter().any(|&part| constants[part].specialized);
        constants.push(Constant { ty, kind, specialized, parts: pool.push(parts.iter().copied()) })
    }

    /// `bits` are cut to the scalar's width.
    pub fn scalar(&mut self, scalar: Scalar, bits: u64) -> ConstantId {
        self.intern(TypeId::scalar(scalar), ConstantKind::Scalar(bits & u64::MAX >> (64 - scalar.bits())), &[])
    }

    pub fn int(&mut self, value: i32) -> ConstantId {
        self.scalar(Scalar::I32, value as u64)
    }

    pub fn uint(&mut self, value: u32) -> ConstantId {
        self.scalar(Scalar::U32, value.into())
    }

    pub fn bool(&mut self, value: bool) -> ConstantId {
        self.scalar(Scalar::Bool, value.into())
    }

    pub fn composite(&mut self, ty: TypeId, parts: &[ConstantId]) -> ConstantId {
        self.intern(ty, ConstantKind::Composite, parts)
    }

    pub fn parts(&self, id: ConstantId) -> &[ConstantId] {
        &self.parts[self.constants[id].parts]
    }

    pub fn ids(&self) -> impl Iterator<Item = ConstantId> + use<> {
        self.constants.ids()
    }

    /// The value of an integer or boolean scalar that does not depend on specialisation.
    pub fn as_integer(&self, id: ConstantId) -> Option<i128> {
        let Constant { ty, kind: ConstantKind::Scalar(bits), .. } = self.constants[id] else { return None };
        let scalar = ty.as_scalar().filter(|scalar| !scalar.is_float())?;
        let unused = 128 - scalar.bits();
        Some(if scalar.is_signed() { i128::from(bits) << unused >> unused } else { bits.into() })
    }
}

impl Index<ConstantId> for Constants {
    type Output = Constant;

    fn index(&self, id: ConstantId) -> &Constant {
        &self.constants[id]
    }
}

fn hash(key: (TypeId, ConstantKind, &[ConstantId])) -> u64 {
    let mut hasher = FxHasher::default();
    key.hash(&mut hasher);
    hasher.finish()
}
