//! Watching a run, instruction by instruction.

use chiaro_ir::Id;
use chiaro_spirv::StorageClass;

use crate::Invocation;
use crate::machine::Subgroup;
use crate::program::Program;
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

/// A subgroup that is about to execute an instruction. Values are the bits of their scalars in the order of the source,
/// with `None` for one that is not initialised.
pub struct Stop<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) subgroup: &'a Subgroup,
}

impl Stop<'_> {
    pub fn instruction(&self) -> Id {
        self.program.sources[self.subgroup.next_step - 1]
    }

    /// The calls that are under way, outermost first.
    pub fn calls(&self) -> impl Iterator<Item = Id> {
        self.subgroup.frames.iter().skip(1).map(|frame| self.program.sources[frame.return_step as usize - 1])
    }

    /// The active lanes.
    pub fn lanes(&self) -> impl Iterator<Item = (usize, Invocation)> {
        lanes_of(self.subgroup.active).map(|lane| (lane, self.subgroup.invocations[lane]))
    }

    /// A constant, or the latest result of an instruction.
    pub fn value(&self, id: Id, lane: usize) -> Option<Vec<Option<u64>>> {
        match (self.program.shader.constant(id), self.program.addresses.get(&id)) {
            (Ok(bits), _) => Some(bits.iter().copied().map(Some).collect()),
            (_, Some(&address)) => Some(vec![Some(address)]),
            _ => Some(self.read(self.program.values[id]?, lane)),
        }
    }

    /// What a pointer to a local, private, input or output variable points to.
    pub fn pointee(&self, pointer: Id, lane: usize) -> Option<Vec<Option<u64>>> {
        use StorageClass as Class;
        let shader = self.program.shader;
        let Kind::Pointer { class: Class::Function | Class::Private | Class::Input | Class::Output, pointee } =
            shader.type_of(pointer).ok()?.kind
        else {
            return None;
        };
        let (ty, slot) = (shader.ty(pointee).ok()?, u32::try_from((*self.value(pointer, lane)?.first()?)?).ok()?);
        let exists = slot.checked_add(ty.slots)? <= self.program.slots;
        exists.then(|| self.read(Register { slot, count: ty.slots, scalar: ty.scalar }, lane))
    }

    fn read(&self, register: Register, lane: usize) -> Vec<Option<u64>> {
        let bits = (0..register.count).map(|component| self.subgroup.registers.get(register, component, lane));
        bits.map(|bits| origin_if_uninitialized(bits).is_none().then_some(bits)).collect()
    }
}
