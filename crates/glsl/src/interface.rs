//! The types and qualifiers that inputs, outputs and uniforms may have (GLSL 4.60 §4.3.4 to §4.3.6, §4.4.6).

use chiaro_base::Span;
use chiaro_hir::{Contents, Flags, Qualifiers, Scalar, Slot, Type, TypeId};
use chiaro_spirv::StorageClass;

use crate::availability::{Availability, desktop, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::language::Pragmas;
use crate::qualifier::Qualification;
use crate::stage::{Stage, Stages};
use crate::variable::Declarator;

const INTERFACE_STRUCTS: Availability = since(150, 300);

impl Checker<'_> {
    /// Of a user's block, SPIR-V marks the variable as per-vertex, but the members as per-primitive.
    pub fn place_rate_flags(&mut self) {
        for index in 0..self.module.globals.len() {
            let id = self.module.globals[index];
            let Some(block) = self.block_of(&self.module[id]) else { continue };
            let members = &mut self.module.types.structs[block].members;
            members.iter_mut().for_each(|member| member.qualifiers.flags -= Flags::PER_VERTEX);
            if members.iter().all(|member| member.qualifiers.built_in.is_none()) {
                self.module.variables[id].qualifiers.flags -= Flags::PER_PRIMITIVE;
            }
        }
    }

    /// Some stages came as extensions first.
    pub fn check_stage_is_available(&mut self, span: Span) {
        let availability = match self.language.stage {
            Stage::Geometry => since(150, 320).or(&[EXT_geometry_shader, OES_geometry_shader]),
            Stage::TessellationControl | Stage::TessellationEvaluation => {
                since(400, 320).or(&[ARB_tessellation_shader, EXT_tessellation_shader, OES_tessellation_shader])
            }
            Stage::Compute => since(430, 310).or(&[ARB_compute_shader]),
            _ => return,
        };
        if !self.language.has(&availability) {
            let (reason, _) = self.language.explain(&availability);
            self.link_error(format!("a {} shader {reason}", self.language.stage.prose()), &[(span, "before this")]);
        }
    }

    /// The qualifiers that an input or output of this stage can have.
    pub fn interface_flags(&self, class: StorageClass) -> Flags {
        let between_stages = (Flags::INTERPOLATION - Flags::PER_VERTEX) | Flags::CENTROID | Flags::SAMPLE;
        let stage = self.language.stage;
        match class {
            StorageClass::Input => {
                // Older versions want `invariant` on both sides of an interface.
                let invariant = if self.language.at_least(420, 300) { Flags::empty() } else { Flags::INVARIANT };
                Flags::NON_UNIFORM
                    | match stage {
                        Stage::Vertex => Flags::empty(),
                        Stage::Mesh => Flags::PER_TASK,
                        Stage::TessellationEvaluation => between_stages | invariant | Flags::PATCH,
                        Stage::Fragment => between_stages | invariant | Flags::PER_VERTEX | Flags::PER_PRIMITIVE,
                        _ => between_stages | invariant,
                    }
            }
            StorageClass::Output => {
                Flags::INVARIANT
                    | match stage {
                        Stage::Fragment => Flags::empty(),
                        Stage::TessellationControl => between_stages | Flags::PATCH,
                        Stage::Task => Flags::PER_TASK,
                        Stage::Mesh => between_stages | Flags::PER_PRIMITIVE | Flags::PER_VIEW,
                        _ => between_stages,
                    }
            }
            _ => Flags::empty(),
        }
    }

    /// Returns whether the stage has inputs or outputs of the user's at all.
    pub fn check_stage_has(&mut self, class: StorageClass, span: Span) -> bool {
        let stage = self.language.stage;
        let has = stage.is_in(Stages::VERTEX_PROCESSING | Stages::FRAGMENT)
            || stage == Stage::Mesh && class == StorageClass::Output;
        if !has {
            let kind = if class == StorageClass::Input { "inputs" } else { "outputs" };
            self.error(Code::Interface, span, format!("{} shaders cannot declare {kind}", stage.prose()));
        }
        has
    }

    pub fn check_interface_variable(
        &mut self,
        qualification: &Qualification,
        qualifiers: &mut Qualifiers,
        class: StorageClass,
        Declarator { span, ty, .. }: Declarator,
    ) {
        // With a decoration of its own, the variable may be a built-in that GLSL does not know.
        if ty == TypeId::ERROR || !qualification.annotations.is_empty() || !self.check_stage_has(class, span) {
            return;
        }
        let element = self.vertex_element(class, qualifiers.flags, ty, span);
        self.check_lengths(ty, element != ty || !self.language.is_es(), span);
        self.check_interface_type(class, qualifiers.flags, element, span);
        self.check_host_facing_type(class, element, span);
        if self.language.is_es() && self.module.types.contents(element).contains(Contents::STRUCT) {
            self.check_flat_struct(element, span);
        }
        self.check_component(qualifiers, ty, span);
        if class == StorageClass::Output {
            self.inherit_output_defaults(qualifiers);
        }
    }

    pub fn inherit_output_defaults(&self, qualifiers: &mut Qualifiers) {
        qualifiers.inherit(&self.defaults.output, &[Slot::XfbBuffer, Slot::Stream]);
        if self.language.pragmas.contains(Pragmas::INVARIANT_ALL) {
            qualifiers.flags |= Flags::INVARIANT;
        }
    }

    /// `ty` without the dimension that counts vertices, which it must have where there is one.
    pub fn vertex_element(&mut self, class: StorageClass, flags: Flags, ty: TypeId, span: Span) -> TypeId {
        if !self.is_per_vertex(class, flags) {
            return ty;
        }
        self.module.types.as_array(ty).map(|(element, _)| element).unwrap_or_else(|| {
            self.error(Code::Interface, span, "this must be an array, with an element for each vertex");
            ty
        })
    }

    /// The rules that variables and block members share.
    pub fn check_interface_type(&mut self, class: StorageClass, flags: Flags, ty: TypeId, span: Span) {
        let contents = self.module.types.contents(ty);
        let handles = if self.language.is_enabled(ARB_bindless_texture) { Contents::empty() } else { Contents::HANDLE };
        let is_long = self.module.types.as_long_vector(self.module.types.innermost(ty)).is_some();
        let is_foreign_float = contents.scalars().any(|scalar| scalar.encoding().is_some());
        if is_long
            || is_foreign_float
            || contents.intersects(Contents::scalar(Scalar::Bool) | handles | Contents::COOPERATIVE)
        {
            self.error(Code::Interface, span, format!("an input or output cannot be of `{}`", self.type_name(ty)));
            return;
        }
        if flags.contains(Flags::PATCH) && flags.intersects(Flags::INTERPOLATION) {
            self.error(Code::Qualifier, span, "a `patch` variable is not interpolated");
        }
        if let Some(scalar) = contents.scalars().find(|scalar| scalar.bits() == 8) {
            self.require_arithmetic(TypeId::scalar(scalar), span, "an input or output");
        }
        if contents.scalars().any(|scalar| !scalar.is_float() || scalar == Scalar::F64)
            || contents.contains(Contents::REFERENCE)
        {
            self.require(const { &since(130, 300) }, span, "an input or output that is not of floats");
            let is_interpolated = match (self.language.stage, class) {
                (Stage::Fragment, StorageClass::Input) => true,
                (Stage::Vertex, StorageClass::Output) => self.language.is_es() && self.language.version == 300,
                _ => false,
            };
            if is_interpolated && !flags.intersects(Flags::FLAT | Flags::PER_VERTEX | Flags::EXPLICIT_INTERPOLATION) {
                let message = format!("`{}` cannot be interpolated", self.type_name(ty));
                self.session.error(Code::Interface, span, message).help("declare it `flat`").emit();
            }
        }
    }

    /// Vertex inputs and fragment outputs come from and go to the API's buffers.
    fn check_host_facing_type(&mut self, class: StorageClass, ty: TypeId, span: Span) {
        let contents = self.module.types.contents(ty);
        let (forbidden, what) = match (self.language.stage, class) {
            (Stage::Vertex, StorageClass::Input) => {
                if contents.contains(Contents::ARRAY) {
                    self.require(const { &desktop(150) }, span, "an array as a vertex input");
                }
                if contents.contains(Contents::scalar(Scalar::F64)) {
                    self.require(
                        const { &desktop(410).or(&[ARB_vertex_attrib_64bit, NV_gpu_shader5]) },
                        span,
                        "a double as a vertex input",
                    );
                }
                (Contents::STRUCT, "a vertex input")
            }
            (Stage::Fragment, StorageClass::Output) => {
                let wide =
                    [Scalar::F64, Scalar::I64, Scalar::U64].map(Contents::scalar).into_iter().collect::<Contents>();
                (Contents::STRUCT | Contents::MATRIX | wide, "a fragment output")
            }
            _ if contents.contains(Contents::STRUCT) => {
                self.require(&INTERFACE_STRUCTS, span, "a struct as an input or output");
                return;
            }
            _ => (Contents::empty(), ""),
        };
        if contents.intersects(forbidden) {
            self.error(Code::Interface, span, format!("{what} cannot be of `{}`", self.type_name(ty)));
        } else if self.language.is_es() && self.module.types.depth(ty) > 1 {
            self.error(Code::Interface, span, "an input or output cannot be an array of arrays in ESSL");
        }
    }

    /// ESSL 3.20 §4.3.4: no array or struct around or inside a struct.
    fn check_flat_struct(&mut self, ty: TypeId, span: Span) {
        if self.module.types.depth(ty) > 1 && self.language.stage.is_in(Stages::VERTEX | Stages::FRAGMENT) {
            self.error(
                Code::Interface,
                span,
                "in ESSL, a struct that is an input or output cannot be in, or hold, an array or struct",
            );
        }
    }

    /// §4.4.1.
    pub fn check_component(&mut self, qualifiers: &Qualifiers, ty: TypeId, span: Span) {
        let Some(component) = qualifiers.get(Slot::Component) else { return };
        let fault = match self.module.types.innermost(ty).as_numeric().filter(|numeric| !numeric.shape.is_matrix()) {
            None => "belongs on a scalar or a vector, or an array of those",
            Some(numeric) if numeric.scalar.bits() == 64 && component % 2 != 0 => "must be even for a 64-bit type",
            Some(numeric) if component + u32::from(numeric.shape.rows()) * numeric.scalar.bits().div_ceil(32) > 4 => {
                "leaves too little room in the location"
            }
            Some(_) => return,
        };
        self.error(Code::Layout, span, format!("`component` {fault}"));
    }

    /// A uniform outside any block.
    pub fn check_loose_uniform(&mut self, qualifiers: &mut Qualifiers, Declarator { name, span, ty }: Declarator) {
        let contents = self.module.types.contents(ty);
        let is_handle = contents.contains(Contents::HANDLE);
        self.check_lengths(
            ty,
            !self.language.is_es() || is_handle && self.language.is_enabled(EXT_nonuniform_qualifier),
            span,
        );
        if self.language.is_vulkan() && ty != TypeId::ERROR {
            let fault = match self.module.types.get(self.module.types.innermost(ty)) {
                Type::AtomicCounter => Some("Vulkan has no atomic counters".into()),
                _ if !is_handle || contents.intersects(Contents::SCALARS) => {
                    Some(format!("in Vulkan, the uniform `{}` must be in a block", self.text(name)))
                }
                _ => None,
            };
            if let Some(fault) = fault {
                self.error(Code::Interface, span, fault);
                return;
            }
        }
        if contents.contains(Contents::ATOMIC_COUNTER) {
            self.place_counter(qualifiers, ty, span);
        } else if is_handle {
            self.check_texture_units(qualifiers, ty, span);
        }
    }
}
