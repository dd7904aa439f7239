//! Atomic counters and atomic memory functions (GLSL 4.60 §8.10, §8.11, GL_KHR_memory_scope_semantics).

use chiaro_hir::{Numeric, Operand, Scalar, Shape, Storage, TypeId};
use chiaro_spirv::{MemorySemantics, Op, StorageClass};

use super::barrier::{Ordered, fault_in_failure};
use super::operation::{ByKind, Operation};
use super::recipe::{Call, Checked, Operands, argument};
use super::row::*;
use crate::availability::{Api, Availability, desktop, extension, since};
use crate::code::Code;
use crate::extension::Extension::*;
use crate::stage::Stage;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Atomic {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    CompareSwap,
    Load,
    Store,
}

pub(super) const SCOPED: Availability = extension(&[KHR_memory_scope_semantics]);
pub(super) const HALF_VECTORS: Availability = extension(&[NV_shader_atomic_fp16_vector]);
const MEMORY: Availability = since(430, 310).or(&[ARB_shader_storage_buffer_object, ARB_compute_shader]);
const COUNTERS: Availability = since(420, 310).or(&[ARB_shader_atomic_counters]).only_for(Api::NotVulkan);
const WIDE: TypeSet = WORDS.and(types(&[Scalar::I64, Scalar::U64]));

impl Atomic {
    /// From what follows `atomic` or `imageAtomic` in a name.
    pub fn named(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "Add" => Self::Add,
            "Min" => Self::Min,
            "Max" => Self::Max,
            "And" => Self::And,
            "Or" => Self::Or,
            "Xor" => Self::Xor,
            "Exchange" => Self::Exchange,
            "CompSwap" => Self::CompareSwap,
            "Load" => Self::Load,
            "Store" => Self::Store,
            _ => return None,
        })
    }

    fn instruction(self) -> ByKind<Op> {
        match self {
            Self::Add => ByKind::numbers(Op::AtomicFAddEXT, Op::AtomicIAdd, Op::AtomicIAdd),
            Self::Min => ByKind::numbers(Op::AtomicFMinEXT, Op::AtomicSMin, Op::AtomicUMin),
            Self::Max => ByKind::numbers(Op::AtomicFMaxEXT, Op::AtomicSMax, Op::AtomicUMax),
            Self::And => ByKind::all(Op::AtomicAnd),
            Self::Or => ByKind::all(Op::AtomicOr),
            Self::Xor => ByKind::all(Op::AtomicXor),
            Self::Exchange => ByKind::all(Op::AtomicExchange),
            Self::CompareSwap => ByKind::all(Op::AtomicCompareExchange),
            Self::Load => ByKind::all(Op::AtomicLoad),
            Self::Store => ByKind::all(Op::AtomicStore),
        }
    }

    pub const fn takes_floats(self) -> bool {
        !matches!(self, Self::And | Self::Or | Self::Xor | Self::CompareSwap)
    }

    /// How many values follow the memory.
    pub const fn values(self) -> usize {
        match self {
            Self::Load => 0,
            Self::CompareSwap => 2,
            _ => 1,
        }
    }

    /// How many arguments give the scope and the semantics, in the overload that has them.
    pub const fn scope_arguments(self) -> usize {
        if matches!(self, Self::CompareSwap) { 5 } else { 3 }
    }

    /// What the operation needs in order to work on a float.
    pub fn float_availability(self, scalar: Scalar) -> Availability {
        let is_recent = scalar == Scalar::F16 || matches!(self, Self::Min | Self::Max);
        extension(&[if is_recent { EXT_shader_atomic_float2 } else { EXT_shader_atomic_float }])
    }

    const fn plain(self) -> Row {
        let result = if matches!(self, Self::Store) { VOID } else { T };
        row(&[T.with(Role::Reference)], result, Operation::Atomic(self))
            .then([T; 2].split_at(self.values()).0)
            .over(if self.takes_floats() { WIDE.and(FLOATS) } else { WIDE }.sized(1))
            .when(MEMORY)
            .highp()
    }

    const fn halves(self, size: u8) -> Row {
        self.plain().over(HALF.sized(size)).when(HALF_VECTORS)
    }

    const fn scoped(self) -> Row {
        self.plain().then([INT; 5].split_at(self.scope_arguments()).0).when(SCOPED)
    }
}

const fn counter(op: Op) -> Row {
    row(&[COUNTER], UINT, Operation::Counter(op)).when(COUNTERS).highp()
}

const fn core_counter(op: Op) -> Row {
    counter(op).then(&[UINT]).when(desktop(460).only_for(Api::NotVulkan))
}

const fn arb_counter(op: Op) -> Row {
    core_counter(op).from(ARB_shader_atomic_counter_ops)
}

table! {
    "atomicAdd" => Atomic::Add.plain(), Atomic::Add.scoped(), Atomic::Add.halves(2), Atomic::Add.halves(4);
    "atomicMin" => Atomic::Min.plain(), Atomic::Min.scoped(), Atomic::Min.halves(2), Atomic::Min.halves(4);
    "atomicMax" => Atomic::Max.plain(), Atomic::Max.scoped(), Atomic::Max.halves(2), Atomic::Max.halves(4);
    "atomicAnd" => Atomic::And.plain(), Atomic::And.scoped();
    "atomicOr" => Atomic::Or.plain(), Atomic::Or.scoped();
    "atomicXor" => Atomic::Xor.plain(), Atomic::Xor.scoped();
    "atomicExchange" => Atomic::Exchange.plain(), Atomic::Exchange.scoped(), Atomic::Exchange.halves(2), Atomic::Exchange.halves(4);
    "atomicCompSwap" => Atomic::CompareSwap.plain(), Atomic::CompareSwap.scoped();
    "atomicLoad" => Atomic::Load.scoped();
    "atomicStore" => Atomic::Store.scoped();

    "atomicCounter" => counter(Op::AtomicLoad);
    "atomicCounterIncrement" => counter(Op::AtomicIIncrement);
    "atomicCounterDecrement" => counter(Op::AtomicIDecrement);
    "atomicCounterAdd" => core_counter(Op::AtomicIAdd);
    "atomicCounterSubtract" => core_counter(Op::AtomicISub);
    "atomicCounterMin" => core_counter(Op::AtomicUMin);
    "atomicCounterMax" => core_counter(Op::AtomicUMax);
    "atomicCounterAnd" => core_counter(Op::AtomicAnd);
    "atomicCounterOr" => core_counter(Op::AtomicOr);
    "atomicCounterXor" => core_counter(Op::AtomicXor);
    "atomicCounterExchange" => core_counter(Op::AtomicExchange);
    "atomicCounterCompSwap" => core_counter(Op::AtomicCompareExchange).then(&[UINT]);
    "atomicCounterAddARB" => arb_counter(Op::AtomicIAdd);
    "atomicCounterSubtractARB" => arb_counter(Op::AtomicISub);
    "atomicCounterMinARB" => arb_counter(Op::AtomicUMin);
    "atomicCounterMaxARB" => arb_counter(Op::AtomicUMax);
    "atomicCounterAndARB" => arb_counter(Op::AtomicAnd);
    "atomicCounterOrARB" => arb_counter(Op::AtomicOr);
    "atomicCounterXorARB" => arb_counter(Op::AtomicXor);
    "atomicCounterExchangeARB" => arb_counter(Op::AtomicExchange);
    "atomicCounterCompSwapARB" => arb_counter(Op::AtomicCompareExchange).then(&[UINT]);
}

impl Call<'_, '_> {
    pub fn buffer_atomic(&mut self, atomic: Atomic) -> Checked {
        const SHARED: [StorageClass; 4] = [
            StorageClass::StorageBuffer,
            StorageClass::PhysicalStorageBuffer,
            StorageClass::Workgroup,
            StorageClass::TaskPayloadWorkgroupEXT,
        ];
        let Numeric { scalar, shape } = self.numeric(0);
        if scalar.is_float() && shape == Shape::Scalar {
            self.require(&atomic.float_availability(scalar), " on floats");
        } else if scalar.bits() == 64 && !self.checker.language.is_enabled(KHR_memory_scope_semantics) {
            let wide = extension(&[EXT_shader_atomic_int64, NV_shader_atomic_int64]);
            self.require(&wide, " on 64-bit integers");
        }
        let place = self.checker.place(self.value(0));
        let is_shared = place.is_some_and(|place| SHARED.map(Storage::Global).contains(&place.storage));
        self.ensure(is_shared, 0, "works only on `buffer` and `shared` memory")?;
        let is_payload = place.is_some_and(|it| it.storage == Storage::Global(StorageClass::TaskPayloadWorkgroupEXT));
        let may_write = !is_payload || self.checker.language.stage == Stage::Task || atomic == Atomic::Load;
        self.ensure(may_write, 0, "cannot write the task's payload in a mesh shader")?;
        self.atomic(atomic, scalar, argument(0), 1)
    }

    /// The operation on `pointer`, which leads into argument 0. The values start at the argument `first`.
    pub fn atomic(&mut self, atomic: Atomic, scalar: Scalar, pointer: Operand, first: usize) -> Checked {
        self.access(0, atomic != Atomic::Store, atomic != Atomic::Load)?;
        let scope = first + atomic.values();
        let is_scoped = self.arguments.len() > scope;
        let mut operands = Operands::from_slice(&[pointer]);
        operands.push(if is_scoped { self.scope(scope)? } else { Operand::DefaultScope });
        let uses: &[_] = match atomic {
            Atomic::Load => &[Ordered::Load],
            Atomic::Store => &[Ordered::Store],
            Atomic::CompareSwap => &[Ordered::Update, Ordered::FailedComparison],
            _ => &[Ordered::Update],
        };
        let mut success = None;
        for (index, &ordered) in (scope + 1..).step_by(2).zip(uses) {
            let semantics = if is_scoped { self.semantics(index, ordered)? } else { MemorySemantics::None };
            if let Some(complaint) = success.replace(semantics).and_then(|it| fault_in_failure(it, semantics)) {
                return self.fault(Code::Argument, Some(index + 1), complaint);
            }
            operands
                .push(Operand::Semantics { semantics: self.checker.module.constants.uint(semantics.0), argument: 0 });
        }
        // SPIR-V wants the new value before the one to compare with.
        operands.extend((first..scope).rev().map(argument));
        self.give(atomic.instruction().of(scalar), &operands);
        Ok(())
    }

    pub fn counter(&mut self, op: Op) {
        let (relaxed, count) = (self.uint(MemorySemantics::None), self.arguments.len());
        let mut operands = Operands::from_slice(&[argument(0), Operand::DefaultScope, relaxed]);
        operands.extend((op == Op::AtomicCompareExchange).then_some(relaxed));
        operands.extend((1..count).rev().map(argument));
        let before = self.core(op, TypeId::UINT, &operands);
        // Alone among them, `atomicCounterDecrement` returns the value afterwards.
        if op == Op::AtomicIDecrement {
            let one = self.uint(1u32);
            self.give(Op::ISub, &[before, one]);
        }
    }
}
