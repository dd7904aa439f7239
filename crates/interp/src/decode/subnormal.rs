//! Flushing subnormal numbers to zero.
//!
//! Unless an execution mode decides, Vulkan allows either way. GPUs flush in their single-precision trigonometric and
//! exponential functions, and Direct3D demands it, so shaders have come to rely on it there.

use chiaro_eval::Scalar;
use chiaro_ir::Operand;
use chiaro_spirv::ExecutionMode;

use super::Decoder;
use crate::registers::Register;
use crate::report::Result;

impl Decoder<'_> {
    /// `is_function` says that the instruction is one of those functions.
    fn flushes(&self, scalar: Scalar, is_function: bool) -> bool {
        let has = |wanted| self.shader.modes().any(|mode| mode == (wanted, &[Operand::Literal(scalar.bits())][..]));
        let by_default = is_function && scalar == Scalar::F32 && !has(ExecutionMode::DenormPreserve);
        scalar.is_float() && (by_default || has(ExecutionMode::DenormFlushToZero))
    }

    fn flush(&mut self, result: Register, value: Register) -> Result {
        match value.scalar {
            Scalar::F32 => self.emit(move |machine| {
                machine.subgroup.registers.map(result, [value], &|[bits]| Scalar::F32.flush_subnormal(bits))
            }),
            scalar => self.emit(move |machine| {
                machine.subgroup.registers.map(result, [value], &|[bits]| scalar.flush_subnormal(bits))
            }),
        }
    }

    pub(super) fn flush_operands(&mut self, mut operands: Vec<Register>, is_function: bool) -> Result<Vec<Register>> {
        for operand in &mut operands {
            if self.flushes(operand.scalar, is_function) {
                let flushed = self.allocate(operand.count, operand.scalar)?;
                self.flush(flushed, std::mem::replace(operand, flushed))?;
            }
        }
        Ok(operands)
    }

    pub(super) fn flush_result(&mut self, is_function: bool) -> Result {
        let result = self.result()?;
        if self.flushes(result.scalar, is_function) { self.flush(result, result) } else { Ok(()) }
    }
}
