//! Watching a run, instruction by instruction.

use chiaro_ir::Id;

use crate::Invocation;
use crate::decode::Space;
use crate::machine::Machine;
use crate::registers::{Register, lanes_of, origin_if_uninitialized};
use crate::types::Kind;

pub trait Observer {
    /// Called before each instruction of a block, records included, once for all the lanes that execute it together.
    fn observe(&mut self, stop: &Stop<'_>);
}

impl<Function: FnMut(&Stop<'_>)> Observer for Function {
    fn observe(&mut self, stop: &Stop<'_>) {
        self(stop);
    }
}

/// A subgroup at an instruction. Values are the bits of their scalars in the order of the source,
/// with `None` for one that is not initialised.
#[derive(Clone, Copy)]
pub struct Stop<'a> {
    pub(crate) machine: &'a Machine<'a>,
}

impl<'a> Stop<'a> {
    pub fn instruction(&self) -> Id {
        self.machine.program.sources[self.machine.subgroup.next_step - 1]
    }

    /// The calls that are under way, outermost first.
    pub fn calls(&self) -> impl Iterator<Item = Id> {
        self.machine
            .subgroup
            .frames
            .iter()
            .skip(1)
            .map(|frame| self.machine.program.sources[frame.return_step as usize - 1])
    }

    /// The active lanes.
    pub fn lanes(&self) -> impl Iterator<Item = (usize, Invocation)> + use<'a> {
        let subgroup = &self.machine.subgroup;
        lanes_of(subgroup.active).map(|lane| (lane, subgroup.invocations[lane]))
    }

    /// Those of all lanes.
    pub fn invocations(&self) -> &[Invocation] {
        &self.machine.subgroup.invocations
    }

    pub fn is_active(&self, lane: usize) -> bool {
        self.machine.is_active(lane)
    }

    /// Whether the lane is only there for derivatives, or has been demoted.
    pub fn is_helper(&self, lane: usize) -> bool {
        self.machine.subgroup.helpers >> lane & 1 == 1
    }

    /// A lane's calls, outermost first, and then the instruction at which it is or waits. Nothing if it has ended.
    pub fn path(&self, lane: usize) -> Vec<Id> {
        let Machine { program, subgroup, .. } = self.machine;
        let Some((calls, waiting)) = subgroup.whereabouts(lane) else { return Vec::new() };
        let own = waiting.or(self.is_active(lane).then(|| subgroup.next_step - 1));
        calls.into_iter().chain(own).map(|step| program.sources[step]).collect()
    }

    /// The last two marks that a lane passed in this call of the function that holds `instruction`, in order.
    pub fn trail(&self, instruction: Id, lane: usize) -> [Option<Id>; 2] {
        let mark = |trail, index| (self.machine.get(trail, index, lane) as usize).checked_sub(1).map(Id::new);
        [0, 1].map(|index| mark(self.machine.program.trails[instruction]?, index))
    }

    /// A constant, or the latest result of an instruction.
    pub fn value(&self, id: Id, lane: usize) -> Option<Vec<Option<u64>>> {
        match (self.machine.program.shader.constant(id), self.machine.program.addresses.get(&id)) {
            (Ok(bits), _) => Some(bits.iter().copied().map(Some).collect()),
            (_, Some(&address)) => Some(vec![Some(address)]),
            _ => Some(self.read(self.machine.program.values[id]?, lane)),
        }
    }

    /// What a pointer to a local, private, input or output variable points to.
    pub fn pointee(&self, pointer: Id, lane: usize) -> Option<Vec<Option<u64>>> {
        let shader = self.machine.program.shader;
        let Kind::Pointer { class, pointee } = shader.type_of(pointer).ok()?.kind else { return None };
        (Space::of(class)? == Space::Registers).then_some(())?;
        let (ty, slot) = (shader.ty(pointee).ok()?, u32::try_from((*self.value(pointer, lane)?.first()?)?).ok()?);
        let exists = slot.checked_add(ty.slots)? <= self.machine.program.slots;
        exists.then(|| self.read(Register { slot, count: ty.slots, scalar: ty.scalar }, lane))
    }

    fn read(&self, register: Register, lane: usize) -> Vec<Option<u64>> {
        let bits = (0..register.count).map(|component| self.machine.subgroup.registers.get(register, component, lane));
        bits.map(|bits| origin_if_uninitialized(bits).is_none().then_some(bits)).collect()
    }
}
