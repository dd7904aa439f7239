//! Loads and stores.

use chiaro_eval::Scalar;
use chiaro_ir::Id;
use chiaro_spirv::{MemoryAccess, StorageClass};

use super::Decoder;
use super::variable::Space;
use crate::FaultKind;
use crate::machine::Machine;
use crate::memory::{NOWHERE, OFFSET_BITS, split};
use crate::registers::{Register, uninitialized};
use crate::report::Result;
use crate::shared::Access;
use crate::types::Kind;

/// A pointer to `offset` bytes further on.
#[inline]
pub fn advance(pointer: u64, offset: u64) -> u64 {
    if pointer == NOWHERE { NOWHERE } else { pointer.wrapping_add(offset) }
}

/// The origin of the uninitialised values of shared memory.
pub const SHARED_ORIGIN: u16 = u16::MAX;

impl Machine<'_> {
    /// Reads from a buffer or from shared memory.
    #[inline]
    pub(super) fn read(&mut self, space: Space, pointer: u64, scalar: Scalar, lane: usize, access: Access) -> u64 {
        let size = scalar.bytes() as usize;
        if space == Space::Shared {
            let bits = self.shared.contains(pointer, size).then(|| self.shared.read(pointer as usize, size));
            self.touch_shared(pointer, size, lane, access);
            return bits.map_or(0, |bits| bits.unwrap_or(uninitialized(SHARED_ORIGIN)));
        }
        let bits = self.locate(pointer).and_then(|(buffer, offset)| self.memory.read(buffer, offset, size));
        bits.unwrap_or_else(|| {
            self.stray_access(pointer, size, lane, "read");
            0
        })
    }

    #[inline]
    pub(super) fn write(&mut self, space: Space, pointer: u64, scalar: Scalar, lane: usize, access: Access, bits: u64) {
        let size = scalar.bytes() as usize;
        if space == Space::Shared {
            if self.touch_shared(pointer, size, lane, access) {
                self.trace_write(None, pointer as usize, size, bits, lane);
                self.shared.write(pointer as usize, size, bits);
            }
        } else if self
            .locate(pointer)
            .and_then(|(buffer, at)| self.write_buffer(buffer, at, size, bits, lane))
            .is_none()
        {
            self.stray_access(pointer, size, lane, "write");
        }
    }

    /// Writes nothing unless the bytes are all inside the buffer.
    #[inline]
    pub(super) fn write_buffer(
        &mut self,
        buffer: usize,
        offset: usize,
        size: usize,
        bits: u64,
        lane: usize,
    ) -> Option<()> {
        self.trace_write(Some(buffer), offset, size, bits, lane);
        self.memory.write(buffer, offset, size, bits)
    }

    /// The buffer and the offset.
    #[inline]
    pub(crate) fn locate(&self, pointer: u64) -> Option<(usize, usize)> {
        let (region, offset) = split(pointer);
        Some((self.program.regions.get(region)?.buffer?, offset))
    }

    #[cold]
    fn stray_access(&mut self, pointer: u64, size: usize, lane: usize, verb: &str) {
        // A pointer to nowhere has been reported already.
        if pointer != NOWHERE {
            self.fault(FaultKind::OutOfBounds, lane, |machine| match machine.locate(pointer) {
                Some((buffer, offset)) => {
                    let crate::Buffer { name, bytes, .. } = &machine.memory.buffers[buffer];
                    format!(
                        "a {verb} of {size} bytes at byte {offset} is out of bounds: `{name}` has {} bytes",
                        bytes.len()
                    )
                }
                None => format!("a {verb} at address {pointer:#x} is outside every buffer"),
            });
        }
    }

    /// `false` if the bytes do not exist.
    #[inline]
    fn touch_shared(&mut self, pointer: u64, size: usize, lane: usize, access: Access) -> bool {
        if !self.shared.contains(pointer, size) {
            if pointer != NOWHERE {
                self.fault(FaultKind::OutOfBounds, lane, |_| "an access is outside the shared memory".into());
            }
            return false;
        }
        let (program, offset) = (self.program, pointer as usize);
        let invocation = self.subgroup.index * program.shader.lanes + lane as u32;
        if let Some((earlier, touch)) =
            self.shared.touch(offset, size, access, invocation, self.subgroup.next_step as u32 - 1)
        {
            self.fault(FaultKind::Race, lane, |_| {
                let noun = |access| match access {
                    Access::Read => "read",
                    Access::Write => "write",
                    Access::Atomic => "atomic operation",
                };
                let variable = program.shared.variables.iter().find(|(_, range)| range.contains(&offset));
                let name = variable.and_then(|(id, _)| program.shader.name(*id, None));
                let name = name.map_or("memory".into(), |name| format!("`{name}`"));
                let line = program.place(touch.step as usize).map_or(String::new(), |at| format!(" on line {}", at.line));
                let (this, that, other) = (noun(access), noun(earlier), touch.invocation);
                format!("a race on shared {name}: no barrier separates this {this} from the {that}{line} by local invocation {other}")
            });
        }
        true
    }

    /// The variable of `count` slots that a pointer leads to.
    #[inline]
    fn variable(&self, pointer: u64, like: Register) -> Option<Register> {
        let exists = pointer.checked_add(like.count.into())? <= self.program.slots.into();
        exists.then_some(Register { slot: pointer as u32, ..like })
    }

    /// The variable that `pointer` leads to, if it is the same in all active lanes.
    #[inline]
    fn common_variable(&self, pointer: Register, like: Register) -> Option<Register> {
        let first = self.get(pointer, 0, self.lanes().next()?);
        self.lanes().all(|lane| self.get(pointer, 0, lane) == first).then(|| self.variable(first, like))?
    }

    fn copy_lane(&mut self, result: Register, source: Option<Register>, lane: usize) {
        for component in 0..result.count {
            self.set(result, component, lane, source.map_or(0, |source| self.get(source, component, lane)));
        }
    }
}

impl Decoder<'_> {
    pub(super) fn load(&mut self) -> Result {
        let (pointer, result) = (self.id(0)?, self.result()?);
        let (_, space, _) = self.pointer_type(pointer)?;
        self.is_suspect[self.current] = self.may_be_uninitialized(pointer);
        self.note_visibility(space, 1);
        self.load_into(result, 0)
    }

    pub(super) fn store(&mut self) -> Result {
        let (class, space, _) = self.pointer_type(self.id(0)?)?;
        let stays_private = matches!(class, StorageClass::Function | StorageClass::Private);
        let value = if stays_private { self.moved(1) } else { self.operand(1) }?;
        self.note_visibility(space, 2);
        self.store_from(value, 0)
    }

    pub(super) fn copy_memory(&mut self) -> Result {
        let ((_, space, _), (_, _, source)) = (self.pointer_type(self.id(0)?)?, self.pointer_type(self.id(1)?)?);
        let ty = self.shader.ty(source.ty)?;
        let value = self.allocate(ty.slots, ty.scalar)?;
        self.load_into(value, 1)?;
        if space != Space::Registers {
            self.check_initialized(value, source.ty)?;
        }
        self.store_from(value, 0)
    }

    /// The Vulkan memory model says at each access what the older one says of a variable.
    fn note_visibility(&mut self, space: Space, position: usize) {
        let coherent = MemoryAccess::Volatile | MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible;
        self.program.is_serial |=
            space == Space::Buffer && self.literal(position).is_ok_and(|mask| mask & coherent.0 != 0);
    }

    /// The slots that `pointer` leads to, if they are known before the run.
    fn known_variable(&mut self, pointer: Id, like: Register) -> Result<Option<Register>> {
        let (_, space, layout) = self.pointer_type(pointer)?;
        self.ensure(self.shader.ty(layout.ty)?.slots == like.count)?;
        Ok(self
            .address(pointer)?
            .filter(|_| space == Space::Registers)
            .map(|slot| Register { slot: slot as u32, ..like }))
    }

    /// Loads through the pointer that is the operand at `position`.
    pub(super) fn load_into(&mut self, result: Register, position: usize) -> Result {
        let (_, space, layout) = self.pointer_type(self.id(position)?)?;
        if let Some(variable) = self.known_variable(self.id(position)?, result)? {
            return self.copy(result, variable);
        }
        let pointer = self.operand(position)?;
        match space {
            Space::Registers => self.emit(move |machine| match machine.common_variable(pointer, result) {
                Some(variable) => machine.subgroup.registers.copy(result, variable),
                None => machine.lanes().for_each(|lane| {
                    machine.copy_lane(result, machine.variable(machine.get(pointer, 0, lane), result), lane);
                }),
            }),
            // An image and its sampler share a region, and the elements of an array have theirs in a row.
            Space::Handle => {
                let innermost = self.shader.ty(self.module.innermost_type(layout.ty))?;
                let each = if matches!(innermost.kind, Kind::SampledImage(_)) { 2 } else { 1 };
                self.emit_each(move |machine, lane| {
                    let first = machine.get(pointer, 0, lane);
                    let handle = |slot| advance(first, u64::from(slot / each) << OFFSET_BITS);
                    machine.set_all(result, lane, (0..result.count).map(handle));
                })
            }
            Space::Shared | Space::Buffer => {
                let leaves = self.leaves(layout)?;
                self.emit(move |machine| {
                    let mut previous = None;
                    for lane in machine.lanes() {
                        let start = machine.get(pointer, 0, lane);
                        for (component, &(offset, scalar)) in (0..).zip(&*leaves) {
                            let bits = match previous {
                                Some((same, earlier)) if same == start => machine.get(result, component, earlier),
                                _ => machine.read(space, advance(start, offset), scalar, lane, Access::Read),
                            };
                            machine.set(result, component, lane, bits);
                        }
                        // Shared memory must hear of every reader, and a helper reports no faults.
                        let can_repeat = space == Space::Buffer && machine.subgroup.helpers >> lane & 1 == 0;
                        previous = can_repeat.then_some((start, lane));
                    }
                })
            }
        }
    }

    /// Stores through the pointer that is the operand at `position`.
    pub(super) fn store_from(&mut self, value: Register, position: usize) -> Result {
        let (_, space, layout) = self.pointer_type(self.id(position)?)?;
        if let Some(variable) = self.known_variable(self.id(position)?, value)? {
            return self.copy(variable, value);
        }
        let pointer = self.operand(position)?;
        match space {
            Space::Registers => self.emit(move |machine| match machine.common_variable(pointer, value) {
                Some(variable) => machine.subgroup.registers.copy(variable, value),
                None => machine.lanes().for_each(|lane| {
                    if let Some(variable) = machine.variable(machine.get(pointer, 0, lane), value) {
                        machine.copy_lane(variable, Some(value), lane);
                    }
                }),
            }),
            Space::Handle => Err(self.malformed()),
            Space::Shared | Space::Buffer => {
                let leaves = self.leaves(layout)?;
                self.emit(move |machine| {
                    for lane in machine.real_lanes() {
                        let start = machine.get(pointer, 0, lane);
                        for (component, &(offset, scalar)) in (0..).zip(&*leaves) {
                            let bits = machine.get(value, component, lane);
                            machine.write(space, advance(start, offset), scalar, lane, Access::Write, bits);
                        }
                    }
                })
            }
        }
    }
}
