//! Capabilities of 8- and 16-bit types. A device may be able to store them without being able to compute with them
//! (`SPV_KHR_8bit_storage`, `SPV_KHR_16bit_storage`).

use chiaro_base::IdMap;
use chiaro_spirv::{Capability, Op, StorageClass};

use super::Analysis;
use crate::Id;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Narrow: u8 {
        const INT8 = 1 << 0;
        const INT16 = 1 << 1;
        const FLOAT16 = 1 << 2;
        const ANY16 = Self::INT16.bits() | Self::FLOAT16.bits();
    }
}

const ARITHMETIC: [(Narrow, Capability); 3] =
    [(Narrow::INT8, Capability::Int8), (Narrow::INT16, Capability::Int16), (Narrow::FLOAT16, Capability::Float16)];

#[derive(Default)]
pub(super) struct Uses {
    /// What each type holds, short of a pointer.
    contents: IdMap<Id, Narrow>,
    declared: Narrow,
    /// In memory for which a storage capability exists.
    stored: Narrow,
    computed: Narrow,
}

impl Uses {
    fn held_by(&self, types: impl Iterator<Item = Id>) -> Narrow {
        types.fold(Narrow::empty(), |all, ty| all | self.contents[ty])
    }
}

impl Analysis<'_> {
    pub(super) fn narrow_types(&mut self, id: Id) {
        let (module, uses) = (self.module, &mut self.narrow);
        let instruction = &module[id];
        let own = match (instruction.op, module.operands(id).len()) {
            (Op::TypeInt, _) if module.literal_at(id, 0) == Some(8) => Narrow::INT8,
            (Op::TypeInt, _) if module.literal_at(id, 0) == Some(16) => Narrow::INT16,
            (Op::TypeFloat, 1) if module.literal_at(id, 0) == Some(16) => Narrow::FLOAT16,
            _ if uses.declared.is_empty() => return,
            _ => return self.narrow_use(id),
        };
        uses.contents[id] = own;
        uses.declared |= own;
    }

    fn narrow_use(&mut self, id: Id) {
        let (module, uses) = (self.module, &mut self.narrow);
        let types = || module[id].ty.into_iter().chain(module.uses(id).filter_map(|operand| module[operand].ty));

        match module[id].op {
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct => {
                uses.contents[id] = uses.held_by(module.uses(id));
            }
            Op::TypePointer => {
                if let Some((class @ StorageClass::PhysicalStorageBuffer, pointee)) = module.as_pointer(id) {
                    self.narrow_memory(class, pointee);
                }
            }
            Op::Variable => {
                if let Some((class, pointee)) = module[id].ty.and_then(|ty| module.as_pointer(ty)) {
                    self.narrow_memory(class, pointee);
                }
            }
            _ if module[id].ty.is_some() && uses.computed.contains(uses.declared) => {}
            // Storage alone allows moving and widening numbers, but not whole arrays and structs.
            Op::Load | Op::Store | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert => {
                uses.computed |=
                    uses.held_by(types().filter(|&ty| matches!(module[ty].op, Op::TypeArray | Op::TypeStruct)));
            }
            // Any other type that is made of narrow numbers.
            _ if module[id].has_result && module[id].ty.is_none() => uses.computed |= uses.held_by(module.uses(id)),

            _ => uses.computed |= uses.held_by(types()),
        }
    }

    fn narrow_memory(&mut self, class: StorageClass, pointee: Id) {
        use Capability as Can;
        let held = self.narrow.contents[pointee];
        if held.is_empty() {
            return;
        }
        let (for_8_bits, for_16_bits) = match self.effective_class(class, pointee) {
            // The older spelling of buffers has no 8-bit capability of its own.
            StorageClass::StorageBuffer if class == StorageClass::Uniform => {
                (Some(Can::UniformAndStorageBuffer8BitAccess), Some(Can::StorageBuffer16BitAccess))
            }
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::ShaderRecordBufferKHR => {
                (Some(Can::StorageBuffer8BitAccess), Some(Can::StorageBuffer16BitAccess))
            }
            StorageClass::Uniform => {
                (Some(Can::UniformAndStorageBuffer8BitAccess), Some(Can::UniformAndStorageBuffer16BitAccess))
            }
            StorageClass::PushConstant => (Some(Can::StoragePushConstant8), Some(Can::StoragePushConstant16)),
            StorageClass::Input | StorageClass::Output => (None, Some(Can::StorageInputOutput16)),
            _ if self.is_shared_block(class, pointee) => (
                Some(Can::WorkgroupMemoryExplicitLayout8BitAccessKHR),
                Some(Can::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            ),
            _ => (None, None),
        };
        for (part, capability) in [(held & Narrow::INT8, for_8_bits), (held & Narrow::ANY16, for_16_bits)] {
            match capability {
                _ if part.is_empty() => {}
                Some(capability) => {
                    self.need(capability);
                    self.narrow.stored |= part;
                }
                None => self.narrow.computed |= part,
            }
        }
    }

    pub(super) fn finish_narrow_types(&mut self) {
        let needed = self.narrow.computed | self.narrow.declared.difference(self.narrow.stored);
        for (narrow, capability) in ARITHMETIC {
            if needed.contains(narrow) {
                self.need(capability);
            }
        }
    }
}
