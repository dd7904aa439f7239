//! Locations: how many a type takes, that no two overlap, and their automatic assignment (GLSL 4.60 §4.4.1, §4.4.3).

use std::ops::Range;

use chiaro_base::Span;
use chiaro_hir::{ArrayLength, Contents, Flags, Qualifiers, Scalar, Slot, Storage, StructId, Type, TypeId, VariableId};
use chiaro_spirv::StorageClass;
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::code::Code;
use crate::stage::Stage;

#[derive(Clone, Debug)]
struct Claim {
    class: StorageClass,
    locations: Range<u32>,
    components: Range<u32>,
    index: u32,
    scalar: Option<Scalar>,
    interpolation: Flags,
    span: Span,
}

#[derive(Default)]
pub(crate) struct Locations {
    claims: Vec<Claim>,
    /// Remembered, since a struct's unfolded size may be exponential.
    struct_counts: FxHashMap<(StructId, StorageClass), u32>,
}

fn overlap(left: &Range<u32>, right: &Range<u32>) -> bool {
    left.start < right.end && right.start < left.end
}

impl Checker<'_> {
    /// The locations that a value of `ty` takes in `class`.
    pub fn location_count(&mut self, ty: TypeId, class: StorageClass) -> u32 {
        match self.module.types.get(ty) {
            Type::Array { element, length } => {
                let length = match length {
                    ArrayLength::Fixed(length) => length,
                    ArrayLength::Specialized(length) => self.module.default_integer(length).unwrap_or(1) as u32,
                    ArrayLength::Unsized => 1,
                };
                self.location_count(element, class).saturating_mul(length)
            }
            Type::Struct(id) => self.locations.struct_counts.get(&(id, class)).copied().unwrap_or_else(|| {
                let members = 0..self.module.types.structs[id].members.len();
                let count = members
                    .map(|index| {
                        let member = &self.module.types.structs[id].members[index];
                        self.location_count(self.one_view(member.ty, member.qualifiers.flags), class)
                    })
                    .fold(0, u32::saturating_add);
                self.locations.struct_counts.insert((id, class), count);
                count
            }),
            Type::Numeric(numeric) if class != StorageClass::UniformConstant => {
                // OpenGL gives a vertex input of any vector type one location.
                let is_attribute =
                    class == StorageClass::Input && self.language.stage == Stage::Vertex && !self.language.is_vulkan();
                let is_wide = numeric.scalar.bits() == 64 && numeric.shape.rows() > 2 && !is_attribute;
                u32::from(numeric.shape.columns()) * if is_wide { 2 } else { 1 }
            }
            _ => 1,
        }
    }

    /// The class of a global, and its type without the dimension that counts vertices.
    pub fn located_type(&self, id: VariableId) -> Option<(StorageClass, TypeId)> {
        let variable = &self.module[id];
        let Storage::Global(class) = variable.storage else { return None };
        let element =
            self.module.types.as_array(variable.ty).filter(|_| self.is_per_vertex(class, variable.qualifiers.flags));
        let is_block = self.block_of(variable).is_some();
        let flags = if is_block { Flags::empty() } else { variable.qualifiers.flags };
        Some((class, self.one_view(element.map_or(variable.ty, |(element, _)| element), flags)))
    }

    pub fn claim_locations(&mut self, id: VariableId) {
        let Some((class, ty)) = self.located_type(id) else { return };
        self.claim(class, ty, self.module[id].qualifiers, self.module[id].span);
        if let Some(block) =
            self.block_of(&self.module[id]).filter(|_| matches!(class, StorageClass::Input | StorageClass::Output))
        {
            for member in self.module.types.structs[block].members.clone() {
                self.claim(class, self.one_view(member.ty, member.qualifiers.flags), member.qualifiers, member.span);
            }
        }
    }

    fn claim(&mut self, class: StorageClass, ty: TypeId, qualifiers: Qualifiers, span: Span) {
        let Some(first) = qualifiers.get(Slot::Location) else { return };
        let is_interface = matches!(class, StorageClass::Input | StorageClass::Output);
        let count = if is_interface || matches!(class, StorageClass::UniformConstant | StorageClass::TileImageEXT) {
            self.location_count(ty, class)
        } else {
            1
        };
        let attachments = self.limit(crate::resource_limits::Limit::MaxDrawBuffers) as u32;
        if class == StorageClass::Output
            && self.language.stage == Stage::Fragment
            && self.language.is_es()
            && first.saturating_add(count) > attachments
        {
            self.error(Code::Layout, span, format!("a fragment output's locations must be less than {attachments}"));
        }
        let numeric = self.module.types.innermost(ty).as_numeric().filter(|_| is_interface);
        let width = numeric.map_or(4, |numeric| u32::from(numeric.shape.rows()) * numeric.scalar.bits().div_ceil(32));
        let start = qualifiers.get(Slot::Component).unwrap_or(0);
        let (index, scalar) = (qualifiers.get(Slot::Index).unwrap_or(0), numeric.map(|numeric| numeric.scalar));
        let claim = Claim {
            class: shared_space(class),
            locations: first..first.saturating_add(count),
            components: start..start + width,
            index,
            scalar,
            interpolation: qualifiers.flags & ((Flags::INTERPOLATION - Flags::SMOOTH) | Flags::AUXILIARY),
            span,
        };
        if width > 4 && count == 2 {
            // A `dvec3` leaves half of its second location free.
            self.add_claim(Claim { locations: first..first + 1, ..claim.clone() });
            return self.add_claim(Claim { locations: first + 1..first + 2, components: 0..width - 4, ..claim });
        }
        self.add_claim(claim);
    }

    fn add_claim(&mut self, claim: Claim) {
        // §4.4.1: desktop OpenGL lets vertex inputs alias.
        let may_alias = claim.class == StorageClass::Input
            && self.language.stage == Stage::Vertex
            && !self.language.is_es()
            && !self.language.is_vulkan();
        let clashes = |other: &&Claim| {
            (other.class, other.index) == (claim.class, claim.index)
                && overlap(&other.locations, &claim.locations)
                && (overlap(&other.components, &claim.components)
                    || (other.scalar, other.interpolation) != (claim.scalar, claim.interpolation))
        };
        if may_alias {
            return;
        }
        let Some(other) = self.locations.claims.iter().find(clashes) else { return self.locations.claims.push(claim) };
        let message = format!("location {} is taken", claim.locations.start.max(other.locations.start));
        self.session.error(Code::Overlap, claim.span, message).label(other.span, "by this").emit();
    }

    /// Gives a location to each input, output and OpenGL uniform that SPIR-V needs one for, or reports it.
    pub fn assign_locations(&mut self) {
        let mut next = FxHashMap::<StorageClass, u32>::default();
        for id in self.module.globals.clone() {
            let Some((class, ty)) = self.located_type(id).filter(|&(class, _)| self.lacks_location(id, class)) else {
                continue;
            };
            if !self.options.automatic_locations {
                if !self.module.types.contents(ty).contains(Contents::HANDLE) {
                    let message = format!("SPIR-V needs a location for `{}`", self.global_name(id));
                    self.session
                        .error(Code::Layout, self.module[id].span, message)
                        .help("add `layout(location = …)`, or ask for automatic locations")
                        .emit();
                }
                continue;
            }
            let (count, first) = (self.location_count(ty, class), next.entry(class).or_default());
            while let Some(taken) = self
                .locations
                .claims
                .iter()
                .find(|it| it.class == class && overlap(&it.locations, &(*first..first.saturating_add(count))))
            {
                *first = taken.locations.end;
            }
            self.module.variables[id].qualifiers.set(Slot::Location, *first);
            *first = first.saturating_add(count);
        }
    }

    fn lacks_location(&self, id: VariableId, class: StorageClass) -> bool {
        let variable = &self.module[id];
        let is_placed = |qualifiers: &Qualifiers| {
            qualifiers.has(Slot::Location)
                || qualifiers.built_in.is_some()
                || qualifiers.flags.contains(Flags::PER_TASK)
                || !qualifiers.annotations.is_empty()
        };
        let members = self.block_of(variable).map_or(&[][..], |block| &self.module.types.structs[block].members);
        let needs_one = matches!(class, StorageClass::Input | StorageClass::Output)
            || class == StorageClass::UniformConstant && !self.language.is_vulkan();
        needs_one
            && variable.ty != TypeId::ERROR
            && !is_placed(&variable.qualifiers)
            && !members.iter().any(|member| is_placed(&member.qualifiers))
    }

    /// ESSL 3.20 §4.4.2: with more than one fragment output, each needs a location.
    pub fn check_fragment_outputs(&mut self) {
        let outputs = self.module.globals.iter().map(|&id| &self.module[id]);
        let outputs: Vec<_> = outputs
            .filter(|it| it.storage == Storage::Global(StorageClass::Output) && !self.text(it.name).starts_with("gl_"))
            .collect();
        if self.language.is_es()
            && outputs.len() > 1
            && let Some(output) = outputs.iter().find(|it| !it.qualifiers.has(Slot::Location))
        {
            self.link_error(
                "with several fragment outputs, each needs a location".into(),
                &[(output.span, "this has none")],
            );
        }
    }
}

/// Incoming and outgoing data of ray tracing are numbered together.
fn shared_space(class: StorageClass) -> StorageClass {
    match class {
        StorageClass::IncomingRayPayloadKHR => StorageClass::RayPayloadKHR,
        StorageClass::IncomingCallableDataKHR => StorageClass::CallableDataKHR,
        _ => class,
    }
}
