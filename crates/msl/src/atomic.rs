//! Atomics, barriers and fences (MSL §6.10.1 and §6.16).

use chiaro_eval::{Numeric, Scalar};
use chiaro_ir::{Block, Id, Module};
use chiaro_spirv::{ImageOperands, MemoryAccess, MemorySemantics as Semantics, Op, Scope};

use crate::expression::Expression;
use crate::helper::Helper;
use crate::types::{UINT, with_sign};
use crate::value::{NEIGHBOURS, SHARED};
use crate::writer::{Since, Writer};

const COHERENCE: Since = [32; 2];

/// Metal's name for the operation, and the sign that it demands.
fn operation(op: Op) -> Option<(&'static str, Option<bool>)> {
    Some(match op {
        Op::AtomicLoad => ("load", None),
        Op::AtomicStore => ("store", None),
        Op::AtomicExchange => ("exchange", None),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => ("compare_exchange_weak", None),
        Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => ("fetch_add", None),
        Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", None),
        Op::AtomicSMin | Op::AtomicUMin | Op::AtomicFMinEXT => ("fetch_min", Some(op == Op::AtomicSMin)),
        Op::AtomicSMax | Op::AtomicUMax | Op::AtomicFMaxEXT => ("fetch_max", Some(op == Op::AtomicSMax)),
        Op::AtomicAnd => ("fetch_and", None),
        Op::AtomicOr => ("fetch_or", None),
        Op::AtomicXor => ("fetch_xor", None),
        _ => return None,
    })
}

pub(crate) fn is_atomic(op: Op) -> bool {
    operation(op).is_some()
}

/// Whether `id` is an access that, in Vulkan's memory model, other workgroups are to see.
pub(crate) fn is_coherent_access(module: &Module, id: Id) -> bool {
    let texel = (ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible).0;
    let pointer = (MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible).0;
    let (at, bits) = match module[id].op {
        Op::Load => (1, pointer),
        Op::Store => (2, pointer),
        Op::ImageRead => (2, texel),
        Op::ImageWrite => (3, texel),
        _ => return false,
    };
    let scope = || module.uses(id).last().and_then(|scope| module.as_word(scope)).map(Scope);
    module.literal_at(id, at).is_some_and(|mask| mask & bits != 0)
        && matches!(scope(), Some(Scope::Device | Scope::QueueFamily))
}

/// The kinds of memory that `semantics` orders.
fn flags(semantics: Semantics) -> String {
    let kinds = [
        (Semantics::UniformMemory | Semantics::AtomicCounterMemory, "mem_flags::mem_device"),
        (Semantics::WorkgroupMemory, "mem_flags::mem_threadgroup"),
        (Semantics::ImageMemory, "mem_flags::mem_texture"),
    ];
    let kinds: Vec<_> =
        kinds.into_iter().filter_map(|(bits, name)| semantics.intersects(bits).then_some(name)).collect();
    if kinds.is_empty() { "mem_flags::mem_none".into() } else { kinds.join(" | ") }
}

fn reaches_other_groups(scope: Scope, semantics: Semantics) -> bool {
    !matches!(scope, Scope::Workgroup | Scope::Subgroup | Scope::Invocation)
        && semantics.intersects(Semantics::UniformMemory | Semantics::AtomicCounterMemory | Semantics::ImageMemory)
}

impl Writer<'_> {
    /// Whether memory can be made coherent across the device. If not, says so.
    pub fn has_coherence(&mut self) -> bool {
        if !self.has(COHERENCE) {
            self.warn("before Metal 3.2, memory is only coherent and ordered within a threadgroup");
        }
        self.has(COHERENCE)
    }

    /// A scope or a mask of semantics. The default of a specialisation constant would not do.
    fn fixed_word(&mut self, instruction: Id, index: usize) -> u32 {
        let operand = self.operand(instruction, index);
        match self.bits(operand).filter(|_| self.module[operand].op != Op::SpecConstant) {
            Some(bits) => bits as u32,
            None => self.lacks("scopes or orders that are not constants"),
        }
    }

    fn fence(&mut self, scope: Scope, semantics: Semantics) {
        let scope = match scope {
            _ if reaches_other_groups(scope, semantics) => "device",
            Scope::Subgroup => "simdgroup",
            _ => "threadgroup",
        };
        self.touch(0, SHARED);
        self.statement(format!(
            "atomic_thread_fence({}, memory_order_seq_cst, thread_scope_{scope})",
            flags(semantics)
        ));
    }

    pub fn barrier(&mut self, id: Id, block: &Block) {
        let is_control = self.module[id].op == Op::ControlBarrier;
        let [meeting, scope, semantics] =
            if is_control { [0, 1, 2] } else { [0, 0, 1] }.map(|at| self.fixed_word(id, at));
        let (meeting, scope, semantics) = (Scope(meeting), Scope(scope), Semantics(semantics));
        if reaches_other_groups(scope, semantics) && self.has_coherence() || !is_control && self.has(COHERENCE) {
            self.fence(scope, semantics);
            if !is_control {
                return;
            }
        }
        // An older Metal can only order memory where threads meet, which is safe in a block where they do so anyway.
        if !is_control
            && meeting != Scope::Subgroup
            && !block.instructions.iter().any(|&id| self.module[id].op == Op::ControlBarrier)
        {
            self.require(COHERENCE, "memory barriers apart from control barriers");
        }
        self.touch(0, SHARED | NEIGHBOURS);
        let group = if meeting == Scope::Subgroup { "simdgroup" } else { "threadgroup" };
        self.statement(format!("{group}_barrier({})", flags(semantics)));
    }

    pub fn atomic(&mut self, id: Id) {
        let (op, pointer) = (self.module[id].op, self.operand(id, 0));
        let (Some((name, sign)), Some(own)) = (operation(op), self.numeric(self.pointee(pointer))) else {
            return;
        };
        if own.scalar.bits() != 32 || own.shape.rows() > 1 {
            return self.lacks(format_args!("{}-bit atomics", own.scalar.bits()));
        }
        let (scope, semantics) = (Scope(self.fixed_word(id, 1)), Semantics(self.fixed_word(id, 2)));
        let orders =
            |one: Semantics| semantics.intersects(one | Semantics::AcquireRelease | Semantics::SequentiallyConsistent);
        let (releases, acquires) = (orders(Semantics::Release), orders(Semantics::Acquire));
        if releases && self.has_coherence() {
            self.fence(scope, semantics);
        }
        let ty = sign.map_or(own, |is_signed| with_sign(own, is_signed));
        let operands: Vec<_> = match op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => vec![self.scalar_literal(ty.scalar, 1)],
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                [5, 4].map(|at| self.value_as(self.operand(id, at), ty)).into()
            }
            _ => self.module.id_at(id, 3).map(|value| self.value_as(value, ty)).into_iter().collect(),
        };
        let call = if self.module[pointer].op == Op::ImageTexelPointer {
            self.texel_atomic(pointer, name, ty, operands)
        } else {
            self.memory_atomic(pointer, name, ty, operands)
        };
        self.touch(SHARED, SHARED);
        if self.values.uses[id].count == 0 {
            self.statement(call.text);
        } else {
            let value = self.convert(call, ty, own);
            self.define(id, value);
        }
        if acquires && self.has_coherence() {
            self.fence(scope, semantics);
        }
    }

    fn memory_atomic(&mut self, pointer: Id, name: &str, ty: Numeric, operands: Vec<Expression>) -> Expression {
        let place = self.place(pointer);
        let is_native =
            !ty.scalar.is_float() || place.space != "threadgroup" && self.has([30; 2]) && name == "fetch_add";
        let (space, stored) = (place.space, format!("atomic_{}", self.numeric_name(if is_native { ty } else { UINT })));
        let mut arguments = vec![place.address_as(space, &stored)];
        arguments.extend(operands);
        match name {
            _ if !is_native => Expression::call(self.float_atomic(space, name), arguments),
            "compare_exchange_weak" => Expression::call(self.helper(&Helper::COMPARE_EXCHANGE), arguments),
            _ => Expression::call(
                format!("atomic_{name}_explicit"),
                arguments.iter().map(|argument| &*argument.text).chain(["memory_order_relaxed"]),
            ),
        }
    }

    /// A function that does to the bits of a float what Metal cannot do to the float.
    fn float_atomic(&mut self, space: &str, name: &str) -> String {
        let object = format!("{space} atomic_uint* object");
        let load = "atomic_load_explicit(object, memory_order_relaxed)";
        let changed = match name {
            "load" => {
                return self.particular_helper("atomic", "float", &object, &format!("return as_type<float>({load});"));
            }
            "fetch_add" => "as_type<float>(seen) + value",
            "fetch_min" => "min(as_type<float>(seen), value)",
            "fetch_max" => "max(as_type<float>(seen), value)",
            _ => "value",
        };
        let body = format!(
            "uint seen = {load};\nwhile (!atomic_compare_exchange_weak_explicit(object, &seen, as_type<uint>({changed}),\n    \
             memory_order_relaxed, memory_order_relaxed)) {{}}\nreturn as_type<float>(seen);"
        );
        self.particular_helper("atomic", "float", &format!("{object}, float value"), &body)
    }

    fn texel_atomic(&mut self, pointer: Id, name: &str, ty: Numeric, operands: Vec<Expression>) -> Expression {
        self.require([31; 2], "atomics on textures");
        let handle = self.operand(pointer, 0);
        let ((texture, _), image) = (self.handle(handle), self.image(handle));
        if ty.scalar.is_float() || image.dim == chiaro_spirv::Dim::Cube || image.scalar != ty.scalar {
            return self.lacks("atomics on cube textures, on textures of floats, or against a texture's sign");
        }
        let (scalar, mut arguments) =
            (self.numeric_name(ty), self.texel_coordinates(image, self.operand(pointer, 1), None));
        if name != "compare_exchange_weak" {
            arguments.splice(
                if name == "store" { 0..0 } else { arguments.len()..arguments.len() },
                operands.iter().map(|value| format!("{scalar}4({value})")),
            );
            let call = Expression::call(format!("{texture}.atomic_{name}"), arguments);
            return if name == "store" { call } else { call.suffix(".x") };
        }
        let position = self.numeric_name(crate::types::vector(Scalar::U32, image.axes()));
        let (layer, declared) = if arguments.len() > 1 { (", layer", ", uint layer") } else { ("", "") };
        let parameters = format!(
            "{} image, {position} position{declared}, {scalar} expected, {scalar} desired",
            self.handle_element(handle).0
        );
        let body = format!(
            "{scalar}4 seen = {scalar}4(expected);\n\
             while (!image.atomic_compare_exchange_weak(position{layer}, &seen, {scalar}4(desired)) && seen.x == expected) {{}}\n\
             return seen.x;"
        );
        let arguments = [texture].into_iter().chain(arguments).chain(operands.into_iter().map(|operand| operand.text));
        Expression::call(self.particular_helper("compare_exchange", &scalar, &parameters, &body), arguments)
    }
}
