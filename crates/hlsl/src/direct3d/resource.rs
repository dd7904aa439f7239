//! Resources with their registers.

use chiaro_base::Span;
use chiaro_direct3d::{self as direct3d, Class, Component, Resource, Role};
use chiaro_hir::VariableId;
use chiaro_spirv::Decoration;

use super::component_of;
use crate::checker::Checker;
use crate::object::{Kind, Object, Usage};
use crate::types::Type;
use crate::{Checked, Code};

impl Checker<'_> {
    pub(super) fn describe_resources(&mut self) -> Checked {
        let mut bindings = std::mem::take(&mut self.resources.bindings);
        bindings.sort_by_key(|binding| self.text(binding.name.symbol) != "$Globals");
        for binding in bindings {
            let (space, mut slot) = binding.register.map_or((None, None), |register| (register.space, register.slot));
            for &variable in &binding.variables {
                let mut resource = Resource { space, ..self.describe_resource(variable, binding.letter)? };
                match &mut slot {
                    Some((letter, number)) if *letter == resource.class.letter() => {
                        resource.register = Some(*number);
                        *number = number.saturating_add(resource.count.unwrap_or(u32::MAX));
                    }
                    Some(_) if binding.variables.len() == 1 => {
                        return self.fail_at(
                            Code::Resource,
                            resource.span,
                            format!(
                                "the register of `{}` must start with `{}`",
                                resource.name,
                                resource.class.letter()
                            ),
                        );
                    }
                    _ => {}
                }
                self.add_resource(variable, resource);
            }
        }
        // A variable's `globallycoherent` is not in its type, so one makes all that is written through a heap coherent.
        let is_coherent = self.session.symbols.find("globallycoherent").is_some();
        for variable in self.resources.heaps[..2].concat() {
            let resource = self.describe_resource(variable, 't')?;
            self.add_resource(
                variable,
                Resource { is_heap: true, is_coherent: is_coherent && resource.class == Class::Writable, ..resource },
            );
        }
        Ok(())
    }

    fn add_resource(&mut self, variable: VariableId, resource: Resource) {
        let index = self.direct3d.interface.resources.len();
        self.direct3d.interface.resources.push(resource);
        self.give_role(variable, Role::Resource(index));
        if let Some(&counter) = self.direct3d.counters.get(&variable) {
            self.give_role(counter, Role::Counter(index));
        }
    }

    /// `letter` tells a `cbuffer` from a `tbuffer`.
    fn describe_resource(&mut self, variable: VariableId, letter: char) -> Checked<Resource> {
        let (name, span) = (self.text(self.module[variable].name).to_owned(), self.module[variable].span);
        let ty = self.direct3d.objects.get(&variable).copied().unwrap_or(Type::Void);
        let object = self
            .as_object(self.innermost(ty))
            .unwrap_or(Object::new(Kind::Constants { is_texture: letter == 't' }, Type::Void));
        let class =
            Class::ALL.into_iter().find(|class| class.letter() == object.kind.letter()).unwrap_or(Class::ReadOnly);
        let mut resource = Resource::new(name, span, class, self.kind_in_direct3d(object, span)?);
        let mut lengths =
            std::iter::successors(self.as_array(ty), |array| self.as_array(array.element)).map(|array| array.length);
        resource.count = lengths.try_fold(1u32, |count, length| Some(count.saturating_mul(length?)));
        let mut notes = self.module.annotations[self.module[variable].qualifiers.annotations].iter();
        resource.is_coherent =
            class == Class::Writable && !object.is_ordered && notes.any(|note| note.decoration == Decoration::Coherent);
        (resource.is_ordered, resource.detail) = (object.is_ordered, object.count);
        resource.has_counter = matches!(object.kind, Kind::Structured(Usage::Append | Usage::Consume));
        match object.kind {
            Kind::Constants { .. } => {
                resource.wrapped = (object.element != Type::Void).then(|| self.spell(object.element))
            }
            _ if object.element == Type::Void => resource.type_name = format!("struct.{}", object.name()),
            _ => resource.type_name = format!("class.{}", self.spell(self.innermost(ty))),
        }
        match object.kind {
            Kind::Sampler { compares } => resource.compares = Some(compares),
            Kind::Texture(_) if let Some((base, count)) = self.texel_number(object.element) => {
                let component = match (component_of(base), object.is_signed_normal) {
                    (Component::F16, Some(true)) => Component::SignedNormal16,
                    (Component::F16, Some(false)) => Component::UnsignedNormal16,
                    (Component::F32, Some(true)) => Component::SignedNormal32,
                    (Component::F32, Some(false)) => Component::UnsignedNormal32,
                    (plain, _) => plain,
                };
                resource.texel = (component, count);
            }
            _ => {}
        }
        Ok(resource)
    }

    fn kind_in_direct3d(&mut self, object: Object, span: Span) -> Checked<direct3d::Kind> {
        let kind = match object.kind {
            Kind::Texture(texture) if !texture.is_combined => {
                direct3d::Kind::of_texture(texture.dim, texture.is_arrayed, texture.is_multisampled)
            }
            Kind::Sampler { .. } => Some(direct3d::Kind::Sampler),
            Kind::Structured(_) => Some(direct3d::Kind::Structured),
            Kind::Bytes(_) => Some(direct3d::Kind::Raw),
            Kind::Constants { is_texture: false } => Some(direct3d::Kind::Constants),
            Kind::Constants { is_texture: true } => Some(direct3d::Kind::TextureBuffer),
            Kind::Feedback { is_arrayed: false } => Some(direct3d::Kind::Feedback),
            Kind::Feedback { is_arrayed: true } => Some(direct3d::Kind::FeedbackArray),
            Kind::AccelerationStructure => Some(direct3d::Kind::AccelerationStructure),
            _ => None,
        };
        kind.map_or_else(|| self.fail_at(Code::Resource, span, format!("only Vulkan has `{}`", object.name())), Ok)
    }
}
