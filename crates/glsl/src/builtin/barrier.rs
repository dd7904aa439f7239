//! Barriers (GLSL 4.60 §8.16, §8.17), and the scopes and semantics of GL_KHR_memory_scope_semantics.

use chiaro_hir::{Features, Operand};
use chiaro_spirv::{MemorySemantics as Semantics, Op, Scope};

use super::atomic::SCOPED;
use super::operation::Operation;
use super::recipe::{Call, Checked, Operands};
use super::row::*;
use crate::availability::{Api, Availability, extension, since};
use crate::code::Code;
use crate::extension::Extension::*;
use crate::language::Pragmas;
use crate::stage::{Stage, Stages};

#[derive(Clone, Copy, Debug)]
pub(super) enum Barrier {
    /// `None` for the default scope.
    Memory(Option<Scope>, Semantics),
    Control(Op, Scope, Semantics),
    /// `barrier` in a tessellation control shader.
    Patch,
    /// The arguments give the scopes and the semantics.
    Explicit(Op),
}

/// What a pair of semantics arguments orders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ordered {
    Load,
    Store,
    Update,
    FailedComparison,
    Memory,
    Control,
    Arrive,
    Wait,
}

const BUFFER: Semantics = Semantics::UniformMemory;
const SHARED: Semantics = Semantics::WorkgroupMemory;
const IMAGE: Semantics = Semantics::ImageMemory;
const ALL: Semantics = BUFFER.union(SHARED).union(IMAGE).union(Semantics::AtomicCounterMemory);

const COMPUTE: Availability = since(430, 310).or(&[ARB_compute_shader]);
const WORKGROUP: Availability = COMPUTE.only_in(Stages::WORKGROUP);
const PATCH: Availability = since(400, 320)
    .or(&[ARB_tessellation_shader, EXT_tessellation_shader, OES_tessellation_shader])
    .only_in(Stages::CONTROL);
const ANY_STAGE: Availability = since(420, 310).or(&[ARB_shader_image_load_store, ARB_compute_shader]);
const SUBGROUP: Availability = extension(&[KHR_shader_subgroup_basic]);
const SPLIT: Availability = extension(&[EXT_split_barrier]).only_in(Stages::WORKGROUP.union(Stages::CONTROL));

const fn memory(scope: Option<Scope>, storage: Semantics) -> Row {
    row(&[], VOID, Operation::Barrier(Barrier::Memory(scope, storage.union(Semantics::AcquireRelease))))
}

const fn control(op: Op, scope: Scope, semantics: Semantics) -> Row {
    row(&[], VOID, Operation::Barrier(Barrier::Control(op, scope, semantics)))
}

const fn explicit(op: Op) -> Row {
    row(&[INT; 3], VOID, Operation::Barrier(Barrier::Explicit(op))).when(SCOPED)
}

table! {
    "barrier" => control(Op::ControlBarrier, Scope::Workgroup, SHARED.union(Semantics::AcquireRelease)).when(WORKGROUP),
        row(&[], VOID, Operation::Barrier(Barrier::Patch)).when(PATCH);
    "controlBarrier" => explicit(Op::ControlBarrier).then(&[INT]);
    "controlBarrierArrive" => explicit(Op::ControlBarrierArriveEXT).then(&[INT]).when(SPLIT),
        control(Op::ControlBarrierArriveEXT, Scope::Workgroup, SHARED.union(Semantics::Release)).when(SPLIT);
    "controlBarrierWait" => explicit(Op::ControlBarrierWaitEXT).then(&[INT]).when(SPLIT),
        control(Op::ControlBarrierWaitEXT, Scope::Workgroup, SHARED.union(Semantics::Acquire)).when(SPLIT);
    "memoryBarrier" => memory(None, ALL).when(ANY_STAGE), explicit(Op::MemoryBarrier);
    "memoryBarrierBuffer" => memory(None, BUFFER).when(ANY_STAGE);
    "memoryBarrierImage" => memory(None, IMAGE).when(ANY_STAGE);
    "memoryBarrierAtomicCounter" => memory(None, Semantics::AtomicCounterMemory).when(ANY_STAGE.only_for(Api::NotVulkan));
    "memoryBarrierShared" => memory(None, SHARED).when(WORKGROUP);
    "groupMemoryBarrier" => memory(Some(Scope::Workgroup), ALL).when(WORKGROUP);

    "subgroupBarrier" => control(Op::ControlBarrier, Scope::Subgroup, ALL.union(Semantics::AcquireRelease)).when(SUBGROUP);
    "subgroupMemoryBarrier" => memory(Some(Scope::Subgroup), ALL).when(SUBGROUP);
    "subgroupMemoryBarrierBuffer" => memory(Some(Scope::Subgroup), BUFFER).when(SUBGROUP);
    "subgroupMemoryBarrierImage" => memory(Some(Scope::Subgroup), IMAGE).when(SUBGROUP);
    "subgroupMemoryBarrierShared" => memory(Some(Scope::Subgroup), SHARED).when(SUBGROUP.only_in(Stages::WORKGROUP));
}

const ORDERS: Semantics = Semantics::Acquire.union(Semantics::Release).union(Semantics::AcquireRelease);
const STORAGE: Semantics = BUFFER.union(SHARED).union(IMAGE).union(Semantics::OutputMemory);
/// These exist only in Vulkan's memory model.
const MODIFIERS: Semantics = Semantics::MakeAvailable.union(Semantics::MakeVisible).union(Semantics::Volatile);

/// What is wrong with the semantics, if anything.
fn fault_in(storage: Semantics, semantics: Semantics, ordered: Ordered) -> Option<&'static str> {
    use Ordered::*;
    let orders = (semantics.0 & ORDERS.0).count_ones();
    let acquires = semantics.intersects(Semantics::Acquire | Semantics::AcquireRelease);
    let releases = semantics.intersects(Semantics::Release | Semantics::AcquireRelease);
    let is_barrier = matches!(ordered, Memory | Control | Arrive | Wait);
    let rules = [
        (storage.0 & !STORAGE.0 != 0, "takes only `gl_StorageSemantics…` bits as its storage classes"),
        (semantics.0 & !(ORDERS | MODIFIERS).0 != 0, "takes only `gl_Semantics…` bits as its semantics"),
        (orders > 1, "takes at most one of acquire, release and acquire-release semantics"),
        (acquires && matches!(ordered, Store | Arrive), "cannot have acquire semantics"),
        (releases && matches!(ordered, Load | FailedComparison | Wait), "cannot have release semantics here"),
        (orders == 0 && ordered == Memory, "needs acquire, release or acquire-release semantics"),
        (orders == 0 && storage.0 != 0, "cannot name storage classes with relaxed semantics"),
        (orders != 0 && storage.0 == 0, "needs a storage class for its semantics to apply to"),
        (semantics.intersects(Semantics::MakeAvailable) && !releases, "can make available only with release semantics"),
        (semantics.intersects(Semantics::MakeVisible) && !acquires, "can make visible only with acquire semantics"),
        (semantics.intersects(Semantics::Volatile) && is_barrier, "cannot have volatile semantics"),
    ];
    rules.into_iter().find_map(|(broken, complaint)| broken.then_some(complaint))
}

/// What is wrong with the semantics of a comparison that fails, beside those of one that succeeds.
pub(super) fn fault_in_failure(success: Semantics, failure: Semantics) -> Option<&'static str> {
    let acquire = if success.intersects(Semantics::AcquireRelease) { Semantics::Acquire } else { Semantics::None };
    if success.intersects(Semantics::Volatile) != failure.intersects(Semantics::Volatile) {
        return Some("needs `gl_SemanticsVolatile` in both semantics or in neither");
    }
    (failure.0 & !(success | acquire).0 != 0).then_some("cannot order more when it fails than when it succeeds")
}

impl Call<'_, '_> {
    pub fn barrier(&mut self, barrier: Barrier) -> Checked {
        let (op, operands) = match barrier {
            Barrier::Memory(scope, semantics) => {
                let scope = scope.map_or(Operand::DefaultScope, |scope| self.uint(scope));
                (Op::MemoryBarrier, Operands::from_slice(&[scope, self.uint(semantics)]))
            }
            Barrier::Control(op, scope, semantics) => (op, self.uints([scope.0, scope.0, semantics.0])),
            Barrier::Patch => {
                self.ensure_top_of_entry_point()?;
                let (scope, semantics) = match self.checker.language.pragmas.contains(Pragmas::VULKAN_MEMORY_MODEL) {
                    true => (Scope::Workgroup, Semantics::OutputMemory | Semantics::AcquireRelease),
                    false => (Scope::Invocation, Semantics::None),
                };
                (Op::ControlBarrier, self.uints([Scope::Workgroup.0, scope.0, semantics.0]))
            }
            Barrier::Explicit(op) => {
                let ordered = match op {
                    Op::MemoryBarrier => Ordered::Memory,
                    Op::ControlBarrierArriveEXT => Ordered::Arrive,
                    Op::ControlBarrierWaitEXT => Ordered::Wait,
                    _ => Ordered::Control,
                };
                let scopes = self.arguments.len() - 2;
                let mut operands = (0..scopes)
                    .map(|index| self.any_scope(index, index + 1 < scopes))
                    .collect::<Checked<Operands>>()?;
                let semantics = self.semantics(scopes, ordered)?;
                operands.push(self.uint(semantics));
                (op, operands)
            }
        };
        self.give(op, &operands);
        Ok(())
    }

    fn uints(&mut self, numbers: [u32; 3]) -> Operands {
        numbers.into_iter().map(|number| self.uint(number)).collect()
    }

    /// For the calls that every invocation must reach exactly once.
    pub fn ensure_top_of_entry_point(&mut self) -> Checked {
        let position = self.checker.position();
        let stage = if self.checker.language.stage == Stage::TessellationControl { " in this stage" } else { "" };
        let complaint = match () {
            () if !position.in_entry_point => "can only be called in `main`",
            () if position.in_control_flow => "cannot be called inside control flow",
            () if position.after_return => "cannot be called after a `return`",
            () => return Ok(()),
        };
        self.fault(Code::Argument, None, &format!("{complaint}{stage}"))
    }

    /// A scope of memory.
    pub fn scope(&mut self, index: usize) -> Checked<Operand> {
        self.any_scope(index, false)
    }

    fn any_scope(&mut self, index: usize, is_of_execution: bool) -> Checked<Operand> {
        let constant = self.constant(index)?;
        if let Some(value) = self.checker.module.constants.as_integer(constant) {
            let scope = Scope(value as u32);
            self.ensure(scope != Scope::CrossDevice && scope.entry().is_some(), index, "needs a `gl_Scope…` here")?;
            self.checker.check_scope(scope, is_of_execution, self.checker.span_of(self.value(index)));
            if scope == Scope::QueueFamily {
                self.checker.module.features |= Features::VULKAN_MEMORY_MODEL;
            }
        }
        Ok(Operand::Constant(constant))
    }

    /// The storage classes in the argument `index` and the semantics in the next, as one mask.
    pub fn semantics(&mut self, index: usize, ordered: Ordered) -> Checked<Semantics> {
        let (storage, semantics) = (Semantics(self.known(index)? as u32), Semantics(self.known(index + 1)? as u32));
        if let Some(complaint) = fault_in(storage, semantics, ordered) {
            return self.fault(Code::Argument, None, complaint);
        }
        if (storage | semantics).intersects(MODIFIERS | Semantics::OutputMemory) {
            self.checker.module.features |= Features::VULKAN_MEMORY_MODEL;
        }
        Ok(storage | semantics)
    }
}
