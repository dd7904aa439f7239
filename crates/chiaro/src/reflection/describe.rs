//! Reading the interface off the typed tree.

use std::collections::HashMap;

use chiaro_base::Interner;
use chiaro_hir::layout::{Layouts, Rules};
use chiaro_hir::{self as hir, ArrayLength, ConstantId, ConstantKind, Flags, Module, Slot, Storage, StructId, TypeId};
use chiaro_spirv::{Dim, StorageClass};

use super::{
    DescriptorKind, Dimension, EntryPoint, Reflection, Resource, SpecializationConstant, Struct, Type, Value, Variable,
};
use crate::Stage;

struct Reflector<'a> {
    module: &'a Module,
    symbols: &'a Interner,
    layouts: Layouts,
    /// The structs that have an index, in order. Describing one may add more.
    structs: Vec<(StructId, Option<Rules>)>,
    indices: HashMap<(StructId, Option<Rules>), usize>,
}

pub(crate) fn reflect(module: &Module, symbols: &Interner, stage: Stage) -> Reflection {
    let mut reflector =
        Reflector { module, symbols, layouts: Layouts::default(), structs: Vec::new(), indices: HashMap::new() };
    let mut reflection = Reflection::default();
    reflection.entry_points.extend(module.entry_point.iter().chain(&module.further_entry_points).map(|entry| {
        EntryPoint {
            name: symbols[entry.name].into(),
            #[cfg(feature = "hlsl")]
            stage: crate::hlsl::stage_of(entry.model).unwrap_or(stage),
            #[cfg(not(feature = "hlsl"))]
            stage,
            workgroup_size: entry
                .workgroup_size
                .map(|size| size.map(|axis| module.default_integer(axis).unwrap_or(1) as u32)),
            workgroup_size_ids: entry
                .workgroup_size
                .map_or([None; 3], |size| size.map(|axis| reflector.specializable(axis).map(|it| it.0))),
        }
    }));
    for &id in &module.globals {
        reflector.global(&module[id], &mut reflection);
    }
    while let Some(&(id, rules)) = reflector.structs.get(reflection.structs.len()) {
        reflection.structs.push(reflector.structure(id, rules));
    }
    reflection
}

impl Reflector<'_> {
    fn global(&mut self, global: &hir::Variable, reflection: &mut Reflection) {
        let types = &self.module.types;
        let block = types.as_struct(types.innermost(global.ty)).map(|id| &types.structs[id]);
        let members = block.map_or(&[][..], |block| &block.members);
        if global.qualifiers.built_in.is_some() || members.iter().any(|member| member.qualifiers.built_in.is_some()) {
            return;
        }
        let name = block.filter(|_| global.name == chiaro_base::Symbol::EMPTY).map_or(global.name, |block| block.name);
        let Storage::Global(class) = global.storage else {
            let constant = self.specialization_constant(global);
            let is_new = |new: &SpecializationConstant| {
                reflection.specialization_constants.iter().all(|known| known.id != new.id)
            };
            return reflection.specialization_constants.extend(constant.filter(is_new));
        };
        let mut variable = || self.variable(name, global.ty, &global.qualifiers, None);
        match (class, global.qualifiers.get(Slot::Binding)) {
            (_, Some(binding)) => {
                let Variable { name, ty, .. } = variable();
                let kind = descriptor_kind(self.module, class, global.ty);
                let is_storage = matches!(
                    kind,
                    DescriptorKind::StorageBuffer
                        | DescriptorKind::StorageImage
                        | DescriptorKind::StorageTexelBuffer
                        | DescriptorKind::AtomicCounter
                );
                let is_read_only = |qualifiers: &hir::Qualifiers| qualifiers.flags.contains(Flags::READ_ONLY);
                let read_only = if members.is_empty() {
                    is_read_only(&global.qualifiers)
                } else {
                    members.iter().all(|member| is_read_only(&member.qualifiers))
                };
                let set = global.qualifiers.get(Slot::Set).unwrap_or(0);
                reflection.resources.push(Resource {
                    name,
                    kind,
                    set,
                    binding,
                    ty,
                    writable: is_storage && !read_only,
                });
            }
            (StorageClass::PushConstant, _) => reflection.push_constants = Some(variable()),
            (StorageClass::Input, _) => reflection.inputs.push(variable()),
            (StorageClass::Output, _) => reflection.outputs.push(variable()),
            (StorageClass::UniformConstant, _) => reflection.uniforms.push(variable()),
            _ => {}
        }
    }

    fn specializable(&self, constant: ConstantId) -> Option<(u32, u64)> {
        let ConstantKind::Specializable { id, default } = self.module.constants[constant].kind else { return None };
        Some((id?, default))
    }

    fn specialization_constant(&self, global: &hir::Variable) -> Option<SpecializationConstant> {
        let ((id, bits), scalar) = (self.specializable(global.value?)?, global.ty.as_scalar()?);
        let default = match scalar.kind() {
            hir::ScalarKind::Bool => Value::Bool(bits != 0),
            hir::ScalarKind::Signed => Value::Signed(self.module.default_integer(global.value?)? as i64),
            hir::ScalarKind::Unsigned => Value::Unsigned(bits),
            hir::ScalarKind::Float => Value::Float(scalar.to_f64(bits)),
        };
        let type_name = chiaro_glsl::type_name(self.module, self.symbols, global.ty);
        Some(SpecializationConstant { name: self.symbols[global.name].into(), id, type_name, default })
    }

    fn variable(
        &mut self,
        name: chiaro_base::Symbol,
        ty: TypeId,
        qualifiers: &hir::Qualifiers,
        rules: Option<Rules>,
    ) -> Variable {
        let (location, component) = (qualifiers.get(Slot::Location), qualifiers.get(Slot::Component));
        Variable { name: self.symbols[name].into(), ty: self.describe(ty, rules), location, component, offset: None }
    }

    fn describe(&mut self, mut ty: TypeId, rules: Option<Rules>) -> Type {
        let module = self.module;
        let mut extent = |ty| rules.map(|rules| self.layouts.extent(module, ty, rules));
        let (size, mut dimensions) = (extent(ty).map(|extent| extent.size), Vec::new());
        while let Some((element, length)) = module.types.as_array(ty) {
            let length = match length {
                ArrayLength::Fixed(length) => Some(length),
                ArrayLength::Specialized(length) => module.default_integer(length).map(|length| length as u32),
                ArrayLength::Unsized => None,
            };
            dimensions.push(Dimension { length, stride: extent(ty).map(|extent| extent.stride) });
            ty = element;
        }
        let is_matrix = ty.as_numeric().is_some_and(|numeric| numeric.shape.is_matrix());
        let matrix_stride = extent(ty).filter(|_| is_matrix).map(|extent| extent.stride);
        let structure = match module.types.get(ty) {
            hir::Type::Struct(id) | hir::Type::Reference(id) => {
                Some(self.index_of(id, Rules::of_block(module, id).or(rules)))
            }
            _ => None,
        };
        let (name, row_major) =
            (chiaro_glsl::type_name(module, self.symbols, ty), is_matrix && rules.is_some_and(|it| it.row_major));
        Type { name, dimensions, structure, size, matrix_stride, row_major }
    }

    fn index_of(&mut self, id: StructId, rules: Option<Rules>) -> usize {
        *self.indices.entry((id, rules)).or_insert_with(|| {
            self.structs.push((id, rules));
            self.structs.len() - 1
        })
    }

    fn structure(&mut self, id: StructId, rules: Option<Rules>) -> Struct {
        let (definition, layout) =
            (&self.module.types.structs[id], rules.map(|rules| self.layouts.of_struct(self.module, id, rules)));
        let member = |(index, member): (usize, &hir::Member)| Variable {
            offset: layout.as_ref().map(|layout| layout.offsets[index]),
            ..self.variable(member.name, member.ty, &member.qualifiers, rules.map(|rules| rules.inside(member)))
        };
        let members = definition.members.iter().enumerate().map(member).collect();
        Struct { name: self.symbols[definition.name].into(), size: layout.map(|layout| layout.extent.size), members }
    }
}

fn descriptor_kind(module: &Module, class: StorageClass, ty: TypeId) -> DescriptorKind {
    use DescriptorKind as Kind;
    match module.types.get(module.types.innermost(ty)) {
        hir::Type::Struct(_) if class == StorageClass::Uniform => Kind::UniformBuffer,
        hir::Type::Struct(_) if class == StorageClass::StorageBuffer => Kind::StorageBuffer,
        hir::Type::Sampler { .. } => Kind::Sampler,
        hir::Type::AtomicCounter => Kind::AtomicCounter,
        hir::Type::Image(image) if image.dim == Dim::SubpassData => Kind::InputAttachment,
        hir::Type::Image(image) if image.storage => {
            if image.dim == Dim::Buffer {
                Kind::StorageTexelBuffer
            } else {
                Kind::StorageImage
            }
        }
        hir::Type::Image(image) | hir::Type::SampledImage(image) if image.dim == Dim::Buffer => {
            Kind::UniformTexelBuffer
        }
        hir::Type::Image(_) => Kind::SampledImage,
        hir::Type::SampledImage(_) => Kind::CombinedImageSampler,
        hir::Type::Opaque(id) if module.types.opaque(id).op == chiaro_spirv::Op::TypeAccelerationStructureKHR => {
            Kind::AccelerationStructure
        }
        _ => Kind::Other,
    }
}
