//! Operators and conversions on constants.

use chiaro_spirv::Op;

use super::Parts;
use crate::{BinaryOp, Cast, ConstantId, Contents, Module, Scalar, TypeId, UnaryOp, conversion};

impl Module {
    /// `op` on scalar constants, giving a `result`.
    pub(super) fn apply(&mut self, op: Op, result: Scalar, operands: &[ConstantId]) -> Option<ConstantId> {
        if operands.iter().any(|&operand| self.constants[operand].specialized) {
            return self.specialized_operation(op, result, operands);
        }
        let bits = self.compute(op, result, operands, |operand| self.bits_of(operand))?;
        Some(self.constants.scalar(result, bits))
    }

    /// `op` on scalar constants whose values `bits` gives.
    pub(super) fn compute(
        &self,
        op: Op,
        result: Scalar,
        operands: &[ConstantId],
        bits: impl Fn(ConstantId) -> Option<u64>,
    ) -> Option<u64> {
        let scalar = self.constants[*operands.first()?].ty.as_scalar()?;
        match *operands {
            [a] => chiaro_eval::unary(op, result, scalar, bits(a)?),
            [a, b] => chiaro_eval::binary(op, scalar, bits(a)?, bits(b)?),
            [condition, accept, reject] if op == Op::Select => {
                bits(if bits(condition)? != 0 { accept } else { reject })
            }
            _ => None,
        }
    }

    /// The numeric constant of type `ty` that `combine` makes from each set of corresponding components. A scalar
    /// operand corresponds to every component.
    fn map_components<const N: usize>(
        &mut self,
        ty: TypeId,
        operands: [ConstantId; N],
        mut combine: impl FnMut(&mut Self, [ConstantId; N]) -> Option<ConstantId>,
    ) -> Option<ConstantId> {
        let count = usize::from(ty.as_numeric()?.shape.components());
        let lists = operands.map(|operand| self.components(operand).unwrap_or_default());
        if lists.iter().any(|list| list.len() != 1 && list.len() != count) {
            return None;
        }
        let results = (0..count).map(|index| combine(self, lists.each_ref().map(|list| list[index % list.len()])));
        let results = results.collect::<Option<Parts>>()?;
        self.assemble(ty, &results)
    }

    pub(super) fn fold_unary(&mut self, op: UnaryOp, operand: ConstantId, ty: TypeId) -> Option<ConstantId> {
        let scalar = ty.as_numeric()?.scalar;
        self.map_components(ty, [operand], |module, operands| module.apply(op.instruction(scalar), scalar, &operands))
    }

    pub(super) fn fold_binary(
        &mut self,
        op: BinaryOp,
        left: ConstantId,
        right: ConstantId,
        ty: TypeId,
    ) -> Option<ConstantId> {
        let (result, left_type) = (ty.as_numeric()?, self.constants[left].ty);
        match op {
            BinaryOp::Equal | BinaryOp::NotEqual if ty == TypeId::BOOL => self.compare_whole(op, left, right),
            BinaryOp::Product => {
                let operands = [self.value_of(left)?, self.value_of(right)?];
                Some(self.intern_value(&chiaro_eval::evaluate(Op::MatrixTimesMatrix, result, &operands)?))
            }
            _ => {
                let op = op.instruction(left_type.as_numeric()?.scalar);
                self.map_components(ty, [left, right], |module, operands| module.apply(op, result.scalar, &operands))
            }
        }
    }

    /// `==` or `!=` on values of any type. Ids cannot decide it, since -0 equals 0 and a NaN equals nothing.
    fn compare_whole(&mut self, op: BinaryOp, left: ConstantId, right: ConstantId) -> Option<ConstantId> {
        let undecidable = Contents::REFERENCE | Contents::COOPERATIVE | Contents::SPECIALIZED_ARRAY;
        if self.types.contents(self.constants[left].ty).intersects(undecidable) {
            return None;
        }
        let join = if op == BinaryOp::Equal { Op::LogicalAnd } else { Op::LogicalOr };
        let mut verdict = None;
        let mut pending = smallvec::SmallVec::<[_; 16]>::from_slice(&[(left, right)]);
        while let Some((left, right)) = pending.pop() {
            if let Some(scalar) = self.constants[left].ty.as_scalar() {
                let this = self.apply(op.instruction(scalar), Scalar::Bool, &[left, right])?;
                verdict = Some(verdict.map_or(Some(this), |others| self.apply(join, Scalar::Bool, &[this, others]))?);
            } else {
                pending.extend((0..).map_while(|index| self.part(left, index).zip(self.part(right, index))));
            }
        }
        verdict
    }

    pub(super) fn fold_choice(
        &mut self,
        condition: ConstantId,
        accept: ConstantId,
        reject: ConstantId,
    ) -> Option<ConstantId> {
        if let Some(condition) = self.bits_of(condition) {
            return Some(if condition != 0 { accept } else { reject });
        }
        let ty = self.constants[accept].ty;
        let scalar = ty.as_numeric()?.scalar;
        self.map_components(ty, [condition, accept, reject], |module, chosen| module.apply(Op::Select, scalar, &chosen))
    }

    /// A numeric constant as a `ty` of the same shape.
    pub fn convert_constant(&mut self, constant: ConstantId, ty: TypeId) -> Option<ConstantId> {
        let (from, to) = (self.constants[constant].ty.as_numeric()?, ty.as_numeric()?);
        self.map_components(ty, [constant], |module, [component]| {
            conversion(from.scalar, to.scalar).try_fold(component, |value, cast| module.cast(cast, value))
        })
    }

    fn cast(&mut self, cast: Cast, value: ConstantId) -> Option<ConstantId> {
        match cast {
            Cast::Apply { op, to } => self.apply(op, to, &[value]),
            Cast::CompareWithZero(op) => {
                let zero = self.zero(self.constants[value].ty);
                self.apply(op, Scalar::Bool, &[value, zero])
            }
            Cast::SelectOneOrZero { to } => {
                let [one, zero] = [1.0, 0.0].map(|number| self.number(to, number));
                self.apply(Op::Select, to, &[value, one, zero])
            }
        }
    }
}
