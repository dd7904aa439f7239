//! Derivatives and helper lanes. Four lanes in a row are two by two pixels.

use chiaro_spirv::{BuiltIn, Op};

use super::Decoder;
use crate::machine::Machine;
use crate::registers::Register;
use crate::report::Result;

impl Machine<'_> {
    /// How a component changes along x and along y. A coarse derivative is that at the quad's first pixel. Where a lane
    /// that it needs is not active the result is undefined: the other row or column stands in, and then zero.
    pub(super) fn gradient(&self, value: Register, component: u32, lane: usize, is_fine: bool) -> [f64; 2] {
        [(1, 2), (2, 1)].map(|(along, across)| {
            let preferred = if is_fine { lane & !along } else { lane & !3 };
            let start = [preferred, preferred ^ across]
                .into_iter()
                .find(|&start| self.is_active(start) && self.is_active(start | along));
            start.map_or(0.0, |start| self.float(value, component, start | along) - self.float(value, component, start))
        })
    }
}

impl Decoder<'_> {
    pub(super) fn quad(&mut self, op: Op) -> Result {
        let pick: fn([f64; 2]) -> f64 = match op {
            Op::DemoteToHelperInvocation => {
                return self.emit_each(|machine, lane| {
                    machine.subgroup.helpers |= 1 << lane;
                    if let Some(register) = machine.program.inputs.built_in(BuiltIn::HelperInvocation) {
                        machine.set(register, 0, lane, 1);
                    }
                });
            }
            Op::IsHelperInvocationEXT => {
                let result = self.result()?;
                return self.emit_each(move |machine, lane| {
                    machine.set(result, 0, lane, machine.subgroup.helpers >> lane & 1)
                });
            }
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => |[x, _]| x,
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => |[_, y]| y,
            _ => |[x, y]| x.abs() + y.abs(),
        };
        let is_fine = !matches!(op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
        let (value, result) = (self.operand(0)?, self.result()?);
        self.emit_each(move |machine, lane| {
            for component in 0..result.count {
                machine.set(
                    result,
                    component,
                    lane,
                    result.scalar.from_f64(pick(machine.gradient(value, component, lane, is_fine))),
                );
            }
        })
    }

    /// Follows the input's derivatives from the pixel's centre.
    pub(super) fn interpolate_at_offset(&mut self) -> Result {
        let (centre, offset, result) = (self.allocate_like(self.current)?, self.operand(3)?, self.result()?);
        self.load_into(centre, 2)?;
        self.emit_each(move |machine, lane| {
            for component in 0..result.count {
                let [x, y] = machine.gradient(centre, component, lane, true);
                let change = x * machine.float(offset, 0, lane) + y * machine.float(offset, 1, lane);
                machine.set(
                    result,
                    component,
                    lane,
                    result.scalar.from_f64(machine.float(centre, component, lane) + change),
                );
            }
        })
    }
}
