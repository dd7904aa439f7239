//! Reading and writing memory. Values always have their type's plain form, so laid-out memory is converted on the way.

use chiaro_hir::{ArrayLength, Contents, Flags, Packing, Scalar, Type, TypeId};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{MemoryAccess, Op, Scope, StorageClass, Version};

use crate::Code;
use crate::access::{Place, Pointer};
use crate::lowerer::{Ids, Lowerer, Operands, ids};

/// Longer arrays are handled by a loop.
const UNROLLED_ELEMENTS: u32 = 16;

/// From the widest to the narrowest.
const COHERENCE: [(Flags, Scope); 5] = [
    (Flags::DEVICE_COHERENT, Scope::Device),
    (Flags::COHERENT.union(Flags::VOLATILE).union(Flags::QUEUE_FAMILY_COHERENT), Scope::QueueFamily),
    (Flags::WORKGROUP_COHERENT, Scope::Workgroup),
    (Flags::SUBGROUP_COHERENT, Scope::Subgroup),
    (Flags::SHADER_CALL_COHERENT, Scope::ShaderCallKHR),
];

/// How to visit the parts of an array or struct.
pub(crate) enum Parts {
    Each(u32),
    /// With a loop up to this length.
    Counted(Id),
}

/// How a value passes between its plain form and its form in memory.
enum Transfer {
    Same,
    /// Booleans are stored as this type.
    AsIntegers(TypeId),
    Logical,
    ByParts(Parts),
}

impl Lowerer<'_> {
    pub fn parts(&mut self, ty: TypeId) -> Parts {
        match self.hir.types.get(ty) {
            Type::Struct(id) => Parts::Each(self.hir.types.structs[id].members.len() as u32),
            Type::Numeric(numeric) if numeric.shape.is_matrix() => Parts::Each(numeric.shape.columns().into()),
            Type::Numeric(numeric) => Parts::Each(numeric.shape.rows().into()),
            Type::Array { length: ArrayLength::Fixed(length), .. } if length <= UNROLLED_ELEMENTS => {
                Parts::Each(length)
            }
            Type::Array { length, .. } if let Some(length) = self.array_length(length) => Parts::Counted(length),
            _ => {
                self.fail(Code::NoSpirvForm, "a value of this type cannot be used as a whole");
                Parts::Each(0)
            }
        }
    }

    fn transfer(&mut self, pointer: &Pointer) -> Transfer {
        let ty = pointer.memory.ty;
        if pointer.memory.rules.is_none() || self.failure.is_some() || self.ty(ty) == pointer.memory.pointee {
            return Transfer::Same;
        }
        let is_irregular =
            self.hir.types.contents(ty).intersects(Contents::scalar(Scalar::Bool) | Contents::UNSIZED_ARRAY);
        let is_irregular =
            is_irregular || pointer.memory.rules.is_some_and(|rules| rules.packing == Packing::Registers);
        let is_array = self.ir[pointer.memory.pointee].op == Op::TypeArray;
        match ty.as_numeric() {
            Some(_) if is_array => Transfer::ByParts(self.parts(ty)),
            Some(numeric) => Transfer::AsIntegers(TypeId::numeric(Scalar::U32, numeric.shape)),
            None if self.is_since(Version::V1_4) && !is_irregular => Transfer::Logical,
            None => Transfer::ByParts(self.parts(ty)),
        }
    }

    pub fn value_at(&mut self, place: Place) -> Id {
        match place {
            Place::Value(value, _) => value,
            Place::Memory(mut pointer) => self.read(&mut pointer),
        }
    }

    pub fn read(&mut self, pointer: &mut Pointer) -> Id {
        let ty = pointer.memory.ty;
        let mut value = match self.transfer(pointer) {
            Transfer::Same => self.load(pointer),
            Transfer::AsIntegers(stored) => {
                let integers = self.load(pointer);
                self.convert(integers, stored, ty)
            }
            Transfer::Logical => {
                let (laid_out, plain) = (self.load(pointer), self.ty(ty));
                self.compute(Op::CopyLogical, plain, &[laid_out])
            }
            Transfer::ByParts(parts) => self.read_parts(&Pointer { swizzle: None, ..pointer.clone() }, parts),
        };
        if let Some(swizzle) = pointer.swizzle {
            value = self.shuffle(value, ty, swizzle);
        }
        if pointer.memory.flags.contains(Flags::NON_UNIFORM) {
            self.mark_non_uniform(value);
        }
        value
    }

    fn read_parts(&mut self, whole: &Pointer, parts: Parts) -> Id {
        let plain = self.plain_memory(whole.memory.ty, StorageClass::Function);
        match parts {
            Parts::Each(count) => {
                let read_part = |number| {
                    let mut part = whole.clone();
                    self.enter_part(&mut part, number);
                    self.read(&mut part)
                };
                let values: Ids = (0..count).map(read_part).collect();
                self.compute(Op::CompositeConstruct, plain.pointee, &values)
            }
            Parts::Counted(length) => {
                let mut copy = Pointer::new(self.local_variable(plain.pointee, Flags::empty()), plain);
                self.copy_elements(&copy, whole, length);
                self.load(&mut copy)
            }
        }
    }

    fn copy_elements(&mut self, target: &Pointer, source: &Pointer, length: Id) {
        self.count_up_to(length, &mut |this, index| {
            let (mut target, mut source) = (target.clone(), source.clone());
            this.enter_element(&mut source, index);
            this.enter_element(&mut target, index);
            let value = this.read(&mut source);
            this.write(&mut target, value);
        });
    }

    pub fn write(&mut self, pointer: &mut Pointer, value: Id) {
        let ty = pointer.memory.ty;
        if pointer.memory.flags.contains(Flags::PRECISE) {
            self.precise.push(value);
        }
        // Other invocations may own the other components, so only the named ones are touched.
        if let Some(swizzle) = pointer.swizzle {
            let mut numbers = swizzle.components().iter().map(|&component| component.into());
            return self.write_parts(pointer, value, self.swizzled_type(ty, swizzle), &mut numbers);
        }
        let stored = match self.transfer(pointer) {
            Transfer::Same => value,
            Transfer::AsIntegers(stored) => self.convert(value, ty, stored),
            Transfer::Logical => self.compute(Op::CopyLogical, pointer.memory.pointee, &[value]),
            Transfer::ByParts(Parts::Each(count)) => return self.write_parts(pointer, value, ty, &mut (0..count)),
            Transfer::ByParts(Parts::Counted(length)) => {
                let source = self.in_memory(Place::Value(value, ty));
                return self.copy_elements(pointer, &source, length);
            }
        };
        let mut operands = ids(&[self.address(pointer), stored]);
        operands.extend(self.access_operands(pointer, true));
        self.emit(Op::Store, None, &operands);
    }

    /// Writes the parts of `value`, in turn, to the parts of `whole` that `numbers` name.
    fn write_parts(&mut self, whole: &Pointer, value: Id, ty: TypeId, numbers: &mut dyn Iterator<Item = u32>) {
        for (index, number) in (0..).zip(numbers) {
            let (mut target, part) = (Pointer { swizzle: None, ..whole.clone() }, self.extract(value, ty, index));
            self.enter_part(&mut target, number);
            self.write(&mut target, part);
        }
    }

    fn load(&mut self, pointer: &mut Pointer) -> Id {
        let mut operands = ids(&[self.address(pointer)]);
        operands.extend(self.access_operands(pointer, false));
        self.emit(Op::Load, Some(pointer.memory.pointee), &operands)
    }

    /// The invocations with which memory that has `flags` is coherent, in Vulkan's memory model.
    pub fn coherence(&mut self, flags: Flags) -> Option<Id> {
        COHERENCE.iter().find(|(wanted, _)| flags.intersects(*wanted)).map(|(_, scope)| self.ir.uint(scope.0))
    }

    /// The memory operands of an access through `pointer`. There are none if the mask is empty.
    pub fn access_operands(&mut self, pointer: &Pointer, writes: bool) -> Operands {
        use StorageClass as Class;
        let (flags, class, mut operands) = (pointer.memory.flags, pointer.memory.class, Operands::new());
        // The qualifiers of an image are about its texels, not its handle.
        if pointer.alignment.is_none() && !flags.intersects(Flags::MEMORY)
            || matches!(class, Class::UniformConstant | Class::TileAttachmentQCOM)
        {
            return operands;
        }
        let mut mask = MemoryAccess::None;
        if let Some(alignment) = pointer.alignment {
            // VUID-StandaloneSpirv-PhysicalStorageBuffer64-06314: never less than the largest scalar.
            let contents = self.hir.types.contents(pointer.memory.ty);
            let least = if contents.contains(Contents::REFERENCE) {
                8
            } else {
                contents.scalars().map(Scalar::bytes).max().unwrap_or(1)
            };
            mask |= MemoryAccess::Aligned;
            operands.push(Operand::Literal(alignment.max(least)));
        }
        if flags.contains(Flags::NON_TEMPORAL) {
            mask |= MemoryAccess::Nontemporal;
        }
        if flags.contains(Flags::VOLATILE) && (self.has_vulkan_memory_model() || class != Class::Input) {
            mask |= MemoryAccess::Volatile;
        }
        let is_shared =
            matches!(class, Class::Uniform | Class::Workgroup | Class::StorageBuffer | Class::PhysicalStorageBuffer);
        if is_shared && self.has_vulkan_memory_model() {
            if let Some(scope) = self.coherence(flags) {
                mask |= if writes { MemoryAccess::MakePointerAvailable } else { MemoryAccess::MakePointerVisible };
                operands.push(scope.into());
            }
            if flags.intersects(Flags::ANY_COHERENT | Flags::VOLATILE | Flags::NON_PRIVATE) {
                mask |= MemoryAccess::NonPrivatePointer;
            }
        }
        if mask != MemoryAccess::None {
            operands.insert(0, Operand::literal(mask));
        }
        operands
    }
}
