//! Arithmetic. All of it is `eval`'s: the common operations are compiled once more with their opcode and type as
//! constants, which leaves a loop of a few machine instructions.

use chiaro_eval::{
    Numeric, Scalar, Value, binary, evaluate, evaluate_glsl, evaluate_glsl_pair, evaluate_pair, glsl_component, unary,
};
use chiaro_spirv::grammar::ExtendedSet;
use chiaro_spirv::{Decoration, FPRoundingMode, GlslStd450 as Glsl, Op};
use smallvec::SmallVec;

use super::Decoder;
use crate::registers::{Register, Row};
use crate::report::Result;

/// Returns from the caller if `$key` is one of the listed operations. Within `$function`, `OP` is that operation.
macro_rules! specialize {
    ($decoder:ident, $key:expr, $operands:expr, $set:ident [$($op:ident)+], $function:expr) => {
        match $key {
            $($set::$op => {
                const OP: $set = $set::$op;
                return $decoder.map($operands, #[inline(always)] |operands| $function(operands).unwrap_or(0)).map(|()| true);
            })+
            _ => {}
        }
    };
}

impl Decoder<'_> {
    /// A step that applies a cheap `function` to all lanes, component by component.
    pub(super) fn map<const N: usize>(
        &mut self,
        operands: [Register; N],
        function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Result {
        let result = self.result()?;
        self.ensure(operands.iter().all(|operand| operand.count == result.count || operand.count == 1))?;
        self.emit(move |machine| machine.subgroup.registers.map(result, operands, &function))
    }

    /// The same for the active lanes alone. `false` if `function` has no value.
    fn map_active<const N: usize>(
        &mut self,
        operands: [Register; N],
        function: impl Fn([u64; N]) -> Option<u64> + Send + Sync + 'static,
    ) -> Result<bool> {
        let result = self.result()?;
        if function([0; N]).is_none()
            || operands.iter().any(|operand| operand.count != result.count && operand.count != 1)
        {
            return Ok(false);
        }
        self.emit_each(move |machine, lane| {
            for component in 0..result.count {
                let bits = operands.map(|operand| machine.get(operand, component.min(operand.count - 1), lane));
                machine.set(result, component, lane, function(bits).unwrap_or(0));
            }
        })?;
        Ok(true)
    }

    /// The operands from `first` on that are ids.
    fn values(&mut self, first: usize) -> Result<Vec<Register>> {
        let count = self.module.operands(self.current)[first..].iter().map_while(|operand| operand.as_id()).count();
        (first..first + count).map(|index| self.operand(index)).collect()
    }

    pub(super) fn arithmetic(&mut self, op: Op) -> Result {
        let has_types = self.module.uses(self.current).chain([self.current]).all(|id| self.module[id].ty.is_some());
        if !has_types {
            return Err(self.unsupported_op());
        }
        self.check_rounding()?;
        let is_exact = matches!(op, Op::Bitcast | Op::FNegate | Op::Transpose);
        let operands = self.values(0)?;
        let operands = if is_exact { operands } else { self.flush_operands(operands, false)? };
        let plain = match op {
            Op::VectorTimesScalar | Op::MatrixTimesScalar if self.type_of(self.current)?.scalar.is_float() => Op::FMul,
            Op::MatrixTimesScalar => Op::IMul,
            Op::ConvertPtrToU | Op::ConvertUToPtr => Op::UConvert,
            Op::PtrEqual => Op::IEqual,
            Op::PtrNotEqual => Op::INotEqual,
            op => op,
        };
        let slots = self.type_of(self.current)?.slots;
        let is_done = match (plain, &operands[..]) {
            (Op::Bitcast, &[value]) if value.count == slots => return self.alias(value),
            (Op::Bitcast, _) => false,
            (Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix, &[left, right]) => {
                self.product(left, right)?
            }
            (Op::FmaKHR, &[a, b, c]) => self.glsl_components(Glsl::Fma, &[a, b, c])?,
            (_, &[a]) => self.unary(plain, a)?,
            (_, &[a, b]) => self.binary(plain, a, b)?,
            _ => false,
        };
        let result = (self.result()?, self.type_of(self.current)?.numeric);
        let is_done = is_done
            || match result {
                (result, Some(ty)) => {
                    self.evaluate(result, 0, &operands, move |values| evaluate(plain, ty, values).map(|value| [value]))?
                }
                (result, None) => self.evaluate(result, 0, &operands, move |values| evaluate_pair(plain, values))?,
            };
        if !is_done {
            return Err(self.unsupported_op());
        }
        if !is_exact {
            self.flush_result(false)?;
        }
        self.check_nan(format!("{op:?}").split_off(2), &operands)
    }

    /// `eval` always rounds to the nearest even number.
    fn check_rounding(&self) -> Result {
        let decoration = |kind| self.shader.decoration(self.current, None, kind);
        match decoration(Decoration::FPRoundingMode).map(FPRoundingMode) {
            Some(mode) if mode != FPRoundingMode::RTE => {
                Err(self.unsupported(format_args!("the rounding mode {mode:?}")))
            }
            _ if decoration(Decoration::SaturatedToLargestFloat8NormalConversionEXT).is_some() => {
                Err(self.unsupported("saturated conversions"))
            }
            _ => Ok(()),
        }
    }

    fn unary(&mut self, op: Op, a: Register) -> Result<bool> {
        use Scalar::{Bool, F32, I32, U32};
        let (to, from) = (self.result()?.scalar, a.scalar);
        match (to, from) {
            (F32, F32) => specialize!(self, op, [a], Op[FNegate], |[a]: [u64; 1]| unary(OP, F32, F32, a)),
            (F32, I32 | U32) => {
                specialize!(self, op, [a], Op[ConvertSToF ConvertUToF], |[a]: [u64; 1]| unary(OP, F32, U32, a & U32.mask()))
            }
            (I32 | U32, F32) => {
                specialize!(self, op, [a], Op[ConvertFToS ConvertFToU], |[a]: [u64; 1]| unary(OP, U32, F32, a))
            }
            (I32 | U32, I32 | U32) | (Bool, Bool) => {
                specialize!(self, op, [a], Op[SNegate Not LogicalNot], |[a]: [u64; 1]| unary(OP, U32, U32, a));
            }
            _ => {}
        }
        self.map_active([a], move |[a]| unary(op, to, from, a))
    }

    fn binary(&mut self, op: Op, a: Register, b: Register) -> Result<bool> {
        if matches!(op, Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod) {
            self.check_divisor(b)?;
        }
        match a.scalar {
            Scalar::F32 => specialize!(
                self, op, [a, b],
                Op[FAdd FSub FMul FDiv FOrdEqual FUnordNotEqual FOrdNotEqual FOrdLessThan FOrdLessThanEqual
                    FOrdGreaterThan FOrdGreaterThanEqual],
                |[a, b]: [u64; 2]| binary(OP, Scalar::F32, a, b)
            ),
            Scalar::I32 | Scalar::U32 | Scalar::Bool => specialize!(
                self, op, [a, b],
                Op[IAdd ISub IMul UDiv UMod ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic BitwiseAnd BitwiseOr
                    BitwiseXor LogicalAnd LogicalOr IEqual INotEqual ULessThan ULessThanEqual UGreaterThan
                    UGreaterThanEqual SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual],
                |[a, b]: [u64; 2]| binary(OP, Scalar::U32, a & Scalar::U32.mask(), b & Scalar::U32.mask())
            ),
            _ => {}
        }
        self.map_active([a, b], move |[x, y]| binary(op, a.scalar, x, y))
    }

    /// The products of single-precision vectors and matrices, summed in the order that `eval` uses.
    fn product(&mut self, left: Register, right: Register) -> Result<bool> {
        let (result, shape) = (self.result()?, self.type_of(self.id(1)?)?.numeric.map(|numeric| numeric.shape));
        let Some(inner) = shape.map(|shape| u32::from(shape.rows())) else { return Ok(false) };
        let (rows, columns) = (left.count / inner, right.count / inner);
        if left.scalar != Scalar::F32 || result.count != rows * columns {
            return Ok(false);
        }
        self.emit(move |machine| {
            let registers = &mut machine.subgroup.registers;
            for (column, row) in (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row))) {
                registers.fill(result.part(column * rows + row, 1), |registers, index| {
                    let factor =
                        |matrix: Register, slot| registers.row(registers.first_row(matrix.part(slot, 1)) + index);
                    let mut sums = Row::default();
                    for step in 0..inner {
                        let (a, b) = (factor(left, step * rows + row), factor(right, column * inner + step));
                        for lane in 0..sums.len() {
                            let term = binary(Op::FMul, Scalar::F32, a[lane], b[lane]).unwrap_or(0);
                            sums[lane] = if step == 0 {
                                term
                            } else {
                                binary(Op::FAdd, Scalar::F32, sums[lane], term).unwrap_or(0)
                            };
                        }
                    }
                    sums
                });
            }
        })?;
        Ok(true)
    }

    /// The general way, on whole values. The `operands` are the instruction's, from `first` on.
    fn evaluate<const RESULTS: usize>(
        &mut self,
        result: Register,
        first: usize,
        operands: &[Register],
        function: impl Fn(&[Value]) -> Option<[Value; RESULTS]> + Send + Sync + 'static,
    ) -> Result<bool> {
        let typed = |(index, &register): (usize, &Register)| {
            Some((register, self.type_of(self.id(index).ok()?).ok()?.numeric?))
        };
        let Some(operands) = (first..).zip(operands).map(typed).collect::<Option<Vec<(Register, Numeric)>>>() else {
            return Ok(false);
        };
        if function(&operands.iter().map(|&(_, ty)| Value::new(ty, [])).collect::<Vec<_>>()).is_none() {
            return Ok(false);
        }
        self.emit_each(move |machine, lane| {
            let value =
                |&(register, ty): &(Register, _)| Value::new(ty, (0..).map(|index| machine.get(register, index, lane)));
            if let Some(values) = function(&operands.iter().map(value).collect::<SmallVec<[_; 4]>>()) {
                machine.set_all(result, lane, values.iter().flat_map(Value::components).copied());
            }
        })?;
        Ok(true)
    }

    pub(super) fn glsl(&mut self, op: Glsl) -> Result {
        let entry = ExtendedSet::named("GLSL.std.450").and_then(|set| set.instruction(op.0));
        let name = entry.map_or_else(|| format!("instruction {}", op.0), |entry| entry.name().into());
        let (result, ty) = (self.result()?, self.type_of(self.current)?.numeric);
        match op {
            // There is one sample, in the pixel's centre.
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample => return self.load_into(result, 2),
            Glsl::InterpolateAtOffset => return self.interpolate_at_offset(),
            Glsl::Modf | Glsl::Frexp => {
                let op = if op == Glsl::Modf { Glsl::ModfStruct } else { Glsl::FrexpStruct };
                let (x, both) = (self.operand(2)?, self.allocate(2 * result.count, result.scalar)?);
                let is_done = self.evaluate(both, 2, &[x], move |values| evaluate_glsl_pair(op, values))?;
                self.ensure(is_done)?;
                self.store_from(both.part(result.count, result.count), 3)?;
                return self.copy(result, both.part(0, result.count));
            }
            _ => {}
        }
        let is_function = (Glsl::Radians..=Glsl::InverseSqrt).contains(&op) || op == Glsl::Ldexp;
        let operands = self.values(2).and_then(|operands| self.flush_operands(operands, is_function))?;
        let is_done = self.glsl_components(op, &operands)?
            || match ty {
                Some(ty) => self
                    .evaluate(result, 2, &operands, move |values| evaluate_glsl(op, ty, values).map(|value| [value]))?,
                None => self.evaluate(result, 2, &operands, move |values| evaluate_glsl_pair(op, values))?,
            };
        if !is_done {
            return Err(self.unsupported(format_args!("{name} of GLSL.std.450")));
        }
        self.flush_result(is_function)?;
        self.check_nan(name, &operands)
    }

    /// `false` unless `op` works component by component on operands of the result's type.
    fn glsl_components(&mut self, op: Glsl, operands: &[Register]) -> Result<bool> {
        let scalar = self.result()?.scalar;
        if operands
            .iter()
            .any(|operand| (operand.scalar.is_float(), operand.scalar.bits()) != (scalar.is_float(), scalar.bits()))
        {
            return Ok(false);
        }
        match (scalar, operands) {
            (Scalar::F32, &[x]) => {
                specialize!(self, op, [x], Glsl[FAbs Floor Fract Sqrt InverseSqrt], |x| glsl_component(OP, Scalar::F32, x))
            }
            (Scalar::F32, &[x, y]) => {
                specialize!(self, op, [x, y], Glsl[FMin FMax NMin NMax Step], |x| glsl_component(OP, Scalar::F32, x))
            }
            (Scalar::F32, &[x, y, z]) => {
                specialize!(self, op, [x, y, z], Glsl[FClamp FMix Fma SmoothStep], |x| glsl_component(OP, Scalar::F32, x));
            }
            _ => {}
        }
        match *operands {
            [x] => self.map_active([x], move |bits| glsl_component(op, scalar, bits)),
            [x, y] => self.map_active([x, y], move |bits| glsl_component(op, scalar, bits)),
            [x, y, z] => self.map_active([x, y, z], move |bits| glsl_component(op, scalar, bits)),
            _ => Ok(false),
        }
    }
}
