//! Atomic operations. Lanes take their turns in order.

use chiaro_eval::{Scalar, binary, glsl_component};
use chiaro_spirv::{GlslStd450 as Glsl, Op};

use super::Decoder;
use super::variable::Space;
use crate::report::Result;
use crate::shared::Access;

/// How an atomic operation or a reduction joins two scalars.
#[derive(Clone, Copy)]
pub enum Combination {
    Core(Op),
    Glsl(Glsl),
    Second,
}

impl Combination {
    pub fn apply(self, scalar: Scalar, a: u64, b: u64) -> u64 {
        match self {
            Self::Core(op) => binary(op, scalar, a, b).unwrap_or(0),
            Self::Glsl(op) => glsl_component(op, scalar, [a, b]).unwrap_or(0),
            Self::Second => b,
        }
    }
}

impl Decoder<'_> {
    pub(super) fn atomic(&mut self, op: Op) -> Result {
        let combination = match op {
            Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange | Op::AtomicCompareExchange => Combination::Second,
            Op::AtomicIIncrement | Op::AtomicIAdd => Combination::Core(Op::IAdd),
            Op::AtomicIDecrement | Op::AtomicISub => Combination::Core(Op::ISub),
            Op::AtomicAnd => Combination::Core(Op::BitwiseAnd),
            Op::AtomicOr => Combination::Core(Op::BitwiseOr),
            Op::AtomicXor => Combination::Core(Op::BitwiseXor),
            Op::AtomicFAddEXT => Combination::Core(Op::FAdd),
            Op::AtomicSMin => Combination::Glsl(Glsl::SMin),
            Op::AtomicUMin => Combination::Glsl(Glsl::UMin),
            Op::AtomicSMax => Combination::Glsl(Glsl::SMax),
            Op::AtomicUMax => Combination::Glsl(Glsl::UMax),
            Op::AtomicFMinEXT => Combination::Glsl(Glsl::FMin),
            Op::AtomicFMaxEXT => Combination::Glsl(Glsl::FMax),
            _ => return Err(self.unsupported_op()),
        };
        let (class, space, layout) = self.pointer_type(self.id(0)?)?;
        if !matches!(space, Space::Buffer | Space::Shared) {
            return Err(self.unsupported(format_args!("atomic operations in the storage class {class:?}")));
        }
        self.program.is_serial |= space == Space::Buffer;
        let (value, comparator) = match op {
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => (None, None),
            Op::AtomicCompareExchange => (Some(self.operand(4)?), Some(self.operand(5)?)),
            _ => (Some(self.operand(3)?), None),
        };
        let result = if op == Op::AtomicStore { None } else { Some(self.result()?) };
        self.ensure(self.shader.ty(layout.ty)?.numeric.is_some())?;
        let (pointer, leaves) = (self.operand(0)?, self.leaves(layout)?);
        self.emit_each(move |machine, lane| {
            let is_real = machine.subgroup.helpers >> lane & 1 == 0;
            for (component, &(offset, scalar)) in (0..).zip(&*leaves) {
                let place = super::access::advance(machine.get(pointer, 0, lane), offset);
                let mut old = 0;
                if let Some(result) = result {
                    old = machine.read(space, place, scalar, lane, Access::Atomic);
                    // Exchanging is a way to initialise.
                    old = if op == Op::AtomicExchange {
                        scalar.truncate(old)
                    } else {
                        machine.initialized(old, scalar.bits() == 64, lane)
                    };
                    machine.set(result, component, lane, old);
                }
                let matches = comparator.is_none_or(|comparator| machine.get(comparator, component, lane) == old);
                if is_real && matches && op != Op::AtomicLoad {
                    let new =
                        combination.apply(scalar, old, value.map_or(1, |value| machine.get(value, component, lane)));
                    machine.write(space, place, scalar, lane, Access::Atomic, new);
                }
            }
        })
    }
}
