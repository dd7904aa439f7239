//! Pointers to parts.

use chiaro_ir::Id;
use chiaro_spirv::{Decoration, Op, StorageClass};

use super::Decoder;
use super::variable::Space;
use crate::FaultKind;
use crate::machine::Machine;
use crate::memory::{NOWHERE, OFFSET_BITS, split};
use crate::registers::Register;
use crate::report::Result;
use crate::types::{Kind, Layout};

#[derive(Clone, Copy)]
enum Bound {
    Count(u32),
    /// A runtime array ends with its buffer.
    Buffer,
    /// An address may lead anywhere, and only the access is checked.
    Free,
}

/// An index that is not known before the run, or is out of bounds.
struct Index {
    /// To be added before the index.
    offset: u64,
    value: Register,
    stride: u64,
    bound: Bound,
    /// What is being indexed, for messages.
    name: String,
}

impl Machine<'_> {
    /// How many elements start between `pointer` and the end of its buffer.
    fn elements_from(&self, pointer: u64, stride: u64, round_up: bool) -> u64 {
        let (region, offset) = split(pointer);
        let buffer = self.program.regions.get(region).and_then(|region| region.buffer);
        let bytes = buffer.map_or(0, |buffer| self.memory.buffers[buffer].bytes.len()).saturating_sub(offset) as u64;
        if round_up { bytes.div_ceil(stride.max(1)) } else { bytes / stride.max(1) }
    }

    #[inline]
    fn index(&mut self, pointer: u64, index: &Index, lane: usize) -> Option<u64> {
        let (start, value) = (pointer.wrapping_add(index.offset), self.signed(index.value, 0, lane));
        let count = match index.bound {
            Bound::Count(count) => Some(count.into()),
            Bound::Buffer => Some(self.elements_from(start, index.stride, true)),
            Bound::Free => None,
        };
        if let Some(count) = count.filter(|&count| value as u64 >= count) {
            let shown = index.value.scalar.widen(self.get(index.value, 0, lane), index.value.scalar.is_signed());
            let (name, plural) = (&index.name, if count == 1 { "" } else { "s" });
            let message = |_: &Self| format!("index {shown} is out of bounds: {name} has {count} element{plural}");
            self.fault(FaultKind::OutOfBounds, lane, message);
            return None;
        }
        Some(start.wrapping_add(index.stride.wrapping_mul(value as u64)))
    }
}

impl Decoder<'_> {
    pub(super) fn access_chain(&mut self, op: Op) -> Result {
        let (shader, base) = (self.shader, self.id(0)?);
        let (class, space, mut layout) = self.pointer_type(base)?;
        let (mut indices, mut offset, mut name) = (Vec::new(), 0u64, shader.describe(base, "the array"));
        let mut positions = 1..self.module.operands(self.current).len();
        if op == Op::PtrAccessChain && positions.next().is_some() {
            let stride = self.module[base].ty.and_then(|ty| shader.decoration(ty, None, Decoration::ArrayStride));
            let stride = stride.filter(|_| space != Space::Registers).ok_or_else(|| self.malformed())?.into();
            indices.push(Index { offset, value: self.operand(1)?, stride, bound: Bound::Free, name: name.clone() });
        }
        for position in positions {
            if let Kind::Struct(members) = &shader.ty(layout.ty)?.kind {
                let number = self.word(position)?;
                let member = members.get(number as usize).ok_or_else(|| self.malformed())?;
                name = shader.name(layout.ty, Some(number)).map_or(name, |name| format!("`{name}`"));
                offset =
                    offset.wrapping_add(if space == Space::Registers { member.slot.into() } else { member.offset });
                layout = member.layout;
                continue;
            }
            let (element, count, bytes) = shader.elements(layout).ok_or_else(|| self.malformed())?;
            let (stride, bound) = match (self.resources_in(space, element.ty), count) {
                (Some(inner), _) => {
                    let count = count.or(self.program.resource_counts.get(&base).map(|all| all / inner.max(1)));
                    (u64::from(inner) << OFFSET_BITS, count.map_or(Bound::Free, Bound::Count))
                }
                (None, _) if space == Space::Registers => {
                    (shader.ty(element.ty)?.slots.into(), Bound::Count(count.unwrap_or(0)))
                }
                (None, Some(count)) => (bytes, Bound::Count(count)),
                (None, None) if class == StorageClass::PhysicalStorageBuffer => (bytes, Bound::Free),
                (None, None) => (bytes, Bound::Buffer),
            };
            match (shader.constant(self.id(position)?), bound) {
                (Ok(&[index]), Bound::Count(count)) if index < count.into() => {
                    offset = offset.wrapping_add(stride.wrapping_mul(index));
                }
                _ => {
                    let (offset, value) = (std::mem::take(&mut offset), self.operand(position)?);
                    indices.push(Index { offset, value, stride, bound, name: name.clone() });
                }
            }
            layout = element;
        }
        self.ensure(self.pointer_type(self.current).map(|(_, space, own)| (space, own.ty))? == (space, layout.ty))?;
        self.layouts.insert(self.current, layout);
        if let (Some(address), []) = (self.address(base)?, &indices[..]) {
            self.program.addresses.insert(self.current, address.wrapping_add(offset));
            return Ok(());
        }
        let (base, result) = (self.operand(0)?, self.result()?);
        self.emit_each(move |machine, lane| {
            let start = Some(machine.get(base, 0, lane)).filter(|&start| start != NOWHERE);
            let part =
                start.and_then(|start| indices.iter().try_fold(start, |at, index| machine.index(at, index, lane)));
            machine.set(result, 0, lane, part.map_or(NOWHERE, |part| part.wrapping_add(offset)));
        })
    }

    /// How many resources `ty` holds, if it is one or an array of them.
    fn resources_in(&self, space: Space, mut ty: Id) -> Option<u32> {
        let mut resources = 1u32;
        while let Some((element, count, _)) = self.shader.elements(Layout::of(ty)) {
            (ty, resources) = (element.ty, resources.saturating_mul(count?));
        }
        let is = |decoration| self.shader.decoration(ty, None, decoration).is_some();
        let is_block = space == Space::Buffer && (is(Decoration::Block) || is(Decoration::BufferBlock));
        (space == Space::Handle || is_block).then_some(resources)
    }

    pub(super) fn array_length(&mut self) -> Result {
        let (_, _, block) = self.pointer_type(self.id(0)?)?;
        let Kind::Struct(members) = &self.shader.ty(block.ty)?.kind else { return Err(self.malformed()) };
        let member = *members.get(self.literal(1)? as usize).ok_or_else(|| self.malformed())?;
        let (_, _, stride) = self.shader.elements(member.layout).ok_or_else(|| self.malformed())?;
        let (pointer, result) = (self.operand(0)?, self.result()?);
        self.emit_each(move |machine, lane| {
            let start = machine.get(pointer, 0, lane).saturating_add(member.offset);
            machine.set(result, 0, lane, machine.elements_from(start, stride, false));
        })
    }
}
