//! Atomic operations, counters and barriers.

use chiaro_direct3d::{Operation, Stages};
use chiaro_ir::Operand;
use chiaro_spirv::{MemorySemantics, Op, Scope};

use crate::code::{Action, Cast, UNUSED, Value, int};
use crate::generator::Generator;
use crate::image::{padded, shape_of};
use crate::place::{Bound, Target};

/// Each instruction, with its code in `atomicrmw` and in `AtomicBinOp`.
const UPDATES: [(Op, u8, u32); 9] = [
    (Op::AtomicExchange, 0, 8),
    (Op::AtomicIAdd, 1, 0),
    (Op::AtomicAnd, 3, 1),
    (Op::AtomicOr, 5, 2),
    (Op::AtomicXor, 6, 3),
    (Op::AtomicSMax, 7, 5),
    (Op::AtomicSMin, 8, 4),
    (Op::AtomicUMax, 9, 7),
    (Op::AtomicUMin, 10, 6),
];

/// The bits of a barrier's mode.
const SYNCHRONIZES: u32 = 1;
const RESOURCES_FOR_DEVICE: u32 = 2;
const RESOURCES_FOR_GROUP: u32 = 4;
const SHARED_MEMORY: u32 = 8;

impl Generator<'_> {
    pub fn atomic(&mut self, op: Op, operands: &[Operand]) -> Value {
        let place = self.place(operands, 0);
        let ty = self.facts.scalar(place.ty);
        let mut bits = |index| {
            let value = self.scalar(operands, index);
            self.cast(Cast::Bits, value, ty.integer())
        };
        let constant = |number| Value::integer(ty.integer(), number);
        let (op, value, expected) = match op {
            Op::AtomicLoad => (Op::AtomicOr, constant(0), None),
            Op::AtomicStore => (Op::AtomicExchange, bits(3), None),
            Op::AtomicIIncrement => (Op::AtomicIAdd, constant(1), None),
            Op::AtomicIDecrement => (Op::AtomicIAdd, constant(-1), None),
            Op::AtomicISub => {
                let amount = bits(3);
                (Op::AtomicIAdd, self.negate(amount), None)
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (Op::AtomicExchange, bits(4), Some(bits(5))),
            _ => (op, bits(3), None),
        };
        let Some(&(_, in_memory, in_resource)) = UPDATES.iter().find(|row| row.0 == op).filter(|_| ty.bits() >= 32)
        else {
            return self.unsupported("atomic operations on 16-bit numbers");
        };
        let (bound, [x, y, z]) = match &place.target {
            Target::Buffer(buffer) => (&buffer.bound, padded(&self.coordinates(buffer, 0), 2)),
            Target::Texel(bound, coordinates) => {
                (bound, padded(coordinates, shape_of(self.interface.resources[bound.resource].kind).0))
            }
            Target::Counter(bound) => return self.count(bound, value),
            Target::Arrays { .. } | Target::Struct { .. } => {
                let mut operands = self.address(&place);
                operands.extend(expected.into_iter().chain([value]));
                let old = self.emit(
                    expected.map_or(Action::Update(in_memory), |_| Action::CompareExchange),
                    value.ty(),
                    &operands,
                );
                return self.cast(Cast::Bits, old, ty);
            }
            other => {
                self.refuse(other);
                return Value::Constant(ty, 0);
            }
        };
        let handle = self.handle(bound);
        let old = match expected {
            Some(expected) => {
                self.call(Operation::AtomicCompareExchange, value.ty(), &[handle, x, y, z, expected, value])
            }
            None => self.call(Operation::AtomicBinOp, value.ty(), &[handle, int(in_resource), x, y, z, value]),
        };
        self.cast(Cast::Bits, old, ty)
    }

    /// Gives the count before the step, where DXIL gives the lower of the two.
    fn count(&mut self, bound: &Bound, step: Value) -> Value {
        let (handle, direction) = (self.handle(bound), step.signed());
        if std::mem::replace(&mut self.shared.usages[bound.resource].counting, direction)
            .is_some_and(|earlier| Some(earlier) != direction)
        {
            self.fail("a shader can count up or down in a buffer, but not both");
        }
        let lower = self.apply(Operation::BufferUpdateCounter, &[handle, step, UNUSED]);
        self.add(lower, int((direction == Some(-1)).into()))
    }

    pub fn barrier(&mut self, op: Op, operands: &[Operand]) {
        let first = usize::from(op == Op::ControlBarrier);
        let (scope, semantics) = (Scope(self.word(operands, first)), MemorySemantics(self.word(operands, first + 1)));
        let has_groups = Stages::GROUPED.has(self.stage);
        let mut mode = 0;
        if semantics.intersects(MemorySemantics::UniformMemory | MemorySemantics::ImageMemory) {
            mode |= if has_groups && matches!(scope, Scope::Workgroup | Scope::Subgroup) {
                RESOURCES_FOR_GROUP
            } else {
                RESOURCES_FOR_DEVICE
            };
        }
        if has_groups && semantics.intersects(MemorySemantics::WorkgroupMemory) {
            mode |= SHARED_MEMORY;
        }
        // No barrier may only wait.
        if has_groups && op == Op::ControlBarrier && Scope(self.word(operands, 0)) == Scope::Workgroup {
            mode |= SYNCHRONIZES | if mode == 0 { SHARED_MEMORY } else { 0 };
        }
        if mode != 0 {
            self.apply(Operation::Barrier, &[int(mode)]);
        }
    }
}
