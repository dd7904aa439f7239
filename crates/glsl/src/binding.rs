//! Bindings, their automatic assignment, and the offsets of atomic counters (GLSL 4.60 §4.4.5, §4.4.6).

use std::collections::BTreeSet;
use std::ops::Range;

use chiaro_base::Span;
use chiaro_hir::{Contents, Flags, Qualifiers, Slot, Storage, Type, TypeId, VariableId};
use chiaro_spirv::{Dim, StorageClass};
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::code::Code;
use crate::options::ResourceKind;
use crate::resource_limits::Limit;

/// The atomic counters of each binding.
#[derive(Default)]
pub(crate) struct Counters(FxHashMap<u32, CounterBuffer>);

#[derive(Default)]
struct CounterBuffer {
    next_offset: u64,
    taken: Vec<(Range<u64>, Span)>,
}

impl Checker<'_> {
    /// OpenGL's bindings are texture units, of which an array takes several.
    pub fn check_texture_units(&mut self, qualifiers: &Qualifiers, ty: TypeId, span: Span) {
        let units = self.limit(Limit::MaxCombinedTextureImageUnits);
        let end = qualifiers.get(Slot::Binding).map(|first| self.module.types.leaves(ty).saturating_add(first.into()));
        if !self.language.is_vulkan() && end.is_some_and(|end| end > units as u64) {
            self.error(Code::Layout, span, format!("the binding is past the {units} texture units"));
        }
    }

    /// `layout(binding = 1, offset = 8) uniform atomic_uint;`
    pub fn set_counter_offset(&mut self, qualifiers: &Qualifiers, span: Span) {
        if let (Some(binding), Some(offset)) = (self.counter_binding(qualifiers, span), qualifiers.get(Slot::Offset)) {
            self.counters.0.entry(binding).or_default().next_offset = offset.into();
        }
    }

    fn counter_binding(&mut self, qualifiers: &Qualifiers, span: Span) -> Option<u32> {
        let bindings = self.limit(Limit::MaxAtomicCounterBindings);
        match qualifiers.get(Slot::Binding) {
            Some(binding) if i64::from(binding) < bindings.into() => return Some(binding),
            Some(_) => {
                self.error(Code::Layout, span, format!("an atomic counter's binding must be less than {bindings}"))
            }
            None if self.options.automatic_bindings => return Some(0),
            None => self.error(Code::Layout, span, "an atomic counter needs a binding"),
        };
        None
    }

    pub fn place_counter(&mut self, qualifiers: &mut Qualifiers, ty: TypeId, span: Span) {
        self.check_lengths(ty, false, span);
        let Some(binding) = self.counter_binding(qualifiers, span) else { return };
        let buffer = self.counters.0.entry(binding).or_default();
        let start = qualifiers.get(Slot::Offset).map_or(buffer.next_offset, u64::from);
        let bytes = start..start.saturating_add(self.module.types.leaves(ty).saturating_mul(4));
        buffer.next_offset = bytes.end;
        qualifiers.set(Slot::Binding, binding);
        qualifiers.set(Slot::Offset, start as u32);
        if !start.is_multiple_of(4) || bytes.end > u32::MAX.into() {
            self.error(Code::Layout, span, "an atomic counter's offset must be a multiple of 4, and fit 32 bits");
        } else if let Some(&(_, other)) =
            buffer.taken.iter().find(|(taken, _)| taken.start < bytes.end && bytes.start < taken.end)
        {
            self.session
                .error(Code::Overlap, span, format!("the offset {start} is taken"))
                .label(other, "by this counter")
                .emit();
        } else {
            buffer.taken.push((bytes, span));
        }
    }

    /// `Some` for a global that has a binding in SPIR-V, with its kind if shifts know it.
    fn resource_kind(&self, id: VariableId) -> Option<Option<ResourceKind>> {
        let variable = &self.module[id];
        let class = match variable.storage {
            _ if variable.qualifiers.flags.contains(Flags::IN_HEAP) => return None,
            Storage::Global(StorageClass::TileAttachmentQCOM) => StorageClass::UniformConstant,
            Storage::Global(class) => class,
            _ => return None,
        };
        Some(Some(match (class, self.module.types.get(self.module.types.innermost(variable.ty))) {
            (StorageClass::Uniform, _) => ResourceKind::UniformBuffer,
            (StorageClass::StorageBuffer, _) => ResourceKind::StorageBuffer,
            (StorageClass::UniformConstant, Type::Sampler { .. }) => ResourceKind::Sampler,
            (StorageClass::UniformConstant, Type::Image(image)) if image.storage && image.dim != Dim::SubpassData => {
                ResourceKind::Image
            }
            (StorageClass::UniformConstant, Type::Image(_) | Type::SampledImage(_)) => ResourceKind::Texture,
            // glslang also numbers OpenGL's uniform structs, and hosts have come to rely on the numbers that follow.
            (StorageClass::UniformConstant, Type::Struct(_)) if self.options.automatic_bindings => {
                ResourceKind::UniformBuffer
            }
            (StorageClass::UniformConstant, Type::Opaque(_))
                if self.module.types.contents(variable.ty).contains(Contents::HANDLE) =>
            {
                return Some(None);
            }
            _ => return None,
        }))
    }

    fn binding_shift(&self, kind: Option<ResourceKind>, set: u32) -> u32 {
        let applies = self.options.binding_shifts.iter().filter(|shift| {
            Some(shift.kind) == kind
                && shift.stage.is_none_or(|it| it == self.language.stage)
                && shift.set.is_none_or(|it| it == set)
        });
        applies.max_by_key(|shift| shift.set.is_some()).map_or(0, |shift| shift.amount)
    }

    /// Shifts the written bindings, then gives each resource without one the first that is free.
    pub fn assign_bindings(&mut self) {
        let mut resources: Vec<_> =
            self.module.globals.iter().filter_map(|&id| Some((id, self.resource_kind(id)?))).collect();
        resources.sort_by_key(|&(id, _)| [Slot::Binding, Slot::Set].map(|slot| !self.module[id].qualifiers.has(slot)));
        let live = if self.options.automatic_bindings { self.live_globals() } else { Default::default() };
        let mut taken = BTreeSet::<(u32, u32)>::new();
        let mut first_free = FxHashMap::<(u32, u32), u32>::default();
        for (id, kind) in resources {
            let (qualifiers, ty) = (self.module[id].qualifiers, self.module[id].ty);
            let set = qualifiers.get(Slot::Set).unwrap_or(0);
            let shift = self.binding_shift(kind, set);
            let is_opengl_array = !self.language.is_vulkan() && self.module.types.as_array(ty).is_some();
            let count = if is_opengl_array { self.array_elements(ty) } else { 1 };
            let binding = match qualifiers.get(Slot::Binding) {
                Some(binding) => binding.saturating_add(shift),
                None if !self.options.automatic_bindings => {
                    self.report_unbound(id, kind);
                    0
                }
                // As in glslang, a resource that nothing uses takes up no binding.
                None if !live[id] => 0,
                None => {
                    let first = first_free.entry((set, shift)).or_insert(shift);
                    while let Some(&(_, clash)) =
                        taken.range((set, *first)..(set, first.saturating_add(count))).next_back()
                    {
                        *first = clash + 1;
                    }
                    *first
                }
            };
            if live[id] || qualifiers.has(Slot::Binding) {
                taken.extend((binding..binding.saturating_add(count)).map(|binding| (set, binding)));
            }
            self.module.variables[id].qualifiers.set(Slot::Binding, binding);
        }
        for &id in &self.module.globals {
            let is_uniform = matches!(
                self.module[id].storage,
                Storage::Global(StorageClass::UniformConstant | StorageClass::AtomicCounter)
            );
            if self.resource_kind(id).is_some()
                || is_uniform
                    && !self.module[id].qualifiers.flags.contains(Flags::IN_HEAP)
                    && (self.options.automatic_bindings || self.options.automatic_locations)
            {
                let variable = &mut self.module.variables[id];
                variable.qualifiers.set(Slot::Set, variable.qualifiers.get(Slot::Set).unwrap_or(0));
            }
        }
    }

    /// glslang gives binding 0 to the resources of extensions, and to all where there may be descriptor heaps.
    fn report_unbound(&mut self, id: VariableId, kind: Option<ResourceKind>) {
        const HELP: &str = "add `layout(binding = …)`, or ask for automatic bindings";
        let (name, span) = (self.global_name(id).to_owned(), self.module[id].span);
        if kind.is_none() || self.language.is_enabled(crate::Extension::EXT_descriptor_heap) {
            self.session
                .warning(Code::Layout, span, format!("`{name}` has no binding, so it gets 0"))
                .help(HELP)
                .emit();
        } else {
            self.session.error(Code::Layout, span, format!("SPIR-V needs a binding for `{name}`")).help(HELP).emit();
        }
    }

    /// No implementation has more bindings than this counts to.
    fn array_elements(&self, ty: TypeId) -> u32 {
        let types = &self.module.types;
        (types.leaves(ty) / types.leaves(types.innermost(ty)).max(1)).clamp(1, 4096) as u32
    }
}
