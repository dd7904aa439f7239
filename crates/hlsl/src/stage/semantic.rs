//! Semantics, and the built-ins that they stand for in each stage.

use chiaro_spirv::BuiltIn;

use crate::Stage::{self, Amplification, Compute, Domain, Geometry, Hull, Mesh, Pixel, Vertex};
use crate::types::Base;

/// A semantic such as `TEXCOORD3`.
#[derive(Clone)]
pub struct Semantic {
    /// As it is spelt, without the index.
    pub name: String,
    pub index: u32,
    /// With the index, if the source gives one.
    pub text: String,
}

impl Semantic {
    pub fn parse(text: &str) -> Self {
        let name = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
        Self { name: name.into(), index: text[name.len()..].parse().unwrap_or(0), text: text.into() }
    }

    /// Gives this one away, and moves on by `indices`.
    pub fn take(&mut self, indices: u32) -> Self {
        let taken = self.clone();
        self.index = self.index.saturating_add(indices);
        self.text = format!("{}{}", self.name, self.index);
        taken
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

/// The type that Vulkan gives a built-in.
#[derive(Clone, Copy)]
pub enum Form {
    Vector(Base, u8),
    Array(Base, u32),
    /// A part of the array of clip or cull distances.
    Distances,
}

#[derive(Clone, Copy)]
pub struct SystemValue {
    pub name: &'static str,
    pub built_in: BuiltIn,
    pub form: Form,
    inputs: &'static [Stage],
    outputs: &'static [Stage],
}

const UINT: Form = Form::Vector(Base::Uint, 1);
const UINT3: Form = Form::Vector(Base::Uint, 3);
const FLOAT: Form = Form::Vector(Base::Float, 1);
const BOOL: Form = Form::Vector(Base::Bool, 1);
const GROUPED: &[Stage] = &[Compute, Mesh, Amplification];
const BETWEEN: &[Stage] = &[Hull, Domain, Geometry];
const BEFORE_PIXELS: &[Stage] = &[Vertex, Hull, Domain, Geometry, Mesh];
const LAST_BEFORE_PIXELS: &[Stage] = &[Vertex, Domain, Geometry, Mesh];

const fn value(
    name: &'static str,
    built_in: BuiltIn,
    form: Form,
    inputs: &'static [Stage],
    outputs: &'static [Stage],
) -> SystemValue {
    SystemValue { name, built_in, form, inputs, outputs }
}

const SYSTEM_VALUES: &[SystemValue] = &[
    value("SV_Position", BuiltIn::Position, Form::Vector(Base::Float, 4), BETWEEN, BEFORE_PIXELS),
    value("SV_Position", BuiltIn::FragCoord, Form::Vector(Base::Float, 4), &[Pixel], &[]),
    value("SV_ClipDistance", BuiltIn::ClipDistance, Form::Distances, &[Hull, Domain, Geometry, Pixel], BEFORE_PIXELS),
    value("SV_CullDistance", BuiltIn::CullDistance, Form::Distances, &[Hull, Domain, Geometry, Pixel], BEFORE_PIXELS),
    value("SV_VertexID", BuiltIn::VertexIndex, UINT, &[Vertex], &[]),
    value("SV_InstanceID", BuiltIn::InstanceIndex, UINT, &[Vertex], &[]),
    value("SV_StartVertexLocation", BuiltIn::BaseVertex, UINT, &[Vertex], &[]),
    value("SV_StartInstanceLocation", BuiltIn::BaseInstance, UINT, &[Vertex], &[]),
    value("SV_Depth", BuiltIn::FragDepth, FLOAT, &[], &[Pixel]),
    value("SV_DepthGreaterEqual", BuiltIn::FragDepth, FLOAT, &[], &[Pixel]),
    value("SV_DepthLessEqual", BuiltIn::FragDepth, FLOAT, &[], &[Pixel]),
    value("SV_IsFrontFace", BuiltIn::FrontFacing, BOOL, &[Pixel], &[]),
    value("SV_SampleIndex", BuiltIn::SampleId, UINT, &[Pixel], &[]),
    value("SV_StencilRef", BuiltIn::FragStencilRefEXT, UINT, &[], &[Pixel]),
    value("SV_Coverage", BuiltIn::SampleMask, Form::Array(Base::Uint, 1), &[Pixel], &[Pixel]),
    value("SV_InnerCoverage", BuiltIn::FullyCoveredEXT, BOOL, &[Pixel], &[]),
    value("SV_Barycentrics", BuiltIn::BaryCoordKHR, Form::Vector(Base::Float, 3), &[Pixel], &[]),
    value("SV_ShadingRate", BuiltIn::ShadingRateKHR, UINT, &[Pixel], &[]),
    value("SV_ShadingRate", BuiltIn::PrimitiveShadingRateKHR, UINT, &[], &[Vertex, Geometry, Mesh]),
    value("SV_DispatchThreadID", BuiltIn::GlobalInvocationId, UINT3, GROUPED, &[]),
    value("SV_GroupID", BuiltIn::WorkgroupId, UINT3, GROUPED, &[]),
    value("SV_GroupThreadID", BuiltIn::LocalInvocationId, UINT3, GROUPED, &[]),
    value("SV_GroupIndex", BuiltIn::LocalInvocationIndex, UINT, GROUPED, &[]),
    value("SV_OutputControlPointID", BuiltIn::InvocationId, UINT, &[Hull], &[]),
    value("SV_GSInstanceID", BuiltIn::InvocationId, UINT, &[Geometry], &[]),
    value("SV_DomainLocation", BuiltIn::TessCoord, Form::Vector(Base::Float, 3), &[Domain], &[]),
    value("SV_TessFactor", BuiltIn::TessLevelOuter, Form::Array(Base::Float, 4), &[Domain], &[Hull]),
    value("SV_InsideTessFactor", BuiltIn::TessLevelInner, Form::Array(Base::Float, 2), &[Domain], &[Hull]),
    value("SV_PrimitiveID", BuiltIn::PrimitiveId, UINT, &[Hull, Domain, Geometry, Pixel], &[Geometry, Mesh]),
    value("SV_RenderTargetArrayIndex", BuiltIn::Layer, UINT, &[Pixel], LAST_BEFORE_PIXELS),
    value("SV_ViewportArrayIndex", BuiltIn::ViewportIndex, UINT, &[Pixel], LAST_BEFORE_PIXELS),
    value("SV_ViewID", BuiltIn::ViewIndex, UINT, &[Vertex, Hull, Domain, Geometry, Pixel, Mesh], &[]),
    value("SV_CullPrimitive", BuiltIn::CullPrimitiveEXT, BOOL, &[], &[Mesh]),
];

/// What `[[vk::builtin]]` can name.
const VULKAN_BUILT_INS: &[SystemValue] = &[
    value("PointSize", BuiltIn::PointSize, FLOAT, BETWEEN, BEFORE_PIXELS),
    value("ViewportMaskNV", BuiltIn::ViewportMaskNV, Form::Array(Base::Int, 1), &[], &[Mesh]),
    value("HelperInvocation", BuiltIn::HelperInvocation, BOOL, &[Pixel], &[]),
    value("BaseVertex", BuiltIn::BaseVertex, UINT, &[Vertex], &[]),
    value("BaseInstance", BuiltIn::BaseInstance, UINT, &[Vertex], &[]),
    value("DrawIndex", BuiltIn::DrawIndex, UINT, &[Vertex, Mesh, Amplification], &[]),
    value(
        "DeviceIndex",
        BuiltIn::DeviceIndex,
        UINT,
        &[Vertex, Hull, Domain, Geometry, Pixel, Compute, Mesh, Amplification],
        &[],
    ),
];

/// The system values that are plain inputs and outputs in the stages where they are no built-ins.
const PASSED_ON: &[&str] = &[
    "SV_Position",
    "SV_ClipDistance",
    "SV_CullDistance",
    "SV_InstanceID",
    "SV_RenderTargetArrayIndex",
    "SV_ViewportArrayIndex",
    "SV_IsFrontFace",
    "SV_ShadingRate",
];

fn find(table: &[SystemValue], name: &str, stage: Stage, is_output: bool) -> Option<SystemValue> {
    let fits = |row: &&SystemValue| {
        row.name.eq_ignore_ascii_case(name) && if is_output { row.outputs } else { row.inputs }.contains(&stage)
    };
    table.iter().find(fits).copied()
}

pub fn system_value(semantic: &Semantic, stage: Stage, is_output: bool) -> Option<SystemValue> {
    find(SYSTEM_VALUES, &semantic.name, stage, is_output)
}

pub fn vulkan_built_in(name: &str, stage: Stage, is_output: bool) -> Option<SystemValue> {
    find(VULKAN_BUILT_INS, name, stage, is_output)
}

/// Whether what is no built-in can have a location.
pub fn can_have_location(semantic: &Semantic, stage: Stage, is_output: bool) -> bool {
    match (stage, is_output) {
        (Pixel, true) => semantic.is("SV_Target"),
        (Compute | Amplification, _) | (Mesh, false) => false,
        _ => {
            !semantic.name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"))
                || PASSED_ON.iter().any(|name| semantic.is(name))
        }
    }
}
