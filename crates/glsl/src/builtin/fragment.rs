//! Derivatives and interpolation (GLSL 4.60 §8.14), and the other functions of fragment shaders.

use chiaro_hir::{Flags, Numeric, Opcode, Scalar, Storage};
use chiaro_spirv::{GlslStd450 as Glsl, Op, StorageClass};

use super::operation::AmdSet;
use super::operation::Operation::{Core, Fragment};
use super::recipe::{Call, Checked, argument};
use super::row::*;
use crate::attachment::TILE_IMAGES;
use crate::availability::{ALWAYS, Availability, NEVER, desktop, extension, since};
use crate::code::Code;
use crate::extension::Extension::{self, *};
use crate::language::Language;
use crate::stage::{Stage, Stages};
use crate::stage_layout::Setting;

#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    Derivative(Op),
    Interpolate(Glsl),
    InterpolateAtVertex,
    Interlock(Op),
}

const MESH_DERIVATIVES: Availability = extension(&[KHR_compute_shader_derivatives]).only_in(Stages::WORKGROUP);
const COMPUTE_DERIVATIVES: Availability = MESH_DERIVATIVES.or(&[NV_compute_shader_derivatives]);
const DERIVATIVES: Availability = since(110, 300).or(&[OES_standard_derivatives]).only_in(Stages::FRAGMENT);
const CONTROLLED: Availability = desktop(450).or(&[ARB_derivative_control]).only_in(Stages::FRAGMENT);
const INTERPOLATION: Availability = since(400, 320)
    .or(&[ARB_gpu_shader5, NV_gpu_shader5, OES_shader_multisample_interpolation])
    .only_in(Stages::FRAGMENT);

const COLOR_ATTACHMENT: Row = row(&[ATTACHMENT], TEXEL, Core(Op::ColorAttachmentReadEXT))
    .over(SINGLE.and(WORDS))
    .when(TILE_IMAGES)
    .precision_of_first(1);
const DEPTH_ATTACHMENT: Row = row(&[], FLOAT, Core(Op::DepthAttachmentReadEXT)).when(TILE_IMAGES).highp();
const STENCIL_ATTACHMENT: Row = row(&[], UINT, Core(Op::StencilAttachmentReadEXT)).when(TILE_IMAGES).highp();

/// What an implicit derivative needs in this stage.
pub(super) fn implicit_derivatives(language: &Language) -> Availability {
    match language.stage {
        Stage::Compute => COMPUTE_DERIVATIVES,
        Stage::Task | Stage::Mesh => MESH_DERIVATIVES,
        _ => ALWAYS.only_in(Stages::FRAGMENT),
    }
}

const fn fragment_only(name: Extension) -> Availability {
    extension(&[name]).only_in(Stages::FRAGMENT)
}

const fn derivative(op: Op, availability: Availability) -> Row {
    row(&[T], T, Fragment(Special::Derivative(op))).over(UP_TO_SINGLE).when(availability)
}

const fn interpolate(op: Glsl) -> Row {
    row(&[T.with(Role::Reference)], T, Fragment(Special::Interpolate(op)))
        .over(UP_TO_SINGLE)
        .when(INTERPOLATION)
        .precision_of_first(1)
}

const fn interlock(op: Op) -> Row {
    row(&[], VOID, Fragment(Special::Interlock(op))).when(fragment_only(ARB_fragment_shader_interlock))
}

table! {
    "dFdx" => derivative(Op::DPdx, DERIVATIVES), derivative(Op::DPdx, COMPUTE_DERIVATIVES);
    "dFdy" => derivative(Op::DPdy, DERIVATIVES), derivative(Op::DPdy, COMPUTE_DERIVATIVES);
    "fwidth" => derivative(Op::Fwidth, DERIVATIVES), derivative(Op::Fwidth, COMPUTE_DERIVATIVES);
    "dFdxFine" => derivative(Op::DPdxFine, CONTROLLED), derivative(Op::DPdxFine, COMPUTE_DERIVATIVES);
    "dFdyFine" => derivative(Op::DPdyFine, CONTROLLED), derivative(Op::DPdyFine, COMPUTE_DERIVATIVES);
    "fwidthFine" => derivative(Op::FwidthFine, CONTROLLED), derivative(Op::FwidthFine, COMPUTE_DERIVATIVES);
    "dFdxCoarse" => derivative(Op::DPdxCoarse, CONTROLLED), derivative(Op::DPdxCoarse, COMPUTE_DERIVATIVES);
    "dFdyCoarse" => derivative(Op::DPdyCoarse, CONTROLLED), derivative(Op::DPdyCoarse, COMPUTE_DERIVATIVES);
    "fwidthCoarse" => derivative(Op::FwidthCoarse, CONTROLLED), derivative(Op::FwidthCoarse, COMPUTE_DERIVATIVES);

    "colorAttachmentReadEXT" => COLOR_ATTACHMENT, COLOR_ATTACHMENT.then(&[INT]);
    "depthAttachmentReadEXT" => DEPTH_ATTACHMENT, DEPTH_ATTACHMENT.then(&[INT]);
    "stencilAttachmentReadEXT" => STENCIL_ATTACHMENT, STENCIL_ATTACHMENT.then(&[INT]);

    "interpolateAtCentroid" => interpolate(Glsl::InterpolateAtCentroid);
    "interpolateAtSample" => interpolate(Glsl::InterpolateAtSample).then(&[INT]);
    "interpolateAtOffset" => interpolate(Glsl::InterpolateAtOffset).then(&[VEC2]);
    "interpolateAtVertexAMD" => row(&[T.with(Role::Reference), constant(UINT)], T, Fragment(Special::InterpolateAtVertex))
        .over(UP_TO_SINGLE.and(WORDS))
        .when(fragment_only(AMD_shader_explicit_vertex_parameter));

    "beginInvocationInterlockARB" => interlock(Op::BeginInvocationInterlockEXT);
    "endInvocationInterlockARB" => interlock(Op::EndInvocationInterlockEXT);
    "sparseTexelsResidentARB" => row(&[INT], BOOL, Core(Op::ImageSparseTexelsResident)).from(ARB_sparse_texture2);
    "helperInvocationEXT" => row(&[], BOOL, Core(Op::IsHelperInvocationEXT))
        .when(fragment_only(EXT_demote_to_helper_invocation));
}

impl Call<'_, '_> {
    pub fn fragment(&mut self, special: Special) -> Checked {
        match special {
            Special::Derivative(op) => {
                self.require(&implicit_derivatives(&self.checker.language), "");
                let is_grouped = self.checker.stage_layout.get(Setting::DerivativeGroup).is_some();
                let needs_group = self.checker.language.has(&MESH_DERIVATIVES) && self.checker.source_index == 0;
                if needs_group && !is_grouped {
                    return self.fault(Code::Layout, None, "needs a derivative group to have been declared");
                }
                // SPIR-V has derivatives of 32-bit floats only.
                let (ty, single) = (self.numeric(0), Numeric { scalar: Scalar::F32, ..self.numeric(0) });
                let value = self.convert(argument(0), ty, single.scalar);
                let derivative = self.core(op, single.into(), &[value]);
                self.convert(derivative, single, ty.scalar);
            }
            Special::Interpolate(op) => self.interpolate(op)?,
            Special::InterpolateAtVertex => {
                let is_explicit = self.flags(0).contains(Flags::EXPLICIT_INTERPOLATION);
                self.ensure(is_explicit, 0, "needs an input that is `__explicitInterpAMD`")?;
                self.amd(AmdSet::ExplicitVertexParameter, 1, &self.all_arguments());
            }
            Special::Interlock(op) => self.interlock(op)?,
        }
        Ok(())
    }

    fn interlock(&mut self, op: Op) -> Checked {
        self.ensure_top_of_entry_point()?;
        let module = &*self.checker.module;
        let steps = module.recipes.values().iter().flat_map(|recipe| &module.steps[recipe.steps]);
        let was_called = |op| steps.clone().any(|step| step.opcode == Opcode::Core(op));
        if was_called(op) {
            return self.fault(Code::Argument, None, "can only be called once");
        }
        if op == Op::EndInvocationInterlockEXT && !was_called(Op::BeginInvocationInterlockEXT) {
            return self.fault(Code::Argument, None, "must follow `beginInvocationInterlockARB`");
        }
        self.checker.stage_layout.has_critical_section = true;
        self.give(op, &[]);
        Ok(())
    }

    fn interpolate(&mut self, op: Glsl) -> Checked {
        let place = self.checker.place(self.value(0));
        let is_input = place.is_some_and(|place| place.storage == Storage::Global(StorageClass::Input));
        self.ensure(is_input, 0, "needs an input of the shader, or a part of one")?;
        let may_swizzle = self.checker.language.at_least(440, NEVER);
        self.ensure(
            may_swizzle || !place.is_some_and(|place| place.swizzled),
            0,
            "cannot take a swizzle in this version",
        )?;
        if self.numeric(0).scalar == Scalar::F16 {
            self.need_extension("SPV_AMD_gpu_shader_half_float");
        }
        self.glsl(op, self.result, &self.all_arguments());
        Ok(())
    }
}
