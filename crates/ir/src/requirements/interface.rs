//! Capabilities of built-in variables, and of arrays of resources.

use chiaro_spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionModel, Op, StorageClass, Version};

use super::Analysis;
use crate::Id;

bitflags::bitflags! {
    /// The decorations that the analysis looks up.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Marks: u8 {
        const BLOCK = 1 << 0;
        const BUFFER_BLOCK = 1 << 1;
        const NON_UNIFORM = 1 << 2;
        /// Is, or has a member that is, a built-in which only counts where it is used.
        const DORMANT = 1 << 3;
    }
}

impl Analysis<'_> {
    pub(super) fn read_marks(&mut self) {
        for &id in &self.module.annotations {
            self.read_mark(id);
        }
    }

    fn read_mark(&mut self, id: Id) -> Option<()> {
        let module = self.module;
        let member = match module[id].op {
            Op::Decorate => None,
            Op::MemberDecorate => Some(module.literal_at(id, 1)?),
            _ => return None,
        };
        let (target, at) = (module.id_at(id, 0)?, 1 + usize::from(member.is_some()));
        match Decoration(module.literal_at(id, at)?) {
            Decoration::Block => self.marks[target] |= Marks::BLOCK,
            Decoration::BufferBlock => self.marks[target] |= Marks::BUFFER_BLOCK,
            Decoration::NonUniform => self.marks[target] |= Marks::NON_UNIFORM,
            Decoration::BuiltIn => match BuiltIn(module.literal_at(id, at + 1)?) {
                // Every `gl_PerVertex` declares these, whether or not the device has them.
                built_in @ (BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance) => {
                    self.marks[target] |= Marks::DORMANT;
                    self.dormant_built_ins.insert((target, member), built_in);
                }
                built_in => self.built_in(built_in),
            },
            _ => {}
        }
        Some(())
    }

    pub(super) fn wake_built_in(&mut self, target: Id, member: Option<u32>) {
        if self.marks[target].contains(Marks::DORMANT)
            && let Some(built_in) = self.dormant_built_ins.remove(&(target, member))
        {
            self.built_in(built_in);
        }
    }

    fn built_in(&mut self, built_in: BuiltIn) {
        use ExecutionModel as Stage;
        let has_own_capability = self.version() >= Version::V1_5;
        for entry_point in &self.module.entry_points {
            let is_tessellation =
                matches!(entry_point.model, Stage::TessellationControl | Stage::TessellationEvaluation);
            let is_early = is_tessellation || entry_point.model == Stage::Vertex;
            match (built_in, entry_point.model) {
                (BuiltIn::PointSize, Stage::Geometry) => self.need(Capability::GeometryPointSize),
                (BuiltIn::PointSize, _) if is_tessellation => self.need(Capability::TessellationPointSize),
                (BuiltIn::Layer, _) if is_early && has_own_capability => self.need(Capability::ShaderLayer),
                (BuiltIn::ViewportIndex, _) if is_early && has_own_capability => {
                    self.need(Capability::ShaderViewportIndex)
                }
                (BuiltIn::Layer | BuiltIn::ViewportIndex, _) if is_early => {
                    self.need(Capability::ShaderViewportIndexLayerEXT)
                }
                _ => self.entry(built_in.entry()),
            }
        }
    }

    pub(super) fn is_ray_tracing(&self) -> bool {
        let stages = ExecutionModel::RayGenerationKHR..=ExecutionModel::CallableKHR;
        self.module.entry_points.iter().any(|entry_point| stages.contains(&entry_point.model))
    }

    /// The class that a variable behaves as having: before SPIR-V 1.3, buffers were uniforms with a mark.
    pub(super) fn effective_class(&self, class: StorageClass, pointee: Id) -> StorageClass {
        let is_buffer = self.marks[self.module.innermost_type(pointee)].contains(Marks::BUFFER_BLOCK);
        if is_buffer { StorageClass::StorageBuffer } else { class }
    }

    pub(super) fn is_shared_block(&self, class: StorageClass, pointee: Id) -> bool {
        class == StorageClass::Workgroup && self.marks[self.module.innermost_type(pointee)].contains(Marks::BLOCK)
    }

    pub(super) fn variable(&mut self, id: Id) -> Option<()> {
        let (class, pointee) = self.module.as_pointer(self.module[id].ty?)?;
        if self.module[pointee].op == Op::TypeRuntimeArray {
            self.need(Capability::RuntimeDescriptorArray);
        }
        if self.is_shared_block(class, pointee) {
            self.need(Capability::WorkgroupMemoryExplicitLayoutKHR);
        }
        Some(())
    }

    pub(super) fn access_chain(&mut self, id: Id) -> Option<()> {
        let (module, base) = (self.module, self.module.id_at(id, 0)?);
        let (class, mut ty) = module.as_pointer(module[base].ty?)?;
        match class {
            StorageClass::Input | StorageClass::Output => self.wake_built_in(base, None),
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {}
            _ => return None,
        }
        for index in module.uses(id).skip(1) {
            if module[ty].op == Op::TypeStruct {
                self.wake_built_in(ty, module.as_word(index));
                break;
            }
            if self.marks[index].contains(Marks::NON_UNIFORM)
                && matches!(module[ty].op, Op::TypeArray | Op::TypeRuntimeArray)
            {
                self.need(self.non_uniform_indexing(class, module.innermost_type(ty))?);
            }
            ty = module.part_type(ty, None)?;
        }
        Some(())
    }

    /// What it takes to choose among resources of type `element` with an index that differs between invocations.
    fn non_uniform_indexing(&self, class: StorageClass, element: Id) -> Option<Capability> {
        let module = self.module;
        let image = match module[element].op {
            Op::TypeStruct if !self.marks[element].intersects(Marks::BLOCK | Marks::BUFFER_BLOCK) => return None,
            Op::TypeStruct => {
                return match self.effective_class(class, element) {
                    StorageClass::Uniform => Some(Capability::UniformBufferArrayNonUniformIndexing),
                    StorageClass::StorageBuffer => Some(Capability::StorageBufferArrayNonUniformIndexing),
                    _ => None,
                };
            }
            Op::TypeSampler => return Some(Capability::SampledImageArrayNonUniformIndexing),
            Op::TypeSampledImage => module.id_at(element, 0)?,
            Op::TypeImage => element,
            _ => return None,
        };
        Some(match (Dim(module.literal_at(image, 1)?), module.literal_at(image, 5)? == 2) {
            (Dim::SubpassData, _) => Capability::InputAttachmentArrayNonUniformIndexing,
            (Dim::Buffer, true) => Capability::StorageTexelBufferArrayNonUniformIndexing,
            (Dim::Buffer, false) => Capability::UniformTexelBufferArrayNonUniformIndexing,
            (_, true) => Capability::StorageImageArrayNonUniformIndexing,
            (_, false) => Capability::SampledImageArrayNonUniformIndexing,
        })
    }
}
