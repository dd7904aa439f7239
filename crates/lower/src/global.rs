//! Global variables. Each is declared when it is first asked for.

use chiaro_hir::layout::Rules;
use chiaro_hir::{
    ConstantKind, Contents, Features, Flags, Slot, Storage, StructId, StructKind, TypeId, Variable, VariableId,
};
use chiaro_ir::debug::LocationId;
use chiaro_ir::{Id, Limit, Operand};
use chiaro_spirv::{BuiltIn, Capability, Decoration, ExecutionModel, Op, SourceLanguage, StorageClass, Version};

use crate::access::{Memory, Place, Pointer};
use crate::lowerer::{Lowerer, Operands};

const BINDING_SLOTS: [(Slot, Decoration); 5] = [
    (Slot::Index, Decoration::Index),
    (Slot::Set, Decoration::DescriptorSet),
    (Slot::Binding, Decoration::Binding),
    (Slot::Offset, Decoration::Offset),
    (Slot::InputAttachmentIndex, Decoration::InputAttachmentIndex),
];

impl Lowerer<'_> {
    /// Declares what the host program can see, whether or not the code uses it.
    pub fn declare_all_globals(&mut self) {
        for &id in &self.hir.globals {
            let variable = &self.hir[id];
            self.span = variable.span;
            match (variable.storage, variable.value) {
                // A built-in that only dead code mentions would cost its capability.
                (Storage::Global(_), _) if variable.span.is_none() => {}
                (Storage::Global(_), _) => drop(self.global(id)),
                (_, Some(value)) if self.hir.constants[value].specialized => drop(self.constant(value)),
                _ => {}
            }
        }
    }

    pub fn global(&mut self, id: VariableId) -> Pointer {
        if let Some(Place::Memory(pointer)) = &self.variables[id] {
            return pointer.clone();
        }
        let variable = &self.hir[id];
        // A variable that a decoration names must come before the decoration's target.
        for &operand in self.hir.annotations[variable.qualifiers.annotations].iter().flat_map(|one| &one.operands) {
            if let chiaro_hir::Operand::Variable(named) = operand {
                self.global(named);
            }
        }
        let use_span = std::mem::replace(&mut self.span, variable.span);
        let declared_class = if let Storage::Global(class) = variable.storage { class } else { StorageClass::Private };
        if variable.qualifiers.flags.contains(Flags::IN_HEAP) {
            let pointer = self.heap_view(variable, declared_class);
            (self.variables[id], self.span) = (Some(Place::Memory(pointer.clone())), use_span);
            return pointer;
        }
        let block = self.block_of(variable.ty);
        let Memory { class, pointee, rules, .. } = self.global_memory(variable.ty, declared_class);
        let initializer = variable.value.filter(|_| !self.is_initialized_by_code(variable)).map(|value| {
            match self.hir.constants[value].kind {
                ConstantKind::Null => self.ir.intern(Op::ConstantNull, Some(pointee), &[]),
                _ => self.constant(value),
            }
        });
        let made = self.global_variable(class, pointee, initializer);
        self.mark_aliasing(made, pointee, variable.qualifiers.flags);
        self.decorate_global(made, variable, declared_class, block);
        self.describe_global(variable, rules, made);
        let flags = variable.qualifiers.flags | self.implicit_flags(variable, class);
        let pointer = Pointer::new(made, Memory { ty: variable.ty, pointee, class, rules, flags });
        self.variables[id] = Some(Place::Memory(pointer.clone()));
        self.span = use_span;
        pointer
    }

    /// The form and class that a global of type `ty` has in the target.
    pub fn global_memory(&mut self, ty: TypeId, declared_class: StorageClass) -> Memory {
        let block = self.block_of(ty);
        let is_old_buffer = declared_class == StorageClass::StorageBuffer && !self.has_buffer_class(ty);
        // Only in GLSL is a shader record declared as a storage buffer.
        let is_old_record = declared_class == StorageClass::ShaderRecordBufferKHR
            && self.hir.source.language != SourceLanguage::HLSL
            && !self.has_buffer_class(ty);
        let class = if is_old_buffer { StorageClass::Uniform } else { declared_class };
        let rules = block.and_then(|block| Rules::of_block(self.hir, block));
        let pointee = self.descriptor_type(ty, rules);
        if block.is_some() {
            let decoration = if is_old_buffer || is_old_record { Decoration::BufferBlock } else { Decoration::Block };
            self.mark_block(self.ir.innermost_type(pointee), decoration);
        }
        Memory { ty, pointee, class, rules, flags: Flags::empty() }
    }

    /// Unoptimised code stores the first value of a simple global, so that a debugger can stop at its declaration.
    fn is_initialized_by_code(&self, variable: &Variable) -> bool {
        !self.options.remove_unused
            && variable.storage == Storage::Global(StorageClass::Private)
            && variable.ty.as_numeric().is_some()
    }

    /// The start of the entry point.
    pub fn initialize_globals(&mut self) {
        for &id in &self.hir.globals {
            let variable = &self.hir[id];
            if let Some(value) = variable.value.filter(|_| self.is_initialized_by_code(variable)) {
                self.span = variable.span;
                let (mut pointer, value) = (self.global(id), self.constant(value));
                self.write(&mut pointer, value);
            }
        }
        self.statements(&self.hir.initializers);
    }

    fn global_variable(&mut self, class: StorageClass, pointee: Id, initializer: Option<Id>) -> Id {
        let ty = self.ir.pointer_type(class, pointee);
        let operands: Operands = [Operand::literal(class)].into_iter().chain(initializer.map(Operand::Id)).collect();
        let variable = self.ir.add_global(Op::Variable, Some(ty), &operands, LocationId::NONE);
        self.global_variables.push(variable);
        self.check_limit(self.global_variables.len(), Limit::GLOBALS);
        variable
    }

    /// The variable through which all code indexes `constant`.
    pub fn table(&mut self, constant: Id) -> Id {
        self.tables.get(&constant).copied().unwrap_or_else(|| {
            let pointee = self.type_of(constant);
            let variable = self.global_variable(StorageClass::Private, pointee, Some(constant));
            self.mark_aliasing(variable, pointee, Flags::empty());
            if self.is_since(Version::V1_4) {
                self.mark(variable, None, Decoration::NonWritable, &[]);
            }
            self.tables.insert(constant, variable);
            variable
        })
    }

    /// The block that `ty` is, or is an array of.
    pub fn block_of(&self, ty: TypeId) -> Option<StructId> {
        let types = &self.hir.types;
        types.as_struct(types.innermost(ty)).filter(|&id| types.structs[id].kind == StructKind::Block)
    }

    /// An array of blocks is an array of bindings, and has no stride.
    fn descriptor_type(&mut self, ty: TypeId, rules: Option<Rules>) -> Id {
        let Some((element, length)) = self.hir.types.as_array(ty).filter(|_| rules.is_some()) else {
            return self.ty_under(ty, rules);
        };
        let (element, length) = (self.descriptor_type(element, rules), self.array_length(length));
        self.ir.array_type(element, length, None)
    }

    /// Whether a buffer of type `ty` has a storage class of its own. 8-bit storage is only defined for that class.
    fn has_buffer_class(&self, ty: TypeId) -> bool {
        let bytes = Contents::scalar(chiaro_hir::Scalar::I8) | Contents::scalar(chiaro_hir::Scalar::U8);
        self.is_since(Version::V1_3)
            || self.hir.features.intersects(Features::STORAGE_BUFFER_CLASS | Features::VULKAN_MEMORY_MODEL)
            || self.hir.types.contents(ty).intersects(bytes)
    }

    fn decorate_global(&mut self, id: Id, variable: &Variable, class: StorageClass, block: Option<StructId>) {
        let mut qualifiers = variable.qualifiers;
        // Only NVIDIA's ray tracing finds these by number.
        let is_ray_data = (StorageClass::CallableDataKHR..=StorageClass::IncomingRayPayloadKHR).contains(&class)
            || matches!(class, StorageClass::HitObjectAttributeNV | StorageClass::HitObjectAttributeEXT);
        if is_ray_data && self.is_since(Version::V1_4) && !self.ir.capabilities.contains(&Capability::RayTracingNV) {
            qualifiers.clear(Slot::Location);
        }
        if block.is_some() {
            // The other qualifiers of a block are said of its members.
            qualifiers.flags &= Flags::PER_VERTEX;
            qualifiers.clear(Slot::XfbOffset);
            qualifiers.clear(Slot::Offset);
        }
        self.decorate_declaration(id, variable);
        self.mark_interface(id, None, &qualifiers);
        self.mark_slots(id, None, &qualifiers, &BINDING_SLOTS);
        match class {
            StorageClass::Output => self.decorate_output(id, variable),
            StorageClass::UniformConstant | StorageClass::TileAttachmentQCOM => {
                self.mark_memory(id, None, qualifiers.flags)
            }
            StorageClass::StorageBuffer => {
                // Reflection looks here for what holds of the whole buffer.
                let members = block.iter().flat_map(|&block| &self.hir.types.structs[block].members);
                let common = members.map(|member| member.qualifiers.flags).reduce(Flags::intersection);
                self.mark_memory(id, None, common.unwrap_or_default());
            }
            // All blocks in shared memory start at the same address.
            StorageClass::Workgroup if block.is_some() => self.mark(id, None, Decoration::Aliased, &[]),
            StorageClass::Input if self.is_volatile(variable) && !self.has_vulkan_memory_model() => {
                self.mark(id, None, Decoration::Volatile, &[]);
            }
            _ => {}
        }
    }

    fn decorate_output(&mut self, id: Id, variable: &Variable) {
        if self.captures_output() {
            let slots = [(Slot::XfbBuffer, Decoration::XfbBuffer), (Slot::XfbStride, Decoration::XfbStride)];
            self.mark_slots(id, None, &variable.qualifiers, &slots);
        }
        // With stream 0 alone, the decoration would only cost a capability.
        let stream = |variable: &Variable| variable.qualifiers.get(Slot::Stream).unwrap_or(0);
        if self.entry_point.model == ExecutionModel::Geometry
            && self.hir.globals.iter().any(|&other| stream(&self.hir[other]) > 0)
        {
            self.mark(id, None, Decoration::Stream, &[stream(variable)]);
        }
    }

    fn implicit_flags(&self, variable: &Variable, class: StorageClass) -> Flags {
        match class {
            StorageClass::Workgroup => Flags::WORKGROUP_COHERENT,
            StorageClass::Input if self.is_volatile(variable) => Flags::VOLATILE,
            _ => Flags::empty(),
        }
    }

    /// The built-ins that may change while an invocation runs (VUID-StandaloneSpirv-VulkanMemoryModel-04678).
    fn is_volatile(&self, variable: &Variable) -> bool {
        use ExecutionModel as Stage;
        let stage = self.entry_point.model;
        let can_be_repacked = matches!(
            stage,
            Stage::RayGenerationKHR
                | Stage::ClosestHitKHR
                | Stage::MissKHR
                | Stage::IntersectionKHR
                | Stage::CallableKHR
        );
        match variable.qualifiers.built_in {
            Some(BuiltIn::HelperInvocation) => self.is_since(Version::V1_6),
            Some(BuiltIn::RayTmaxKHR) => stage == Stage::IntersectionKHR,
            Some(BuiltIn::SMIDNV | BuiltIn::WarpIDNV | BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId) => {
                can_be_repacked
            }
            Some(other) => can_be_repacked && (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&other),
            None => false,
        }
    }
}
