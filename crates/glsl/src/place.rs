//! What may be read and written (GLSL 4.60 §5.8, §4.10).

use chiaro_hir::{Contents, Expression, ExpressionId, ExpressionKind, Flags, Member, Storage, VariableId};
use chiaro_spirv::{BuiltIn, StorageClass};

use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::ARB_bindless_texture;
use crate::stage::Stage;

/// The memory that an expression names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// `None` behind a buffer reference.
    pub variable: Option<VariableId>,
    /// `PhysicalStorageBuffer` behind a buffer reference.
    pub storage: Storage,
    /// Of the variable, and of each member on the way.
    pub flags: Flags,
    pub swizzled: bool,
}

impl Checker<'_> {
    pub fn place(&self, mut expression: ExpressionId) -> Option<Place> {
        let (mut flags, mut swizzled) = (Flags::empty(), false);
        loop {
            let Expression { kind, .. } = self.module[expression];
            expression = match kind {
                ExpressionKind::Variable(id) => {
                    let variable = &self.module[id];
                    return Some(Place {
                        variable: Some(id),
                        storage: variable.storage,
                        flags: flags | variable.qualifiers.flags,
                        swizzled,
                    });
                }
                ExpressionKind::Dereference(_) => {
                    return Some(Place {
                        variable: None,
                        storage: Storage::Global(StorageClass::PhysicalStorageBuffer),
                        flags,
                        swizzled,
                    });
                }
                ExpressionKind::Member { base, index } => {
                    flags |= self.member_of(base, index)?.qualifiers.flags;
                    base
                }
                ExpressionKind::Swizzle { base, .. } => {
                    swizzled = true;
                    base
                }
                ExpressionKind::Index { base, .. } | ExpressionKind::NonUniform(base) => base,
                _ => return None,
            };
        }
    }

    pub fn member_of(&self, base: ExpressionId, index: u32) -> Option<&Member> {
        self.module.types.structs[self.module.types.as_struct(self.type_of(base))?].members.get(index as usize)
    }

    /// The name by which the source reaches the place: its innermost member, or else its variable.
    fn place_name(&self, mut expression: ExpressionId) -> String {
        loop {
            expression = match self.module[expression].kind {
                ExpressionKind::Variable(id) => return format!("`{}`", self.text(self.module[id].name)),
                ExpressionKind::Member { base, index } => {
                    return self
                        .member_of(base, index)
                        .map_or("this".into(), |member| format!("`{}`", self.text(member.name)));
                }
                ExpressionKind::Index { base, .. } | ExpressionKind::Swizzle { base, .. } => base,
                _ => return "this".into(),
            };
        }
    }

    pub fn check_readable(&mut self, expression: ExpressionId) {
        let Some(Place { flags, .. }) = self.place(expression) else { return };
        // An image's qualifiers speak of its texels, not of the handle.
        if self.module.types.contents(self.type_of(expression)).contains(Contents::HANDLE) {
            return;
        }
        let reason = match flags {
            _ if flags.contains(Flags::WRITE_ONLY) => "it is `writeonly`",
            _ if flags.contains(Flags::EXPLICIT_INTERPOLATION) => "only `interpolateAtVertexAMD` can",
            _ => return,
        };
        self.error(
            Code::WriteOnly,
            self.span_of(expression),
            format!("cannot read {}: {reason}", self.place_name(expression)),
        );
    }

    /// Reports `target` unless it can be assigned to.
    pub fn write(&mut self, target: ExpressionId) {
        let span = self.span_of(target);
        let Some(place) = self.place(target) else {
            if !self.is_error(target) {
                let what = if self.module.constant_of(target).is_some() {
                    "a constant"
                } else {
                    "a value that is not a variable"
                };
                self.error(Code::ReadOnly, span, format!("cannot assign to {what}"));
            }
            return;
        };
        if let Some(kind) = self.read_only_kind(place, target) {
            let message = format!("cannot assign to {kind} {}", self.place_name(target));
            let declared = place.variable.map_or(chiaro_base::Span::NONE, |id| self.module[id].span);
            self.session.error(Code::ReadOnly, span, message).label(declared, "declared here").emit();
        } else if place.swizzled || self.language.stage == Stage::TessellationControl {
            self.check_written_path(place, target);
        }
    }

    fn read_only_kind(&self, place: Place, target: ExpressionId) -> Option<&'static str> {
        let is_handle = self.module.types.contents(self.type_of(target)).contains(Contents::HANDLE);
        let stage = self.language.stage;
        Some(match place.storage {
            _ if is_handle && !self.language.is_enabled(ARB_bindless_texture) => "opaque",
            _ if place.flags.contains(Flags::IMMUTABLE) => "constant",
            _ if place.flags.contains(Flags::READ_ONLY)
                && place
                    .variable
                    .is_none_or(|id| self.module.types.innermost(self.module[id].ty) != self.type_of(target)) =>
            {
                "`readonly`"
            }
            Storage::Global(class) => match class {
                StorageClass::Input => "input",
                StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::AtomicCounter => "uniform",
                StorageClass::PushConstant => "push constant",
                StorageClass::ShaderRecordBufferKHR => "shader record",
                StorageClass::HitAttributeKHR if stage != Stage::Intersection => "hit attribute",
                StorageClass::TaskPayloadWorkgroupEXT if stage == Stage::Mesh => "task payload",
                _ => return None,
            },
            _ => return None,
        })
    }

    /// No component may be written twice, and a tessellation control shader writes its own vertex alone (§4.3.6).
    fn check_written_path(&mut self, place: Place, mut expression: ExpressionId) {
        let per_vertex = self.language.stage == Stage::TessellationControl
            && place.storage == Storage::Global(StorageClass::Output)
            && !place.flags.contains(Flags::PATCH);
        loop {
            let span = self.span_of(expression);
            expression = match self.module[expression].kind {
                ExpressionKind::Swizzle { base, swizzle } => {
                    let components = swizzle.components();
                    if components.iter().enumerate().any(|(at, component)| components[..at].contains(component)) {
                        self.error(Code::Swizzle, span, "a swizzle that is assigned to cannot repeat a component");
                    }
                    base
                }
                ExpressionKind::Index { base, index } => {
                    let is_own = matches!(self.module[index].kind, ExpressionKind::Variable(id) if self.module[id].qualifiers.built_in == Some(BuiltIn::InvocationId));
                    if per_vertex && !is_own && matches!(self.module[base].kind, ExpressionKind::Variable(_)) {
                        self.error(
                            Code::ReadOnly,
                            span,
                            "a per-vertex output can only be written at the index `gl_InvocationID`",
                        );
                    }
                    base
                }
                ExpressionKind::Member { base, .. } => base,
                _ => return,
            };
        }
    }
}
