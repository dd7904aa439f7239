//! Unary and binary operators. SPIR-V has no arithmetic on whole matrices, nor on a vector with a scalar.

use chiaro_hir::{BinaryOp, Scalar, Shape, Type, TypeId, UnaryOp};
use chiaro_ir::Id;
use chiaro_spirv::Op;

use crate::Code;
use crate::access::Place;
use crate::lowerer::{Ids, Lowerer};
use crate::memory::Parts;

/// A value with its type.
pub(crate) type Typed = (Id, TypeId);

const ADDRESS: TypeId = TypeId::scalar(Scalar::U64);

impl Lowerer<'_> {
    /// Builds the matrix type `ty` from what `column` makes of each column's number and type. `None` for other types.
    pub fn by_columns(&mut self, ty: TypeId, mut column: impl FnMut(&mut Self, u32, TypeId) -> Id) -> Option<Id> {
        let Shape::Matrix { columns, .. } = ty.as_numeric()?.shape else { return None };
        let column_type = self.part_type(ty, 0);
        let columns: Ids = (0..columns.into()).map(|number| column(self, number, column_type)).collect();
        let ty = self.ty(ty);
        Some(self.composite(ty, &columns))
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Id, ty: TypeId) -> Id {
        let instruction = op.instruction(self.component(ty));
        let apply = |this: &mut Self, value| this.compute(instruction, this.type_of(value), &[value]);
        let on_column = |this: &mut Self, number, _| {
            let column = this.extract(operand, ty, number);
            apply(this, column)
        };
        self.by_columns(ty, on_column).unwrap_or_else(|| apply(self, operand))
    }

    fn component(&self, ty: TypeId) -> Scalar {
        self.hir.types.component(ty).unwrap_or(Scalar::U64)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Typed, right: Typed, result: TypeId) -> Id {
        let is_reference = |ty| matches!(self.hir.types.get(ty), Type::Reference(_));
        match op {
            BinaryOp::Equal | BinaryOp::NotEqual if result == TypeId::BOOL => self.compare(op, left.0, right.0, left.1),
            _ if left.1 == right.1 && left.1.as_scalar().is_some() => self.componentwise(op, left, right, result),
            _ if is_reference(result) => {
                let [left, right] = [left, right].map(|(value, ty)| (self.convert(value, ty, ADDRESS), ADDRESS));
                let address = self.componentwise(op, left, right, ADDRESS);
                self.convert(address, ADDRESS, result)
            }
            BinaryOp::Multiply | BinaryOp::Product
                if let Some((instruction, operands)) = self.product(op, left, right) =>
            {
                let result = self.ty(result);
                self.compute(instruction, result, &operands)
            }
            BinaryOp::Product => {
                self.fail(
                    Code::NoSpirvForm,
                    "an algebraic product needs matrices of floats, with at least two columns and two rows",
                );
                left.0
            }
            _ => {
                let on_column = |this: &mut Self, number, column_type| {
                    let [left, right] = [left, right].map(|(value, ty)| match ty.as_scalar() {
                        Some(_) => (value, ty),
                        None => (this.extract(value, ty, number), this.part_type(ty, number)),
                    });
                    this.componentwise(op, left, right, column_type)
                };
                self.by_columns(result, on_column).unwrap_or_else(|| self.componentwise(op, left, right, result))
            }
        }
    }

    /// The instruction for a product that has one of its own.
    fn product(&self, op: BinaryOp, left: Typed, right: Typed) -> Option<(Op, [Id; 2])> {
        let kind = |(value, _): Typed| self.ir[self.type_of(value)].op;
        let (first, second) = if left.1.as_scalar().is_some() { (right, left) } else { (left, right) };
        let instruction = match (kind(first), kind(second)) {
            (Op::TypeVector | Op::TypeVectorIdEXT, Op::TypeFloat) => Op::VectorTimesScalar,
            (Op::TypeMatrix | Op::TypeCooperativeMatrixKHR, Op::TypeFloat | Op::TypeInt) => Op::MatrixTimesScalar,
            (Op::TypeMatrix, Op::TypeMatrix) if op == BinaryOp::Product => Op::MatrixTimesMatrix,
            (Op::TypeMatrix, Op::TypeVector) => Op::MatrixTimesVector,
            (Op::TypeVector, Op::TypeMatrix) => Op::VectorTimesMatrix,
            _ => return None,
        };
        Some((instruction, [first.0, second.0]))
    }

    /// On scalars, vectors or cooperative matrices. A scalar operand is spread to the shape of the result.
    fn componentwise(&mut self, op: BinaryOp, left: Typed, right: Typed, result: TypeId) -> Id {
        let operands = [left, right].map(|(value, ty)| match (ty.as_scalar(), result.as_numeric()) {
            (Some(scalar), Some(numeric)) => self.splat(value, TypeId::numeric(scalar, numeric.shape)),
            (Some(_), None) => self.splat(value, result),
            (None, _) => value,
        });
        let result = self.ty(result);
        self.compute(op.instruction(self.component(left.1)), result, &operands)
    }

    /// Compares whole values: all parts are equal, or any part is not.
    fn compare(&mut self, op: BinaryOp, left: Id, right: Id, ty: TypeId) -> Id {
        let (bool, is_equal) = (self.ty(TypeId::BOOL), op == BinaryOp::Equal);
        match self.hir.types.get(ty) {
            _ if self.failure.is_some() => left,
            Type::Numeric(numeric) if !numeric.shape.is_matrix() => {
                let each =
                    self.componentwise(op, (left, ty), (right, ty), TypeId::numeric(Scalar::Bool, numeric.shape));
                if numeric.shape == Shape::Scalar {
                    each
                } else {
                    self.compute(if is_equal { Op::All } else { Op::Any }, bool, &[each])
                }
            }
            Type::LongVector(vector) => self.compare_long_vectors(op, left, right, vector),
            Type::Reference(_) => {
                // As two halves, which need no 64-bit integers.
                let halves = TypeId::vector(Scalar::U32, 2);
                let [left, right] = [left, right].map(|reference| self.convert(reference, ty, halves));
                self.compare(op, left, right, halves)
            }
            _ => self.compare_parts(op, left, right, ty),
        }
    }

    fn compare_parts(&mut self, op: BinaryOp, left: Id, right: Id, ty: TypeId) -> Id {
        let (bool, is_equal) = (self.ty(TypeId::BOOL), op == BinaryOp::Equal);
        let combine = if is_equal { Op::LogicalAnd } else { Op::LogicalOr };
        match self.parts(ty) {
            Parts::Each(count) => {
                let mut verdict = None;
                for number in 0..count {
                    let [left, right] = [left, right].map(|whole| self.extract(whole, ty, number));
                    let part = self.compare(op, left, right, self.part_type(ty, number));
                    verdict = Some(verdict.map_or(part, |so_far| self.compute(combine, bool, &[so_far, part])));
                }
                verdict.unwrap_or_else(|| self.bool(is_equal))
            }
            Parts::Counted(length) => {
                let arrays = [left, right].map(|array| self.in_memory(Place::Value(array, ty)));
                let start = self.bool(is_equal);
                let verdict = self.temporary(start);
                self.count_up_to(length, &mut |this, index| {
                    let [left, right] = arrays.clone().map(|mut pointer| {
                        this.enter_element(&mut pointer, index);
                        this.read(&mut pointer)
                    });
                    let part = this.compare(op, left, right, this.part_type(ty, 0));
                    let so_far = this.compute(Op::Load, bool, &[verdict]);
                    let combined = this.compute(combine, bool, &[so_far, part]);
                    this.store(verdict, combined);
                });
                self.compute(Op::Load, bool, &[verdict])
            }
        }
    }
}
