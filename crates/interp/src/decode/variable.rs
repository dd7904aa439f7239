//! Where variables live.

use chiaro_ir::Id;
use chiaro_spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashMap;

use super::Decoder;
use super::access::SHARED_ORIGIN;
use crate::memory::OFFSET_BITS;
use crate::program::Region;
use crate::registers::{Register, uninitialized};
use crate::report::Result;
use crate::types::{Kind, Layout};
use crate::{Error, Inputs, ResourceKind};

const MOST_SHARED_BYTES: u64 = 1 << 20;
const MOST_RESOURCES: usize = 1 << 22;

/// What a pointer's bits mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// A slot.
    Registers,
    /// An offset in bytes.
    Shared,
    /// A region and an offset in bytes.
    Buffer,
    /// The region of an image or a sampler.
    Handle,
}

impl Space {
    pub fn of(class: StorageClass) -> Option<Self> {
        use StorageClass as Class;
        Some(match class {
            Class::Function | Class::Private | Class::Input | Class::Output => Self::Registers,
            Class::Workgroup => Self::Shared,
            Class::Uniform
            | Class::StorageBuffer
            | Class::PushConstant
            | Class::PhysicalStorageBuffer
            | Class::Image => Self::Buffer,
            Class::UniformConstant => Self::Handle,
            _ => return None,
        })
    }
}

impl Decoder<'_> {
    /// Gives each buffer, and each element of each resource, a region.
    pub(super) fn bind(&mut self, inputs: &Inputs) -> Result {
        let exists = |buffer: Option<usize>| buffer.filter(|&buffer| buffer < inputs.buffers.len());
        let plain = |buffer| Region { buffer, ..Region::default() };
        let regions = &mut self.program.regions;
        regions.extend([None].into_iter().chain((0..inputs.buffers.len()).map(Some)).map(plain));
        let mut by_place: FxHashMap<_, Vec<_>> = FxHashMap::default();
        inputs.bindings.iter().for_each(|bound| by_place.entry((bound.set, bound.binding)).or_default().push(bound));
        for resource in &self.shader.resources {
            let bound = by_place.get(&(resource.set, resource.binding)).map_or(&[][..], Vec::as_slice);
            let count = resource.count.or(bound.iter().map(|bound| bound.element.saturating_add(1)).max()).unwrap_or(0);
            let first = regions.len();
            if first + count as usize > MOST_RESOURCES {
                return Err(Error::new(format_args!("the resources are past the limit of {MOST_RESOURCES}")));
            }
            let is_push = matches!(resource.kind, ResourceKind::Push);
            regions.resize(first + count as usize, plain(exists(inputs.push.filter(|_| is_push))));
            for bound in bound.iter().filter(|bound| !is_push && bound.element < count) {
                regions[first + bound.element as usize] =
                    Region { buffer: exists(bound.buffer), sampler: bound.sampler };
            }
            self.program.addresses.insert(resource.variable, (first as u64) << OFFSET_BITS);
            self.program.resource_counts.insert(resource.variable, count);
            let is_coherent = |member| {
                let has = |target, decoration| self.shader.decoration(target, member, decoration).is_some();
                let target = if member.is_some() { resource.ty } else { resource.variable };
                has(target, Decoration::Coherent) || has(target, Decoration::Volatile)
            };
            let mut members = (0..self.module[resource.ty].operands.len() as u32).map(Some).chain([None]);
            self.program.is_serial |= members.any(is_coherent);
        }
        Ok(())
    }

    /// The class of a pointer, the space that it points into, and what lies there.
    pub(super) fn pointer_type(&self, pointer: Id) -> Result<(StorageClass, Space, Layout)> {
        let Kind::Pointer { class, pointee } = self.type_of(pointer)?.kind else { return Err(self.malformed()) };
        let space = Space::of(class).ok_or_else(|| self.unsupported(format_args!("the storage class {class:?}")))?;
        Ok((class, space, self.layouts.get(&pointer).copied().unwrap_or(Layout::of(pointee))))
    }

    /// The bits of a pointer that is known before the run. A variable gets its place when it is first mentioned.
    pub(super) fn address(&mut self, pointer: Id) -> Result<Option<u64>> {
        let known = self.program.addresses.get(&pointer).copied();
        if known.is_some() || self.module[pointer].op != Op::Variable {
            return Ok(known);
        }
        let address = match self.pointer_type(pointer)? {
            (class, Space::Registers, layout) => {
                let ty = self.shader.ty(layout.ty)?;
                self.globals.extend((class != StorageClass::Function).then_some(pointer));
                self.allocate(ty.slots, ty.scalar)?.slot.into()
            }
            (_, Space::Shared, layout) => self.share(pointer, layout)?,
            _ => return Err(self.malformed()),
        };
        self.program.addresses.insert(pointer, address);
        Ok(Some(address))
    }

    /// Blocks all start at 0, and so alias one another.
    fn share(&mut self, variable: Id, layout: Layout) -> Result<u64> {
        let is_block = self.shader.decoration(layout.ty, None, Decoration::Block).is_some();
        let start = if is_block { 0 } else { self.program.shared.bytes.next_multiple_of(8) };
        let end = self.shader.size(layout)?.saturating_add(start as u64);
        if end.max(self.shader.ty(layout.ty)?.slots.into()) > MOST_SHARED_BYTES {
            return Err(Error::new("the shared memory is past the limit of 1 MiB"));
        }
        // The largest power of two that divides every size and offset.
        let bits = self.leaves(layout)?.iter().fold(8, |bits, (offset, scalar)| bits | *offset as u32 | scalar.bytes());
        let (shared, range) = (&mut self.program.shared, start..end as usize);
        shared.granule = Some(shared.granule.unwrap_or(8).min(1 << bits.trailing_zeros()));
        shared.bytes = shared.bytes.max(range.end);
        shared.zeroed.extend(self.module.id_at(variable, 1).map(|_| range.clone()));
        shared.variables.push((variable, range));
        Ok(start as u64)
    }

    /// The number by which uninitialised values name `variable`.
    pub(super) fn origin(&mut self, variable: Id) -> u16 {
        let origins = &mut self.program.origins;
        let number = u16::try_from(origins.len()).ok().filter(|&number| number != SHARED_ORIGIN);
        number.inspect(|_| origins.push(variable)).unwrap_or(0)
    }

    /// Gives a variable in registers its first value.
    pub(super) fn initialize(&mut self, variable: Id) -> Result {
        let (class, _, layout) = self.pointer_type(variable)?;
        let ty = self.shader.ty(layout.ty)?;
        let slot = self.address(variable)?.ok_or_else(|| self.malformed())? as u32;
        let register = Register { slot, count: ty.slots, scalar: ty.scalar };
        if matches!(class, StorageClass::Input | StorageClass::Output) {
            self.connect(variable, class, layout.ty, register)?;
        }
        let bits = match (class, self.module.id_at(variable, 1)) {
            (_, Some(initializer)) => return self.register(initializer).and_then(|value| self.copy(register, value)),
            (StorageClass::Input, None) => return Ok(()),
            (StorageClass::Output, None) => 0,
            _ => uninitialized(self.origin(variable)),
        };
        self.emit(move |machine| machine.subgroup.registers.splat(register, bits))
    }
}
