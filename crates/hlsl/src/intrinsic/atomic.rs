//! Atomic operations and barriers.

use chiaro_hir::{ExpressionKind, Passing, Storage};
use chiaro_spirv::{MemorySemantics, Op, Scope, StorageClass};

use super::Operation::Whole;
use super::Parameter::{Of, Raw};
use super::{Intrinsic, fixed, kind_index, unsupported};
use crate::build::{Input, Setup};
use crate::checker::Checker;
use crate::place::{Access, Indirect, Value};
use crate::stage::{Need, WORKGROUP_STAGES};
use crate::types::{Shape, Type};
use crate::{Checked, Code};

const GROUP: u32 = MemorySemantics::WorkgroupMemory.0;
const DEVICE: u32 = MemorySemantics::UniformMemory.0 | MemorySemantics::ImageMemory.0;

macro_rules! atomic {
    ($name:literal, $parameters:expr, $signed:ident, $unsigned:ident) => {
        fixed(
            $name,
            $parameters,
            Type::Void,
            Whole(|this, arguments, _| interlocked(this, [Op::$signed, Op::$unsigned], arguments)),
        )
    };
}

macro_rules! barrier {
    ($name:literal, $memory:expr, $waits:literal) => {
        fixed($name, &[], Type::Void, Whole(|this, _, _| Ok(this.barrier($memory, $memory & DEVICE != 0, $waits))))
    };
}

pub const ROWS: &[Intrinsic] = &[
    atomic!("InterlockedAdd", &[Raw; 3], AtomicIAdd, AtomicIAdd).optional(1),
    atomic!("InterlockedMin", &[Raw; 3], AtomicSMin, AtomicUMin).optional(1),
    atomic!("InterlockedMax", &[Raw; 3], AtomicSMax, AtomicUMax).optional(1),
    atomic!("InterlockedAnd", &[Raw; 3], AtomicAnd, AtomicAnd).optional(1),
    atomic!("InterlockedOr", &[Raw; 3], AtomicOr, AtomicOr).optional(1),
    atomic!("InterlockedXor", &[Raw; 3], AtomicXor, AtomicXor).optional(1),
    atomic!("InterlockedExchange", &[Raw; 3], AtomicExchange, AtomicExchange),
    atomic!("InterlockedCompareStore", &[Raw; 3], AtomicCompareExchange, AtomicCompareExchange),
    atomic!("InterlockedCompareExchange", &[Raw; 4], AtomicCompareExchange, AtomicCompareExchange),
    unsupported("InterlockedCompareStoreFloatBitwise"),
    unsupported("InterlockedCompareExchangeFloatBitwise"),
    barrier!("GroupMemoryBarrier", GROUP, false).needs(Need::Stages(WORKGROUP_STAGES)),
    barrier!("GroupMemoryBarrierWithGroupSync", GROUP, true).needs(Need::Stages(WORKGROUP_STAGES)),
    barrier!("DeviceMemoryBarrier", DEVICE, false),
    barrier!("DeviceMemoryBarrierWithGroupSync", DEVICE, true).needs(Need::Stages(WORKGROUP_STAGES)),
    barrier!("AllMemoryBarrier", GROUP | DEVICE, false),
    barrier!("AllMemoryBarrierWithGroupSync", GROUP | DEVICE, true).needs(Need::Stages(WORKGROUP_STAGES)),
    fixed("Barrier", &[Raw, Of(Type::UINT)], Type::Void, Whole(general_barrier)),
];

impl Checker<'_> {
    pub fn barrier(&mut self, memory: u32, reaches_device: bool, waits: bool) -> Value {
        let semantics = if memory == 0 { 0 } else { memory | MemorySemantics::AcquireRelease.0 };
        let scope = if reaches_device { Scope::Device } else { Scope::Workgroup };
        let operands = [Scope::Workgroup.0, scope.0, semantics].map(|word| self.word(word));
        if waits {
            self.core(Op::ControlBarrier, Type::Void, &operands)
        } else {
            self.core(Op::MemoryBarrier, Type::Void, &operands[1..])
        }
    }

    /// `op` on the writable `target`, which gives the old value. A comparison's operands are the expected and the new.
    pub(super) fn atomic(&mut self, op: Op, target: Value, operands: &[Value]) -> Checked<Value> {
        let (pointer, scope) = match self.as_indirect(target) {
            Some(Indirect::Texel { texture, coordinate, sample }) => {
                (self.texel_pointer(texture, coordinate, sample)?, Scope::Device)
            }
            _ => (Input::Place(target.expression), self.sharing_scope(target)?),
        };
        let (scope, relaxed) = (self.word(scope), self.word(0u32));
        self.effects += 1;
        Ok(match *operands {
            [expected, new] => {
                self.core(op, target.ty, &[pointer, scope, relaxed, relaxed, new.into(), expected.into()])
            }
            _ => self.core(op, target.ty, &[pointer, scope, relaxed, operands[0].into()]),
        })
    }

    /// The invocations that share the memory at `place`.
    fn sharing_scope(&mut self, place: Value) -> Checked<Scope> {
        let mut root = place.expression;
        while let ExpressionKind::Member { base, .. }
        | ExpressionKind::Index { base, .. }
        | ExpressionKind::Swizzle { base, .. } = self.module[root].kind
        {
            root = base;
        }
        let storage = match self.module[root].kind {
            _ if place.access != Access::Writable => Storage::Local,
            ExpressionKind::Variable(variable) => self.module[variable].storage,
            _ => Storage::Global(StorageClass::StorageBuffer),
        };
        match storage {
            Storage::Global(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => Ok(Scope::Workgroup),
            Storage::Global(StorageClass::StorageBuffer) | Storage::Parameter(Passing::Reference) => Ok(Scope::Device),
            Storage::Parameter(Passing::InOut | Passing::Out) => {
                self.unsupported("atomic operations on `inout` parameters, which are copies")
            }
            _ => self.fail(
                Code::Call,
                "an atomic operation needs a `groupshared` variable, an element of a buffer, or a whole texel",
            ),
        }
    }

    /// Runs an atomic operation, and gives the old value to the argument after `operands`, if there is one.
    pub(super) fn interlocked(&mut self, op: Op, target: Value, rest: &[Value], operand_type: Type) -> Checked<Value> {
        let (operands, original) = rest.split_at(if op == Op::AtomicCompareExchange { 2 } else { 1 });
        let convert =
            |&operand: &Value| self.convert(operand, operand_type).map(|operand| self.bit_cast(operand, target.ty));
        let (operands, mut setup) = (operands.iter().map(convert).collect::<Checked<Vec<_>>>()?, Setup::new());
        let old = self.atomic(op, target, &operands)?;
        let old = self.bit_cast(old, operand_type);
        if original.is_empty() {
            return Ok(self.effects_of(&[old.expression]));
        }
        self.write_outputs(original, &[old], &mut setup)?;
        Ok(self.effects_of(&setup))
    }
}

/// The instructions for signed and unsigned numbers, and how many arguments follow the place, of a buffer's method.
pub(super) fn named(name: &str) -> Option<([Op; 2], std::ops::RangeInclusive<usize>)> {
    Some(match name.strip_prefix("Interlocked")? {
        "Add" => ([Op::AtomicIAdd; 2], 1..=2),
        "Min" => ([Op::AtomicSMin, Op::AtomicUMin], 1..=2),
        "Max" => ([Op::AtomicSMax, Op::AtomicUMax], 1..=2),
        "And" => ([Op::AtomicAnd; 2], 1..=2),
        "Or" => ([Op::AtomicOr; 2], 1..=2),
        "Xor" => ([Op::AtomicXor; 2], 1..=2),
        "Exchange" | "ExchangeFloat" => ([Op::AtomicExchange; 2], 2..=2),
        "CompareStore" | "CompareStoreFloatBitwise" => ([Op::AtomicCompareExchange; 2], 2..=2),
        "CompareExchange" | "CompareExchangeFloatBitwise" => ([Op::AtomicCompareExchange; 2], 3..=3),
        _ => return None,
    })
}

fn interlocked(this: &mut Checker<'_>, ops: [Op; 2], arguments: &[Value]) -> Checked<Value> {
    this.require_writable(arguments[0])?;
    let number = this.number_of(arguments[0])?;
    let is_allowed = number.base.is_integer() || number.base.is_float() && ops[0] == Op::AtomicExchange;
    if !is_allowed || number.shape.count() > 1 || number.base.bytes() < 4 {
        return this
            .fail(Code::Call, format!("this atomic operation cannot work on a `{}`", this.spell(arguments[0].ty)));
    }
    let target = Value { ty: Type::new(number.base, Shape::Scalar), ..arguments[0] };
    this.interlocked(ops[kind_index(number.base).min(1)], target, &arguments[1..], target.ty)
}

fn general_barrier(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    // A barrier for all writable resources serves for one of them.
    let is_view = this.as_object(arguments[0].ty).is_some_and(|object| object.kind.letter() == 'u');
    let kinds = if is_view { 1 } else { this.known(arguments[0], "the kind of memory")? };
    let flags = this.known(arguments[1], "the semantics of a barrier")?;
    let memory = if kinds & 1 != 0 { DEVICE } else { 0 } | if kinds & 2 != 0 { GROUP } else { 0 };
    Ok(if memory == 0 && flags & 1 == 0 {
        this.effects_of(&[])
    } else {
        this.barrier(memory, flags & 4 != 0, flags & 1 != 0)
    })
}
