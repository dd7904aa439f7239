//! Constants and specialisation constants.

use chiaro_hir::{ConstantId, ConstantKind, Scalar, Storage, Type, TypeId};
use chiaro_ir::debug::LocationId;
use chiaro_ir::{Id, Limit, Operand};
use chiaro_spirv::{Decoration, Op};
use rustc_hash::FxHashSet;

use crate::lowerer::{Lowerer, Operands, ids};

impl Lowerer<'_> {
    #[inline]
    pub fn constant(&mut self, constant: ConstantId) -> Id {
        self.constants[constant].unwrap_or_else(|| self.make_constant_and_parts(constant))
    }

    /// A chain of specialisation operations may be as long as any expression.
    fn make_constant_and_parts(&mut self, wanted: ConstantId) -> Id {
        let (mut stack, mut made) = (smallvec::SmallVec::<[_; 8]>::from_slice(&[wanted]), self.void);
        while let Some(&constant) = stack.last() {
            let waiting = stack.len();
            stack.extend(
                self.hir.constants.parts(constant).iter().copied().filter(|&part| self.constants[part].is_none()).rev(),
            );
            if stack.len() == waiting {
                stack.pop();
                made = self.constants[constant].unwrap_or_else(|| self.make_constant(constant));
                self.constants[constant] = Some(made);
            }
        }
        made
    }

    fn make_constant(&mut self, id: ConstantId) -> Id {
        let constant = self.hir.constants[id];
        let ty = self.ty(constant.ty);
        let parts = self.hir.constants.parts(id);
        let mut operands: Operands = parts.iter().filter_map(|&part| self.constants[part]).map(Operand::Id).collect();
        self.check_limit(operands.len() + 3, Limit::WORDS);
        let scalar = constant.ty.as_scalar().unwrap_or(Scalar::U64);
        match constant.kind {
            ConstantKind::Scalar(bits) => self.scalar(scalar, bits),
            ConstantKind::Null => self.ir.intern(Op::ConstantNull, Some(ty), &[]),
            ConstantKind::Composite if constant.specialized => {
                self.ir.intern(Op::SpecConstantComposite, Some(ty), &operands)
            }
            ConstantKind::Composite => self.ir.intern(Op::ConstantComposite, Some(ty), &operands),
            ConstantKind::Operation(op) => {
                operands.insert(0, Operand::literal(op));
                self.ir.intern(Op::SpecConstantOp, Some(ty), &operands)
            }
            ConstantKind::Specializable { id, default } => {
                let (op, words) =
                    spell(scalar, default, [Op::SpecConstantFalse, Op::SpecConstantTrue, Op::SpecConstant]);
                let made = self.ir.add_global(op, Some(ty), &words, LocationId::NONE);
                if let Some(id) = id {
                    self.ir.decorate(made, Decoration::SpecId, &[id]);
                }
                made
            }
        }
    }

    pub fn scalar(&mut self, scalar: Scalar, bits: u64) -> Id {
        let ty = self.ty(TypeId::scalar(scalar));
        let (op, words) = spell(scalar, bits, [Op::ConstantFalse, Op::ConstantTrue, Op::Constant]);
        self.ir.intern(op, Some(ty), &words)
    }

    pub fn bool(&mut self, value: bool) -> Id {
        self.scalar(Scalar::Bool, value.into())
    }

    /// `value` as a `uint` if it is known, so that `16` and `16u` give one type.
    pub fn unsigned_constant(&mut self, value: ConstantId) -> Id {
        match self.hir.constants.as_integer(value) {
            Some(value) => self.ir.uint(value as u32),
            None => self.constant(value),
        }
    }

    /// A numeric or cooperative value whose components are all one, or all zero.
    pub fn one_or_zero(&mut self, ty: TypeId, is_one: bool) -> Id {
        let scalar = self.hir.types.component(ty).unwrap_or(Scalar::U32);
        let value = self.scalar(scalar, scalar.from_f64(is_one.into()));
        self.splat(value, ty)
    }

    /// Makes a composite value, which is a constant if its parts are.
    pub fn composite(&mut self, ty: Id, parts: &[Id]) -> Id {
        let is_constant = |&part: &Id| match self.ir[part].op {
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => true,
            // Only an instruction can join vectors into a longer one.
            Op::ConstantComposite => self.ir[ty].op != Op::TypeVector,
            _ => false,
        };
        if parts.len() <= 4 && parts.iter().all(is_constant) {
            self.ir.intern(Op::ConstantComposite, Some(ty), &ids(parts))
        } else {
            self.compute(Op::CompositeConstruct, ty, parts)
        }
    }

    /// Fills a value of type `ty` with one scalar.
    pub fn splat(&mut self, scalar: Id, ty: TypeId) -> Id {
        let (part, count) = match self.hir.types.get(ty) {
            Type::Numeric(numeric) if numeric.shape.is_matrix() => {
                (self.splat(scalar, TypeId::vector(numeric.scalar, numeric.shape.rows())), numeric.shape.columns())
            }
            Type::Numeric(numeric) if numeric.shape.rows() > 1 => (scalar, numeric.shape.rows()),
            Type::CooperativeMatrix(_) => (scalar, 1),
            Type::LongVector(vector) => return self.fill_long_vector(scalar, vector),
            _ => return scalar,
        };
        let ty = self.ty(ty);
        self.composite(ty, &[part; 4][..count.into()])
    }

    /// Gives each specialised constant in the module the first name that the source has for it.
    pub fn name_specialization_constants(&mut self) {
        let mut named = FxHashSet::default();
        for variable in self.hir.globals.iter().map(|&variable| &self.hir[variable]) {
            if let (Storage::Constant, Some(value)) = (variable.storage, variable.value)
                && let Some(id) = self.constants[value].filter(|_| self.hir.constants[value].specialized)
                && named.insert(id)
            {
                self.name(id, None, variable.name);
                self.annotate(id, None, &variable.qualifiers);
            }
        }
    }
}

/// The opcode, from those for false, true and numbers, and the operands of a scalar.
fn spell(scalar: Scalar, bits: u64, [for_false, for_true, for_numbers]: [Op; 3]) -> (Op, Operands) {
    match scalar {
        Scalar::Bool => (if bits == 0 { for_false } else { for_true }, Operands::new()),
        _ => (for_numbers, literal_words(scalar, bits).collect()),
    }
}

/// §2.2.1: the low word comes first, and a narrow signed number is extended by its sign.
pub(crate) fn literal_words(scalar: Scalar, bits: u64) -> impl Iterator<Item = Operand> {
    let bits = scalar.widen(bits, scalar.is_signed()) as u64;
    [bits as u32, (bits >> 32) as u32].into_iter().take(scalar.bits().div_ceil(32) as usize).map(Operand::Literal)
}
