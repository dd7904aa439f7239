//! Steps that only look for undefined behaviour in values.

use chiaro_ir::Id;

use super::Decoder;
use super::access::SHARED_ORIGIN;
use crate::FaultKind;
use crate::machine::Machine;
use crate::registers::{Register, origin_if_uninitialized};
use crate::report::Result;
use crate::types::{Kind, Layout};

impl Machine<'_> {
    /// `bits`, or zero after a report if they are not initialised. The bits of a 64-bit scalar are never changed.
    pub(super) fn initialized(&mut self, bits: u64, is_wide: bool, lane: usize) -> u64 {
        let Some(origin) = origin_if_uninitialized(bits) else { return bits };
        self.fault(FaultKind::Uninitialized, lane, |machine| {
            let name = match (origin, machine.program.origins.get(usize::from(origin))) {
                (SHARED_ORIGIN, _) => "shared memory".into(),
                (1.., Some(&variable)) => machine.program.shader.describe(variable, "a variable"),
                _ => "a variable".into(),
            };
            format!("a value of {name} is used, but was never initialized")
        });
        if is_wide { bits } else { 0 }
    }
}

impl Decoder<'_> {
    pub(super) fn check_initialized(&mut self, value: Register, ty: Id) -> Result {
        let is_mixed = matches!(self.shader.ty(self.module.innermost_type(ty))?.kind, Kind::Struct(_));
        let leaves = if is_mixed { Some(self.leaves(Layout::of(ty))?) } else { None };
        self.emit(move |machine| {
            if !machine.subgroup.registers.may_be_uninitialized(value) {
                return;
            }
            for (lane, component) in machine.lanes().flat_map(|lane| (0..value.count).map(move |index| (lane, index))) {
                let scalar = leaves.as_ref().map_or(value.scalar, |leaves| leaves[component as usize].1);
                let bits = machine.initialized(machine.get(value, component, lane), scalar.bits() == 64, lane);
                machine.set(value, component, lane, bits);
            }
        })
    }

    pub(super) fn check_divisor(&mut self, divisor: Register) -> Result {
        if self.shader.constant(self.id(1)?).is_ok_and(|bits| !bits.contains(&0)) {
            return Ok(());
        }
        self.emit_each(move |machine, lane| {
            if (0..divisor.count).any(|component| machine.get(divisor, component, lane) == 0) {
                machine.fault(FaultKind::DivisionByZero, lane, |_| "an integer is divided by zero".into());
            }
        })
    }

    /// Looks for the first NaN in what `operation` has made of `operands`.
    pub(super) fn check_nan(&mut self, operation: String, operands: &[Register]) -> Result {
        let (result, operands) = (self.result()?, operands.to_vec());
        if !self.find_nan || !result.scalar.is_float() {
            return Ok(());
        }
        self.emit(move |machine| {
            if machine.has_found_nan || !machine.subgroup.registers.may_be_nan(result) {
                return;
            }
            for lane in machine.real_lanes() {
                if machine.has_found_nan || !(0..result.count).any(|index| machine.float(result, index, lane).is_nan())
                {
                    continue;
                }
                // A replay hears of each invocation's first.
                machine.has_found_nan = machine.trace.is_none();
                machine.fault(FaultKind::Nan, lane, |machine| {
                    let show = |&operand: &Register| {
                        let number = |index| format!("{:?}", machine.float(operand, index, lane) as f32);
                        let numbers = (0..operand.count).map(number).collect::<Vec<_>>().join(", ");
                        if operand.count > 1 { format!("({numbers})") } else { numbers }
                    };
                    format!(
                        "the first NaN comes from {operation}({})",
                        operands.iter().map(show).collect::<Vec<_>>().join(", ")
                    )
                });
            }
        })
    }
}
