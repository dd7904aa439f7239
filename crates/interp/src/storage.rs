//! Looking at the values of a run that has halted, part by part. Nothing here changes the run or reports a fault.

use std::ops::Range;

use chiaro_eval::Scalar;
use chiaro_ir::Id;
use chiaro_ir::debug::{Record, State, VariableId};
use chiaro_spirv::Op;

use crate::decode::Space;
use crate::memory::split;
use crate::registers::{Register, origin_if_uninitialized};
use crate::types::{Kind, Layout};
use crate::{Buffer, Shader, Stop};

/// Of a larger value, the gaps between the scalars count as part of it.
const MOST_RANGES: u32 = 64;

/// Where a value is.
#[derive(Clone, Copy)]
pub struct Storage {
    pub layout: Layout,
    area: Area,
    /// A slot, an offset in bytes or a region.
    address: u64,
}

#[derive(Clone, Copy)]
enum Area {
    Registers,
    /// In slots, like registers.
    Constant(Id),
    Shared,
    Buffer(usize),
    /// This many regions: an image, a sampler, or an array of any kind of resource.
    Resources(u32),
}

/// Bytes of a buffer, or else of shared memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    pub buffer: Option<usize>,
    ranges: Vec<Range<u64>>,
}

impl Extent {
    pub(crate) fn overlaps(&self, buffer: Option<usize>, offset: usize, size: usize) -> bool {
        let (start, end) = (offset as u64, offset.saturating_add(size) as u64);
        self.buffer == buffer && self.ranges.iter().any(|range| range.start < end && start < range.end)
    }
}

impl Storage {
    /// Whether it belongs to an invocation or a workgroup, and so only exists while that runs.
    pub fn is_transient(&self) -> bool {
        matches!(self.area, Area::Registers | Area::Shared)
    }
}

/// Methods that take a `shader` work on the buffers of any stage. It must be the one whose types the storage has.
impl<'a> Stop<'a> {
    /// A global or local variable that the entry point uses, a constant, or the latest result of an instruction.
    pub fn storage(&self, id: Id) -> Option<Storage> {
        let (program, module) = (self.machine.program, self.machine.program.shader.module);
        let ty = module[id].ty?;
        if program.shader.constant(id).is_ok() {
            return Some(Storage { layout: Layout::of(ty), area: Area::Constant(id), address: 0 });
        }
        match (program.addresses.get(&id), program.resource_counts.get(&id)) {
            (Some(&address), Some(&count)) => self.resources(module.as_pointer(ty)?.1, split(address).0 as u64, count),
            (Some(&address), None) => self.target(program.shader, ty, address),
            _ if module[id].op == Op::Variable => None,
            _ => Some(Storage {
                layout: Layout::of(ty),
                area: Area::Registers,
                address: program.values[id]?.slot.into(),
            }),
        }
    }

    /// The debug records of a variable that a lane has passed last, the latest last, with what each says is there.
    pub fn records(&self, variable: VariableId, lane: usize) -> Vec<(&'a Record, Option<Storage>)> {
        let (machine, shader) = (self.machine, self.machine.program.shader);
        let notes = machine.program.notes.get(&variable).into_iter().flatten();
        let mut passed: Vec<_> = notes.filter(|note| machine.get(note.header, 0, lane) > 0).collect();
        passed.sort_by_key(|note| machine.get(note.header, 0, lane));
        let record = |note: &crate::program::Note| {
            let record = shader.module.record(Id::new(machine.get(note.header, 1, lane) as usize))?;
            let storage = || {
                let (ty, copy) = (shader.module[record.state.id()?].ty?, note.value?);
                match record.state {
                    State::Memory(_) => self.target(shader, ty, machine.get(copy, 0, lane)),
                    _ => Some(Storage { layout: Layout::of(ty), area: Area::Registers, address: copy.slot.into() }),
                }
            };
            Some((record, storage()))
        };
        passed.into_iter().filter_map(record).collect()
    }

    /// What a pointer of type `ty` with these bits points to.
    fn target(&self, shader: &Shader<'_>, ty: Id, bits: u64) -> Option<Storage> {
        let (class, pointee) = shader.module.as_pointer(ty)?;
        let (area, address) = match Space::of(class)? {
            Space::Registers => (Area::Registers, bits),
            Space::Shared => (Area::Shared, bits),
            Space::Buffer => self.machine.locate(bits).map(|(buffer, offset)| (Area::Buffer(buffer), offset as u64))?,
            Space::Handle => (Area::Resources(1), split(bits).0 as u64),
        };
        Some(Storage { layout: Layout::of(pointee), area, address })
    }

    /// A block stands for its buffer.
    fn resources(&self, ty: Id, region: u64, count: u32) -> Option<Storage> {
        let (program, layout) = (self.machine.program, Layout::of(ty));
        Some(match program.shader.ty(ty).ok()?.kind {
            Kind::Struct(_) => {
                Storage { layout, area: Area::Buffer(program.regions.get(region as usize)?.buffer?), address: 0 }
            }
            _ => Storage { layout, area: Area::Resources(count), address: region },
        })
    }

    /// `None` if the pointer leads nowhere.
    pub fn follow(&self, shader: &Shader<'_>, pointer: Storage, lane: usize) -> Option<Storage> {
        self.target(shader, pointer.layout.ty, self.scalar(shader, pointer, lane)?)
    }

    /// The number of members or elements.
    pub fn count(&self, shader: &Shader<'_>, storage: Storage) -> u32 {
        match (shader.ty(storage.layout.ty).map(|ty| &ty.kind), shader.elements(storage.layout), storage.area) {
            (Ok(Kind::Struct(members)), ..) => members.len() as u32,
            (_, Some((_, Some(count), _)), _) => count,
            (_, Some(_), Area::Resources(count)) => count,
            (_, Some((_, None, stride)), Area::Buffer(buffer)) => {
                let bytes = self.machine.memory.buffers[buffer].bytes.len() as u64;
                (bytes.saturating_sub(storage.address) / stride.max(1)) as u32
            }
            _ => 0,
        }
    }

    pub fn part(&self, shader: &Shader<'_>, whole: Storage, index: u32) -> Option<Storage> {
        let count = Some(self.count(shader, whole)).filter(|&count| index < count)?;
        let is_in_slots = matches!(whole.area, Area::Registers | Area::Constant(_));
        let (layout, offset) = match (&shader.ty(whole.layout.ty).ok()?.kind, whole.area) {
            (Kind::Struct(members), _) => {
                let member = members[index as usize];
                (member.layout, if is_in_slots { member.slot.into() } else { member.offset })
            }
            (&Kind::Sequence { element, .. }, Area::Resources(all)) => {
                return self.resources(element, whole.address + u64::from(index * (all / count)), all / count);
            }
            _ => {
                let (element, _, stride) = shader.elements(whole.layout)?;
                let stride = if is_in_slots { shader.ty(element.ty).ok()?.slots.into() } else { stride };
                (element, stride.checked_mul(index.into())?)
            }
        };
        Some(Storage { layout, address: whole.address.checked_add(offset)?, ..whole })
    }

    /// `None` if it has never been written, or lies outside its memory.
    pub fn scalar(&self, shader: &Shader<'_>, storage: Storage, lane: usize) -> Option<u64> {
        let (machine, scalar) = (self.machine, shader.ty(storage.layout.ty).ok()?.scalar);
        let (address, size) = (usize::try_from(storage.address).ok()?, scalar.bytes() as usize);
        match storage.area {
            Area::Registers => {
                let slot = u32::try_from(address).ok().filter(|&slot| slot < machine.program.slots)?;
                let bits = machine.get(Register { slot, count: 1, scalar }, 0, lane);
                origin_if_uninitialized(bits).is_none().then_some(bits)
            }
            Area::Constant(id) => shader.constant(id).ok()?.get(address).copied(),
            Area::Shared => {
                machine.shared.contains(storage.address, size).then(|| machine.shared.read(address, size))?
            }
            Area::Buffer(buffer) => machine.memory.read(buffer, address, size),
            Area::Resources(_) => None,
        }
    }

    /// `None` unless it is in a buffer or in shared memory.
    pub fn extent(&self, shader: &Shader<'_>, storage: Storage) -> Option<Extent> {
        let buffer = match storage.area {
            Area::Buffer(buffer) => Some(buffer),
            Area::Shared => None,
            _ => return None,
        };
        let (ty, start) = (shader.ty(storage.layout.ty).ok()?, storage.address);
        let last = match &ty.kind {
            Kind::Struct(members) => members.last().map_or(storage.layout, |member| member.layout),
            _ => storage.layout,
        };
        let range =
            |offset: u64, size: u64| start.saturating_add(offset)..start.saturating_add(offset).saturating_add(size);
        let ranges = match shader.elements(last) {
            Some((_, None, _)) => vec![range(0, u64::MAX)],
            _ if ty.slots > MOST_RANGES => vec![range(0, shader.size(storage.layout).ok()?)],
            _ => {
                let leaves = shader.leaves(storage.layout).ok()?.into_iter();
                leaves.map(|(offset, scalar)| range(offset, scalar.bytes().into())).collect()
            }
        };
        Some(Extent { buffer, ranges })
    }

    /// The buffer behind an image, with its index.
    pub fn image(&self, handle: Storage, lane: usize) -> Option<(usize, &'a Buffer)> {
        let program = self.machine.program;
        let region = match handle.area {
            Area::Resources(_) => handle.address as usize,
            _ => split(self.scalar(program.shader, handle, lane)?).0,
        };
        let index = program.regions.get(region)?.buffer?;
        Some((index, &self.machine.memory.buffers[index])).filter(|(_, buffer)| buffer.image.is_some())
    }

    /// Of the texel that starts at `offset` in an image: its channels as scalars of the type `scalar`, and its bytes.
    pub fn texel(&self, buffer: usize, offset: usize, scalar: Scalar) -> Option<([u64; 4], Extent)> {
        let memory = &self.machine.memory;
        let format = memory.buffers[buffer].image.as_ref()?.format;
        let texel = format.decode(|at, size| memory.read(buffer, offset + at, size).unwrap_or(0));
        let bytes = offset as u64..(offset + format.bytes()) as u64;
        Some((texel.to_bits(scalar), Extent { buffer: Some(buffer), ranges: vec![bytes] }))
    }
}
