//! The functions of GL_NV_cooperative_vector.

use chiaro_hir::{Operand, Passing, Storage, TypeId};
use chiaro_spirv::{CooperativeMatrixOperands as Signs, Op, StorageClass};

use super::recipe::{Call, Checked, Operands, argument};
use super::{Family, Overload};
use crate::availability::{Availability, extension};
use crate::checker::Checker;
use crate::extension::Extension::NV_cooperative_vector;

pub(super) const AVAILABILITY: Availability = extension(&[NV_cooperative_vector]);
/// The ordinary functions that also take cooperative vectors.
pub(super) const COMPONENT_WISE: [&str; 9] = ["fma", "exp", "log", "tanh", "atan", "min", "max", "clamp", "step"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Parameter {
    Result,
    Vector,
    /// An array in a buffer, or also in shared memory.
    Memory {
        writes: bool,
        may_be_shared: bool,
    },
    Offset,
    Constant(TypeId),
    Stride,
}

use Parameter::*;

const WEIGHTS: Parameter = Memory { writes: false, may_be_shared: false };
const SUMS: Parameter = Memory { writes: true, may_be_shared: false };
const ENUMERANT: Parameter = Constant(TypeId::INT);
const SIZE: Parameter = Constant(TypeId::UINT);
const TRANSPOSE: Parameter = Constant(TypeId::BOOL);

#[derive(Clone, Copy, Debug)]
pub(super) struct Function {
    op: Op,
    parameters: &'static [Parameter],
    /// The arguments that the instruction takes, in its order.
    order: &'static [usize],
}

impl Function {
    #[rustfmt::skip]
    pub fn named(name: &str) -> Option<Self> {
        let (op, parameters, order): (_, &[_], &[_]) = match name {
            "coopVecLoadNV" => (Op::CooperativeVectorLoadNV, &[Result, Memory { writes: false, may_be_shared: true }, Offset], &[1, 2]),
            "coopVecStoreNV" => (Op::CooperativeVectorStoreNV, &[Vector, Memory { writes: true, may_be_shared: true }, Offset], &[1, 2, 0]),
            "coopVecMatMulNV" => (
                Op::CooperativeVectorMatrixMulNV,
                &[Result, Vector, ENUMERANT, WEIGHTS, Offset, ENUMERANT, SIZE, SIZE, ENUMERANT, TRANSPOSE, Stride],
                &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
            ),
            "coopVecMatMulAddNV" => (
                Op::CooperativeVectorMatrixMulAddNV,
                &[Result, Vector, ENUMERANT, WEIGHTS, Offset, ENUMERANT, WEIGHTS, Offset, ENUMERANT, SIZE, SIZE, ENUMERANT, TRANSPOSE, Stride],
                &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13],
            ),
            "coopVecOuterProductAccumulateNV" => (
                Op::CooperativeVectorOuterProductAccumulateNV,
                &[Vector, Vector, SUMS, Offset, Stride, ENUMERANT, ENUMERANT],
                &[2, 3, 0, 1, 5, 6, 4],
            ),
            "coopVecReduceSumAccumulateNV" => (Op::CooperativeVectorReduceSumAccumulateNV, &[Vector, SUMS, Offset], &[1, 2, 0]),
            _ => return None,
        };
        Some(Self { op, parameters, order })
    }
}

impl Checker<'_> {
    pub(super) fn vector_overload(&self, function: Function, arguments: &[TypeId]) -> Option<Overload> {
        let types = &self.module.types;
        let mut overload = Overload::new(Family::CooperativeVector(function), TypeId::VOID, &self.language);
        for (&parameter, &given) in function.parameters.iter().zip(arguments) {
            let vector = types.as_long_vector(given).map(|_| given);
            overload = match parameter {
                Result => overload.passing(Passing::Out, vector?),
                Vector => overload.taking([vector?]),
                Memory { .. } => overload.passing(Passing::Reference, types.as_array(given).map(|_| given)?),
                Offset => overload.taking([self.offset_type(given)]),
                Constant(ty) => overload.taking([ty]),
                Stride => overload.taking([TypeId::UINT]),
            };
        }
        (arguments.len() == function.parameters.len()).then_some(overload)
    }
}

impl Call<'_, '_> {
    pub fn cooperative_vector(&mut self, Function { op, parameters, order }: Function) -> Checked {
        let operand = |&index: &usize| match parameters[index] {
            Constant(_) => self.constant(index).map(Operand::Constant),
            Memory { writes, may_be_shared } => self.vector_memory(index, writes, may_be_shared),
            _ => Ok(argument(index)),
        };
        let mut operands = order.iter().map(operand).collect::<Checked<Operands>>()?;
        let [first, second] = [0, 1].map(|index| self.checker.module.types.component(self.ty(index)));
        match (op, parameters[1]) {
            (_, Memory { writes, may_be_shared: true }) => operands.push(Operand::MemoryAccess { argument: 1, writes }),
            (Op::CooperativeVectorOuterProductAccumulateNV, _) => {
                self.ensure(first == second, 1, "needs two vectors of one component type")?;
            }
            (Op::CooperativeVectorMatrixMulNV | Op::CooperativeVectorMatrixMulAddNV, _) => {
                let signs =
                    [(first, Signs::MatrixResultSignedComponentsKHR), (second, Signs::MatrixBSignedComponentsKHR)];
                let signed = signs.into_iter().filter(|(scalar, _)| scalar.is_some_and(|it| it.is_signed()));
                operands.push(Operand::Literal(signed.map(|(_, bit)| bit.0).sum()));
            }
            _ => {}
        }
        if parameters[0] == Result {
            let result = self.core(op, self.ty(0), &operands);
            self.store(0, result);
        } else {
            self.give(op, &operands);
        }
        Ok(())
    }

    fn vector_memory(&mut self, index: usize, writes: bool, may_be_shared: bool) -> Checked<Operand> {
        let fits = match self.checker.place(self.value(index)).map(|place| place.storage) {
            Some(Storage::Global(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer)) => true,
            storage => may_be_shared && storage == Some(Storage::Global(StorageClass::Workgroup)),
        };
        let homes = if may_be_shared { "`buffer` or `shared`" } else { "`buffer`" };
        self.ensure(fits, index, &format!("needs an array in {homes} memory"))?;
        self.access(index, !writes, writes).map(|()| argument(index))
    }
}
