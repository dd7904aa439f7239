//! Constants that the pipeline works out (GL_KHR_vulkan_glsl, "Specialization-Constant Operations").

use chiaro_spirv::Op;
use rustc_hash::FxHashMap;

use crate::{ConstantId, ConstantKind, Module, Scalar, TypeId};

impl Module {
    /// `op` on scalars, in the instructions that `OpSpecConstantOp` allows a shader in every version of SPIR-V.
    pub(super) fn specialized_operation(
        &mut self,
        op: Op,
        result: Scalar,
        operands: &[ConstantId],
    ) -> Option<ConstantId> {
        let from = self.constants[operands[0]].ty.as_scalar()?;
        let mut operation = |op, operands: &[ConstantId]| {
            self.constants.intern(TypeId::scalar(result), ConstantKind::Operation(op), operands)
        };
        match op {
            Op::FConvert | Op::Select => Some(operation(op, operands)),
            _ if from.is_float() || result.is_float() => None,
            Op::UConvert if result.bits() < from.bits() => Some(operation(Op::SConvert, operands)),
            Op::UConvert => {
                let extended = operation(Op::SConvert, operands);
                let mask = self.constants.scalar(result, from.mask());
                self.apply(Op::BitwiseAnd, result, &[extended, mask])
            }
            Op::Bitcast => {
                let zero = self.constants.scalar(result, 0);
                self.apply(Op::IAdd, result, &[operands[0], zero])
            }
            _ => Some(operation(op, operands)),
        }
    }

    /// The value of an integer or boolean constant when nothing is specialised.
    pub fn default_integer(&self, constant: ConstantId) -> Option<i128> {
        let scalar = self.constants[constant].ty.as_scalar().filter(|scalar| !scalar.is_float())?;
        Some(scalar.widen(self.default_bits(constant)?, scalar.is_signed()))
    }

    fn default_bits(&self, constant: ConstantId) -> Option<u64> {
        let mut computed = FxHashMap::default();
        let known = |computed: &FxHashMap<_, _>, id: ConstantId| match self.constants[id].kind {
            ConstantKind::Scalar(bits) | ConstantKind::Specializable { default: bits, .. } => Some(bits),
            _ => computed.get(&id).copied(),
        };
        let mut pending = super::Parts::from_slice(&[constant]);
        while let Some(&id) = pending.last() {
            let operands = self.constants.parts(id);
            if known(&computed, id).is_some() {
                pending.pop();
            } else if let Some(&operand) = operands.iter().find(|&&operand| known(&computed, operand).is_none()) {
                pending.push(operand);
            } else {
                let ConstantKind::Operation(op) = self.constants[id].kind else { return None };
                let result = self.constants[id].ty.as_scalar()?;
                let bits = self.compute(op, result, operands, |operand| known(&computed, operand))?;
                computed.insert(id, bits);
            }
        }
        known(&computed, constant)
    }
}
