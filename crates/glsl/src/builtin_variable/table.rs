//! The built-in variables and constants (GLSL 4.60 §7, and the extensions that add to it).

use chiaro_hir::Scalar::{F32, I32, U32, U64};
use chiaro_hir::{Flags, Precision, TypeId};
use chiaro_spirv::{BuiltIn as B, StorageClass};

use crate::attachment::TILE_SHADING;
use crate::availability::{ALWAYS, Api, Availability, NEVER, desktop, extension, since};
use crate::extension::Extension::{self, *};
use crate::mesh::NV_MESH;
use crate::resource_limits::Limit;
use crate::stage::Stages as S;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Length {
    None,
    Fixed(u32),
    Open,
    /// Open, up to the limit.
    Capped(Limit),
    Limit(Limit),
    /// In ESSL, a word for each 32 samples. Otherwise open.
    SampleWords,
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Alone(StorageClass),
    /// A member of `gl_PerVertex`, in and out.
    Vertex,
    /// A member of `gl_MeshPerPrimitiveEXT`.
    Primitive,
}

/// How a name shows the SPIR-V built-in behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Whole,
    /// The first two words of a mask, as one `uint64_t`.
    LowWords,
    Transposed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub name: &'static str,
    pub home: Home,
    pub element: TypeId,
    /// If there are any, `element` is a struct of these, with this name.
    pub fields: Option<&'static (&'static str, &'static [(&'static str, TypeId)])>,
    pub length: Length,
    pub built_in: Option<B>,
    pub flags: Flags,
    pub precision: Precision,
    pub view: View,
    pub availability: Availability,
}

const fn row(name: &'static str, home: Home, element: TypeId, built_in: Option<B>, availability: Availability) -> Row {
    let (length, flags, precision, view) = (Length::None, Flags::empty(), Precision::High, View::Whole);
    Row { name, home, element, fields: None, length, built_in, flags, precision, view, availability }
}

const INPUT: Home = Home::Alone(StorageClass::Input);
const OUTPUT: Home = Home::Alone(StorageClass::Output);

const fn input(name: &'static str, ty: TypeId, built_in: B, stages: S, availability: Availability) -> Row {
    row(name, INPUT, ty, Some(built_in), availability.only_in(stages))
}

const fn output(name: &'static str, ty: TypeId, built_in: B, stages: S, availability: Availability) -> Row {
    row(name, OUTPUT, ty, Some(built_in), availability.only_in(stages))
}

const fn vertex(name: &'static str, ty: TypeId, built_in: B, stages: S, availability: Availability) -> Row {
    row(name, Home::Vertex, ty, Some(built_in), availability.only_in(stages))
}

const fn primitive(name: &'static str, ty: TypeId, built_in: B) -> Row {
    row(name, Home::Primitive, ty, Some(built_in), MESH.or(&[NV_mesh_shader]).only_in(S::MESH))
        .with(Flags::PER_PRIMITIVE)
}

const fn subgroup(name: &'static str, ty: TypeId, built_in: B, extensions: &[Extension]) -> Row {
    input(name, ty, built_in, S::all(), extension(extensions))
}

const fn ray(name: &'static str, ty: TypeId, built_in: B, stages: S) -> Row {
    input(name, ty, built_in, stages, extension(&[EXT_ray_tracing]))
}

/// Of OpenGL's fixed-function pipeline.
const fn legacy(name: &'static str, home: Home, ty: TypeId, stages: S) -> Row {
    row(name, home, ty, None, LEGACY.only_in(stages))
}

const fn state(name: &'static str, ty: TypeId) -> Row {
    legacy(name, Home::Alone(StorageClass::UniformConstant), ty, S::all())
}

const fn state_struct(name: &'static str, fields: &'static (&str, &[(&str, TypeId)])) -> Row {
    Row { fields: Some(fields), ..state(name, TypeId::VOID) }
}

impl Row {
    const fn array(self, length: Length) -> Self {
        Self { length, ..self }
    }

    const fn each(self, limit: Limit) -> Self {
        self.array(Length::Limit(limit))
    }

    const fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    const fn medium(self) -> Self {
        Self { precision: Precision::Medium, ..self }
    }

    const fn seen_as(self, view: View) -> Self {
        Self { view, ..self }
    }

    const fn available(self, availability: Availability) -> Self {
        Self { availability, ..self }
    }
}

const BOOL: TypeId = TypeId::BOOL;
const INT: TypeId = TypeId::INT;
const UINT: TypeId = TypeId::UINT;
const FLOAT: TypeId = TypeId::FLOAT;
const VEC2: TypeId = TypeId::vector(F32, 2);
const VEC3: TypeId = TypeId::vector(F32, 3);
const VEC4: TypeId = TypeId::vector(F32, 4);
const UVEC3: TypeId = TypeId::vector(U32, 3);
const UVEC4: TypeId = TypeId::vector(U32, 4);
const MAT4: TypeId = TypeId::matrix(F32, 4, 4);
const MAT4X3: TypeId = TypeId::matrix(F32, 4, 3);
pub(super) const MASK: TypeId = TypeId::scalar(U64);

const LEGACY: Availability = desktop(110).until(150, NEVER).only_for(Api::NotSpirv);
const VULKAN: Availability = ALWAYS.only_for(Api::Vulkan);
const MESH: Availability = extension(&[EXT_mesh_shader]);
const COMPUTE: Availability = since(430, 310).or(&[ARB_compute_shader]);
const DRAW_PARAMETERS: Availability = extension(&[ARB_shader_draw_parameters]);
const SAMPLES: Availability = since(400, 320).or(&[ARB_sample_shading, ARB_gpu_shader5, OES_sample_variables]);
const GEOMETRY: &[Extension] = &[EXT_geometry_shader, OES_geometry_shader];
const LAYERED: Availability = extension(&[ARB_shader_viewport_layer_array, NV_viewport_array2]);
const STEREO: Availability = extension(&[NV_stereo_view_rendering]);
const PER_VIEW: Availability = extension(&[NVX_multiview_per_view_attributes]);
const CLIP: Availability = desktop(130).or(&[EXT_clip_cull_distance]);
const CULL: Availability = desktop(450).or(&[ARB_cull_distance, EXT_clip_cull_distance]);
const SHADING_RATE: Availability = extension(&[EXT_fragment_shading_rate]);
const BOUNDING_BOX: Row = row("gl_BoundingBox", OUTPUT, VEC4, None, since(NEVER, 320).only_in(S::CONTROL))
    .array(Length::Fixed(2))
    .with(Flags::PATCH);
const FRAGMENT_COLOR: Availability = ALWAYS.until(420, 300).only_in(S::FRAGMENT);
const BASIC: &[Extension] = &[KHR_shader_subgroup_basic];
const BALLOT: &[Extension] = &[KHR_shader_subgroup_ballot];
const OLD_BALLOT: &[Extension] = &[ARB_shader_ballot];
const VERTICES: S = S::VERTEX_PROCESSING.union(S::MESH);
const TRACED: S = S::HIT.union(S::MISS);
const SHADED: S = S::ANY_HIT.union(S::CLOSEST_HIT);
const NV_RAYS: Availability = extension(&[NV_ray_tracing]);
const CLUSTERS: Availability = extension(&[NV_cluster_acceleration_structure]);
const SPHERES: Availability = extension(&[NV_linear_swept_spheres]);
const MICROMAPS: Availability = extension(&[NV_displacement_micromap]);
const LAST_VERTEX: S = S::VERTEX.union(S::EVALUATION);

/// Of several rows with one name, the first that fits the stage is taken.
#[rustfmt::skip]
pub(super) static VARIABLES: &[Row] = &[
    input("gl_GlobalInvocationID", UVEC3, B::GlobalInvocationId, S::WORKGROUP, COMPUTE),
    input("gl_LocalInvocationID", UVEC3, B::LocalInvocationId, S::WORKGROUP, COMPUTE),
    input("gl_LocalInvocationIndex", UINT, B::LocalInvocationIndex, S::WORKGROUP, COMPUTE),
    input("gl_WorkGroupID", UVEC3, B::WorkgroupId, S::WORKGROUP, COMPUTE),
    input("gl_NumWorkGroups", UVEC3, B::NumWorkgroups, S::WORKGROUP, COMPUTE),

    vertex("gl_Position", VEC4, B::Position, VERTICES, ALWAYS),
    vertex("gl_PointSize", FLOAT, B::PointSize, S::VERTEX.union(S::MESH), ALWAYS),
    vertex("gl_PointSize", FLOAT, B::PointSize, S::GEOMETRY, desktop(0).or(&[EXT_geometry_point_size, OES_geometry_point_size])),
    vertex("gl_PointSize", FLOAT, B::PointSize, S::TESSELLATION, desktop(0).or(&[EXT_tessellation_point_size, OES_tessellation_point_size])),
    vertex("gl_ClipDistance", FLOAT, B::ClipDistance, VERTICES, CLIP.or(&[EXT_mesh_shader, NV_mesh_shader])).array(Length::Capped(Limit::MaxClipDistances)),
    vertex("gl_CullDistance", FLOAT, B::CullDistance, VERTICES, CULL.or(&[EXT_mesh_shader, NV_mesh_shader])).array(Length::Capped(Limit::MaxCullDistances)),

    input("gl_VertexIndex", INT, B::VertexIndex, S::VERTEX, VULKAN),
    input("gl_InstanceIndex", INT, B::InstanceIndex, S::VERTEX, VULKAN),
    input("gl_VertexID", INT, B::VertexId, S::VERTEX, since(130, 300).only_for(Api::NotVulkan)),
    input("gl_InstanceID", INT, B::InstanceId, S::VERTEX, since(140, 300).or(&[ARB_draw_instanced, EXT_draw_instanced]).only_for(Api::NotVulkan)),
    input("gl_InstanceIDARB", INT, B::InstanceId, S::VERTEX, extension(&[ARB_draw_instanced]).only_for(Api::NotVulkan)),
    input("gl_BaseVertex", INT, B::BaseVertex, S::VERTEX, desktop(460)),
    input("gl_BaseInstance", INT, B::BaseInstance, S::VERTEX, desktop(460)),
    input("gl_DrawID", INT, B::DrawIndex, S::VERTEX.union(S::TASK).union(S::MESH), desktop(460)),
    input("gl_BaseVertexARB", INT, B::BaseVertex, S::VERTEX, DRAW_PARAMETERS),
    input("gl_BaseInstanceARB", INT, B::BaseInstance, S::VERTEX, DRAW_PARAMETERS),
    input("gl_DrawIDARB", INT, B::DrawIndex, S::VERTEX.union(S::TASK).union(S::MESH), DRAW_PARAMETERS),
    output("gl_PrimitiveShadingRateEXT", INT, B::PrimitiveShadingRateKHR, S::VERTEX.union(S::GEOMETRY), SHADING_RATE),

    input("gl_PatchVerticesIn", INT, B::PatchVertices, S::TESSELLATION, ALWAYS),
    input("gl_PrimitiveID", INT, B::PrimitiveId, S::TESSELLATION.union(S::HIT), ALWAYS),
    input("gl_InvocationID", INT, B::InvocationId, S::CONTROL, ALWAYS),
    input("gl_TessCoord", VEC3, B::TessCoord, S::EVALUATION, ALWAYS),
    output("gl_TessLevelOuter", FLOAT, B::TessLevelOuter, S::CONTROL, ALWAYS).array(Length::Fixed(4)).with(Flags::PATCH),
    output("gl_TessLevelInner", FLOAT, B::TessLevelInner, S::CONTROL, ALWAYS).array(Length::Fixed(2)).with(Flags::PATCH),
    input("gl_TessLevelOuter", FLOAT, B::TessLevelOuter, S::EVALUATION, ALWAYS).array(Length::Fixed(4)).with(Flags::PATCH),
    input("gl_TessLevelInner", FLOAT, B::TessLevelInner, S::EVALUATION, ALWAYS).array(Length::Fixed(2)).with(Flags::PATCH),
    BOUNDING_BOX,
    Row { name: "gl_BoundingBoxEXT", ..BOUNDING_BOX }.available(extension(&[EXT_primitive_bounding_box]).only_in(S::CONTROL)),
    Row { name: "gl_BoundingBoxOES", ..BOUNDING_BOX }.available(extension(&[OES_primitive_bounding_box]).only_in(S::CONTROL)),

    input("gl_PrimitiveIDIn", INT, B::PrimitiveId, S::GEOMETRY, ALWAYS),
    input("gl_InvocationID", INT, B::InvocationId, S::GEOMETRY, since(400, 310).or(&[ARB_gpu_shader5])),
    output("gl_PrimitiveID", INT, B::PrimitiveId, S::GEOMETRY, ALWAYS),
    output("gl_Layer", INT, B::Layer, S::GEOMETRY, ALWAYS),
    output("gl_ViewportIndex", INT, B::ViewportIndex, S::GEOMETRY, desktop(410).or(&[ARB_viewport_array])),
    output("gl_Layer", INT, B::Layer, LAST_VERTEX, LAYERED),
    output("gl_Layer", INT, B::Layer, S::CONTROL, extension(&[NV_viewport_array2])),
    output("gl_ViewportIndex", INT, B::ViewportIndex, S::CONTROL, extension(&[NV_viewport_array2])),
    vertex("gl_ViewportMask", INT, B::ViewportMaskNV, S::VERTEX_PROCESSING, extension(&[NV_viewport_array2])).array(Length::Open),
    vertex("gl_SecondaryPositionNV", VEC4, B::SecondaryPositionNV, S::VERTEX_PROCESSING, STEREO),
    vertex("gl_SecondaryViewportMaskNV", INT, B::SecondaryViewportMaskNV, S::VERTEX_PROCESSING, STEREO).array(Length::Open),
    vertex("gl_PositionPerViewNV", VEC4, B::PositionPerViewNV, S::VERTEX_PROCESSING, PER_VIEW).array(Length::Open),
    vertex("gl_ViewportMaskPerViewNV", INT, B::ViewportMaskPerViewNV, S::VERTEX_PROCESSING, PER_VIEW).array(Length::Open),
    output("gl_ViewportIndex", INT, B::ViewportIndex, LAST_VERTEX, LAYERED),

    input("gl_FragCoord", VEC4, B::FragCoord, S::FRAGMENT, ALWAYS),
    input("gl_FrontFacing", BOOL, B::FrontFacing, S::FRAGMENT, ALWAYS),
    input("gl_PointCoord", VEC2, B::PointCoord, S::FRAGMENT, ALWAYS).medium(),
    input("gl_ClipDistance", FLOAT, B::ClipDistance, S::FRAGMENT, CLIP).array(Length::Capped(Limit::MaxClipDistances)),
    input("gl_CullDistance", FLOAT, B::CullDistance, S::FRAGMENT, CULL).array(Length::Capped(Limit::MaxCullDistances)),
    input("gl_PrimitiveID", INT, B::PrimitiveId, S::FRAGMENT, since(150, 320).or(GEOMETRY)),
    input("gl_Layer", INT, B::Layer, S::FRAGMENT, since(430, 320).or(GEOMETRY)),
    input("gl_ViewportIndex", INT, B::ViewportIndex, S::FRAGMENT, desktop(430)),
    input("gl_SampleID", INT, B::SampleId, S::FRAGMENT, SAMPLES).medium(),
    input("gl_SamplePosition", VEC2, B::SamplePosition, S::FRAGMENT, SAMPLES).medium(),
    input("gl_SampleMaskIn", INT, B::SampleMask, S::FRAGMENT, SAMPLES).array(Length::SampleWords),
    output("gl_SampleMask", INT, B::SampleMask, S::FRAGMENT, SAMPLES).array(Length::SampleWords),
    state("gl_NumSamples", INT).available(SAMPLES.only_for(Api::NotSpirv).only_in(S::FRAGMENT)),
    input("gl_HelperInvocation", BOOL, B::HelperInvocation, S::FRAGMENT, since(450, 310)),
    output("gl_FragDepth", FLOAT, B::FragDepth, S::FRAGMENT, since(110, 300)),
    output("gl_FragDepthEXT", FLOAT, B::FragDepth, S::FRAGMENT, extension(&[EXT_frag_depth]).until(NEVER, 300)),
    output("gl_FragStencilRefARB", INT, B::FragStencilRefEXT, S::FRAGMENT, extension(&[ARB_shader_stencil_export])),
    row("gl_FragColor", OUTPUT, VEC4, None, FRAGMENT_COLOR).medium(),
    row("gl_FragData", OUTPUT, VEC4, None, FRAGMENT_COLOR).each(Limit::MaxDrawBuffers).medium(),
    row("gl_SecondaryFragColorEXT", OUTPUT, VEC4, None, extension(&[EXT_blend_func_extended]).until(NEVER, 300).only_in(S::FRAGMENT)).medium(),
    row("gl_SecondaryFragDataEXT", OUTPUT, VEC4, None, extension(&[EXT_blend_func_extended]).until(NEVER, 300).only_in(S::FRAGMENT)).each(Limit::MaxDualSourceDrawBuffersEXT).medium(),
    input("gl_ShadingRateEXT", INT, B::ShadingRateKHR, S::FRAGMENT, SHADING_RATE),
    input("gl_FragSizeEXT", TypeId::vector(I32, 2), B::FragSizeEXT, S::FRAGMENT, extension(&[EXT_fragment_invocation_density])),
    input("gl_FragInvocationCountEXT", INT, B::FragInvocationCountEXT, S::FRAGMENT, extension(&[EXT_fragment_invocation_density])),
    input("gl_BaryCoordEXT", VEC3, B::BaryCoordKHR, S::FRAGMENT, extension(&[EXT_fragment_shader_barycentric])),
    input("gl_BaryCoordNoPerspEXT", VEC3, B::BaryCoordNoPerspKHR, S::FRAGMENT, extension(&[EXT_fragment_shader_barycentric])),
    input("gl_BaryCoordNV", VEC3, B::BaryCoordKHR, S::FRAGMENT, extension(&[NV_fragment_shader_barycentric])),
    input("gl_BaryCoordNoPerspNV", VEC3, B::BaryCoordNoPerspKHR, S::FRAGMENT, extension(&[NV_fragment_shader_barycentric])),

    input("gl_ViewIndex", INT, B::ViewIndex, VERTICES.union(S::FRAGMENT), extension(&[EXT_multiview])),
    input("gl_ViewID_OVR", UINT, B::ViewIndex, S::VERTEX_PROCESSING.union(S::FRAGMENT), extension(&[OVR_multiview])),
    input("gl_DeviceIndex", INT, B::DeviceIndex, S::all(), extension(&[EXT_device_group])),

    subgroup("gl_SubgroupSize", UINT, B::SubgroupSize, BASIC).medium(),
    subgroup("gl_SubgroupInvocationID", UINT, B::SubgroupLocalInvocationId, BASIC).medium(),
    input("gl_SubgroupID", UINT, B::SubgroupId, S::WORKGROUP, extension(BASIC)),
    input("gl_NumSubgroups", UINT, B::NumSubgroups, S::WORKGROUP, extension(BASIC)),
    subgroup("gl_SubgroupEqMask", UVEC4, B::SubgroupEqMask, BALLOT),
    subgroup("gl_SubgroupGeMask", UVEC4, B::SubgroupGeMask, BALLOT),
    subgroup("gl_SubgroupGtMask", UVEC4, B::SubgroupGtMask, BALLOT),
    subgroup("gl_SubgroupLeMask", UVEC4, B::SubgroupLeMask, BALLOT),
    subgroup("gl_SubgroupLtMask", UVEC4, B::SubgroupLtMask, BALLOT),
    subgroup("gl_SubGroupSizeARB", UINT, B::SubgroupSize, OLD_BALLOT),
    subgroup("gl_SubGroupInvocationARB", UINT, B::SubgroupLocalInvocationId, OLD_BALLOT),
    subgroup("gl_SubGroupEqMaskARB", UVEC4, B::SubgroupEqMask, OLD_BALLOT).seen_as(View::LowWords),
    subgroup("gl_SubGroupGeMaskARB", UVEC4, B::SubgroupGeMask, OLD_BALLOT).seen_as(View::LowWords),
    subgroup("gl_SubGroupGtMaskARB", UVEC4, B::SubgroupGtMask, OLD_BALLOT).seen_as(View::LowWords),
    subgroup("gl_SubGroupLeMaskARB", UVEC4, B::SubgroupLeMask, OLD_BALLOT).seen_as(View::LowWords),
    subgroup("gl_SubGroupLtMaskARB", UVEC4, B::SubgroupLtMask, OLD_BALLOT).seen_as(View::LowWords),
    subgroup("gl_CoreIDARM", UINT, B::CoreIDARM, &[ARM_shader_core_builtins]),
    subgroup("gl_CoreCountARM", UINT, B::CoreCountARM, &[ARM_shader_core_builtins]),
    subgroup("gl_CoreMaxIDARM", UINT, B::CoreMaxIDARM, &[ARM_shader_core_builtins]),
    subgroup("gl_WarpIDARM", UINT, B::WarpIDARM, &[ARM_shader_core_builtins]),
    subgroup("gl_WarpMaxIDARM", UINT, B::WarpMaxIDARM, &[ARM_shader_core_builtins]),
    row("gl_TileOffsetQCOM", INPUT, TypeId::vector(U32, 2), Some(B::TileOffsetQCOM), TILE_SHADING),
    row("gl_TileDimensionQCOM", INPUT, UVEC3, Some(B::TileDimensionQCOM), TILE_SHADING),
    row("gl_TileApronSizeQCOM", INPUT, TypeId::vector(U32, 2), Some(B::TileApronSizeQCOM), TILE_SHADING),
    subgroup("gl_WarpsPerSMNV", UINT, B::WarpsPerSMNV, &[NV_shader_sm_builtins]),
    subgroup("gl_SMCountNV", UINT, B::SMCountNV, &[NV_shader_sm_builtins]),
    subgroup("gl_WarpIDNV", UINT, B::WarpIDNV, &[NV_shader_sm_builtins]),
    subgroup("gl_SMIDNV", UINT, B::SMIDNV, &[NV_shader_sm_builtins]),

    primitive("gl_PrimitiveID", INT, B::PrimitiveId),
    primitive("gl_Layer", INT, B::Layer),
    primitive("gl_ViewportIndex", INT, B::ViewportIndex),
    primitive("gl_CullPrimitiveEXT", BOOL, B::CullPrimitiveEXT).available(MESH.only_in(S::MESH)),
    primitive("gl_PrimitiveShadingRateEXT", INT, B::PrimitiveShadingRateKHR).available(SHADING_RATE.only_in(S::MESH)),
    primitive("gl_ViewportMask", INT, B::ViewportMaskNV).available(NV_MESH.only_in(S::MESH)).array(Length::Open),
    primitive("gl_LayerPerViewNV", INT, B::LayerPerViewNV).available(NV_MESH.only_in(S::MESH)).with(Flags::PER_VIEW),
    primitive("gl_ViewportMaskPerViewNV", INT, B::ViewportMaskPerViewNV).available(NV_MESH.only_in(S::MESH)).array(Length::Open).with(Flags::PER_VIEW),
    vertex("gl_PositionPerViewNV", VEC4, B::PositionPerViewNV, S::MESH, NV_MESH).with(Flags::PER_VIEW),
    vertex("gl_ClipDistancePerViewNV", FLOAT, B::ClipDistancePerViewNV, S::MESH, NV_MESH).array(Length::Capped(Limit::MaxClipDistances)).with(Flags::PER_VIEW),
    vertex("gl_CullDistancePerViewNV", FLOAT, B::CullDistancePerViewNV, S::MESH, NV_MESH).array(Length::Capped(Limit::MaxCullDistances)).with(Flags::PER_VIEW),
    output("gl_TaskCountNV", UINT, B::TaskCountNV, S::TASK, NV_MESH),
    output("gl_PrimitiveCountNV", UINT, B::PrimitiveCountNV, S::MESH, NV_MESH),
    output("gl_PrimitiveIndicesNV", UINT, B::PrimitiveIndicesNV, S::MESH, NV_MESH).array(Length::Open),
    input("gl_MeshViewCountNV", UINT, B::MeshViewCountNV, S::TASK.union(S::MESH), NV_MESH),
    input("gl_MeshViewIndicesNV", UINT, B::MeshViewIndicesNV, S::TASK.union(S::MESH), NV_MESH).each(Limit::MaxMeshViewCountNV),
    output("gl_PrimitivePointIndicesEXT", UINT, B::PrimitivePointIndicesEXT, S::MESH, MESH).array(Length::Open),
    output("gl_PrimitiveLineIndicesEXT", TypeId::vector(U32, 2), B::PrimitiveLineIndicesEXT, S::MESH, MESH).array(Length::Open),
    output("gl_PrimitiveTriangleIndicesEXT", UVEC3, B::PrimitiveTriangleIndicesEXT, S::MESH, MESH).array(Length::Open),

    ray("gl_LaunchIDEXT", UVEC3, B::LaunchIdKHR, S::RAY_TRACING),
    ray("gl_LaunchSizeEXT", UVEC3, B::LaunchSizeKHR, S::RAY_TRACING),
    input("gl_InstanceID", INT, B::InstanceId, S::HIT, ALWAYS),
    ray("gl_InstanceCustomIndexEXT", INT, B::InstanceCustomIndexKHR, S::HIT),
    ray("gl_GeometryIndexEXT", INT, B::RayGeometryIndexKHR, S::HIT),
    ray("gl_WorldRayOriginEXT", VEC3, B::WorldRayOriginKHR, TRACED),
    ray("gl_WorldRayDirectionEXT", VEC3, B::WorldRayDirectionKHR, TRACED),
    ray("gl_ObjectRayOriginEXT", VEC3, B::ObjectRayOriginKHR, S::HIT),
    ray("gl_ObjectRayDirectionEXT", VEC3, B::ObjectRayDirectionKHR, S::HIT),
    ray("gl_RayTminEXT", FLOAT, B::RayTminKHR, TRACED),
    ray("gl_RayTmaxEXT", FLOAT, B::RayTmaxKHR, TRACED),
    ray("gl_HitTEXT", FLOAT, B::RayTmaxKHR, SHADED),
    ray("gl_HitKindEXT", UINT, B::HitKindKHR, SHADED),
    ray("gl_IncomingRayFlagsEXT", UINT, B::IncomingRayFlagsKHR, TRACED),
    ray("gl_ObjectToWorldEXT", MAT4X3, B::ObjectToWorldKHR, S::HIT),
    ray("gl_WorldToObjectEXT", MAT4X3, B::WorldToObjectKHR, S::HIT),
    ray("gl_ObjectToWorld3x4EXT", MAT4X3, B::ObjectToWorldKHR, S::HIT).seen_as(View::Transposed),
    ray("gl_WorldToObject3x4EXT", MAT4X3, B::WorldToObjectKHR, S::HIT).seen_as(View::Transposed),
    input("gl_CullMaskEXT", UINT, B::CullMaskKHR, TRACED, extension(&[EXT_ray_cull_mask])),
    input("gl_HitTriangleVertexPositionsEXT", VEC3, B::HitTriangleVertexPositionsKHR, SHADED, extension(&[EXT_ray_tracing_position_fetch])).array(Length::Fixed(3)),
    input("gl_LaunchIDNV", UVEC3, B::LaunchIdKHR, S::RAY_TRACING, NV_RAYS),
    input("gl_LaunchSizeNV", UVEC3, B::LaunchSizeKHR, S::RAY_TRACING, NV_RAYS),
    input("gl_InstanceCustomIndexNV", INT, B::InstanceCustomIndexKHR, S::HIT, NV_RAYS),
    input("gl_WorldRayOriginNV", VEC3, B::WorldRayOriginKHR, TRACED, NV_RAYS),
    input("gl_WorldRayDirectionNV", VEC3, B::WorldRayDirectionKHR, TRACED, NV_RAYS),
    input("gl_ObjectRayOriginNV", VEC3, B::ObjectRayOriginKHR, TRACED, NV_RAYS),
    input("gl_ObjectRayDirectionNV", VEC3, B::ObjectRayDirectionKHR, TRACED, NV_RAYS),
    input("gl_RayTminNV", FLOAT, B::RayTminKHR, TRACED, NV_RAYS),
    input("gl_RayTmaxNV", FLOAT, B::RayTmaxKHR, TRACED, NV_RAYS),
    input("gl_HitTNV", FLOAT, B::RayTmaxKHR, SHADED, NV_RAYS),
    input("gl_HitKindNV", UINT, B::HitKindKHR, SHADED, NV_RAYS),
    input("gl_IncomingRayFlagsNV", UINT, B::IncomingRayFlagsKHR, TRACED, NV_RAYS),
    input("gl_ObjectToWorldNV", MAT4X3, B::ObjectToWorldKHR, S::HIT, NV_RAYS),
    input("gl_WorldToObjectNV", MAT4X3, B::WorldToObjectKHR, S::HIT, NV_RAYS),
    input("gl_CurrentRayTimeNV", FLOAT, B::CurrentRayTimeNV, TRACED, extension(&[NV_ray_tracing_motion_blur])),
    input("gl_ClusterIDNV", INT, B::ClusterIDNV, SHADED, CLUSTERS),
    input("gl_HitIsSphereNV", BOOL, B::HitIsSphereNV, SHADED, SPHERES),
    input("gl_HitIsLSSNV", BOOL, B::HitIsLSSNV, SHADED, SPHERES),
    input("gl_HitSpherePositionNV", VEC3, B::HitSpherePositionNV, SHADED, SPHERES),
    input("gl_HitSphereRadiusNV", FLOAT, B::HitSphereRadiusNV, SHADED, SPHERES),
    input("gl_HitLSSPositionsNV", VEC3, B::HitLSSPositionsNV, SHADED, SPHERES).array(Length::Fixed(2)),
    input("gl_HitLSSRadiiNV", FLOAT, B::HitLSSRadiiNV, SHADED, SPHERES).array(Length::Fixed(2)),
    input("gl_HitMicroTriangleVertexPositionsNV", VEC3, B::HitMicroTriangleVertexPositionsNV, SHADED, MICROMAPS).array(Length::Fixed(3)),
    input("gl_HitMicroTriangleVertexBarycentricsNV", VEC2, B::HitMicroTriangleVertexBarycentricsNV, SHADED, MICROMAPS).array(Length::Fixed(3)),
    input("gl_HitKindFrontFacingMicroTriangleNV", UINT, B::HitKindFrontFacingMicroTriangleNV, S::all(), MICROMAPS),
    input("gl_HitKindBackFacingMicroTriangleNV", UINT, B::HitKindBackFacingMicroTriangleNV, S::all(), MICROMAPS),

    state_struct("gl_DepthRange", &("gl_DepthRangeParameters", &[("near", FLOAT), ("far", FLOAT), ("diff", FLOAT)])).available(ALWAYS.only_for(Api::NotSpirv)),

    legacy("gl_Vertex", INPUT, VEC4, S::VERTEX),
    legacy("gl_Normal", INPUT, VEC3, S::VERTEX),
    legacy("gl_Color", INPUT, VEC4, S::VERTEX.union(S::FRAGMENT)),
    legacy("gl_SecondaryColor", INPUT, VEC4, S::VERTEX.union(S::FRAGMENT)),
    legacy("gl_FogCoord", INPUT, FLOAT, S::VERTEX),
    legacy("gl_MultiTexCoord0", INPUT, VEC4, S::VERTEX),
    legacy("gl_MultiTexCoord1", INPUT, VEC4, S::VERTEX),
    legacy("gl_MultiTexCoord2", INPUT, VEC4, S::VERTEX),
    legacy("gl_MultiTexCoord3", INPUT, VEC4, S::VERTEX),
    legacy("gl_MultiTexCoord4", INPUT, VEC4, S::VERTEX),
    legacy("gl_MultiTexCoord5", INPUT, VEC4, S::VERTEX),
    legacy("gl_MultiTexCoord6", INPUT, VEC4, S::VERTEX),
    legacy("gl_MultiTexCoord7", INPUT, VEC4, S::VERTEX),
    legacy("gl_ClipVertex", Home::Vertex, VEC4, S::VERTEX_PROCESSING),
    legacy("gl_FrontColor", Home::Vertex, VEC4, S::VERTEX_PROCESSING),
    legacy("gl_BackColor", Home::Vertex, VEC4, S::VERTEX_PROCESSING),
    legacy("gl_FrontSecondaryColor", Home::Vertex, VEC4, S::VERTEX_PROCESSING),
    legacy("gl_BackSecondaryColor", Home::Vertex, VEC4, S::VERTEX_PROCESSING),
    legacy("gl_TexCoord", Home::Vertex, VEC4, S::VERTEX_PROCESSING).array(Length::Capped(Limit::MaxTextureCoords)),
    legacy("gl_FogFragCoord", Home::Vertex, FLOAT, S::VERTEX_PROCESSING),
    legacy("gl_TexCoord", INPUT, VEC4, S::FRAGMENT).array(Length::Capped(Limit::MaxTextureCoords)),
    legacy("gl_FogFragCoord", INPUT, FLOAT, S::FRAGMENT),
    state("gl_ModelViewMatrix", MAT4),
    state("gl_ModelViewMatrixInverse", MAT4),
    state("gl_ModelViewMatrixTranspose", MAT4),
    state("gl_ModelViewMatrixInverseTranspose", MAT4),
    state("gl_ProjectionMatrix", MAT4),
    state("gl_ProjectionMatrixInverse", MAT4),
    state("gl_ProjectionMatrixTranspose", MAT4),
    state("gl_ProjectionMatrixInverseTranspose", MAT4),
    state("gl_ModelViewProjectionMatrix", MAT4),
    state("gl_ModelViewProjectionMatrixInverse", MAT4),
    state("gl_ModelViewProjectionMatrixTranspose", MAT4),
    state("gl_ModelViewProjectionMatrixInverseTranspose", MAT4),
    state("gl_TextureMatrix", MAT4).each(Limit::MaxTextureCoords),
    state("gl_TextureMatrixInverse", MAT4).each(Limit::MaxTextureCoords),
    state("gl_TextureMatrixTranspose", MAT4).each(Limit::MaxTextureCoords),
    state("gl_TextureMatrixInverseTranspose", MAT4).each(Limit::MaxTextureCoords),
    state("gl_NormalMatrix", TypeId::matrix(F32, 3, 3)),
    state("gl_NormalScale", FLOAT),
    state("gl_ClipPlane", VEC4).each(Limit::MaxClipPlanes),
    state("gl_TextureEnvColor", VEC4).each(Limit::MaxTextureImageUnits),
    state("gl_EyePlaneS", VEC4).each(Limit::MaxTextureCoords),
    state("gl_EyePlaneT", VEC4).each(Limit::MaxTextureCoords),
    state("gl_EyePlaneR", VEC4).each(Limit::MaxTextureCoords),
    state("gl_EyePlaneQ", VEC4).each(Limit::MaxTextureCoords),
    state("gl_ObjectPlaneS", VEC4).each(Limit::MaxTextureCoords),
    state("gl_ObjectPlaneT", VEC4).each(Limit::MaxTextureCoords),
    state("gl_ObjectPlaneR", VEC4).each(Limit::MaxTextureCoords),
    state("gl_ObjectPlaneQ", VEC4).each(Limit::MaxTextureCoords),
    state_struct("gl_Point", &POINT),
    state_struct("gl_FrontMaterial", &MATERIAL),
    state_struct("gl_BackMaterial", &MATERIAL),
    state_struct("gl_LightSource", &LIGHT_SOURCE).each(Limit::MaxLights),
    state_struct("gl_LightModel", &("gl_LightModelParameters", &[("ambient", VEC4)])),
    state_struct("gl_FrontLightModelProduct", &MODEL_PRODUCTS),
    state_struct("gl_BackLightModelProduct", &MODEL_PRODUCTS),
    state_struct("gl_FrontLightProduct", &LIGHT_PRODUCTS).each(Limit::MaxLights),
    state_struct("gl_BackLightProduct", &LIGHT_PRODUCTS).each(Limit::MaxLights),
    state_struct("gl_Fog", &("gl_FogParameters", &[("color", VEC4), ("density", FLOAT), ("start", FLOAT), ("end", FLOAT), ("scale", FLOAT)])),
];

type Fields = (&'static str, &'static [(&'static str, TypeId)]);

const MODEL_PRODUCTS: Fields = ("gl_LightModelProducts", &[("sceneColor", VEC4)]);
const LIGHT_PRODUCTS: Fields = ("gl_LightProducts", &[("ambient", VEC4), ("diffuse", VEC4), ("specular", VEC4)]);
#[rustfmt::skip]
const MATERIAL: Fields = ("gl_MaterialParameters", &[
    ("emission", VEC4), ("ambient", VEC4), ("diffuse", VEC4), ("specular", VEC4), ("shininess", FLOAT),
]);
#[rustfmt::skip]
const POINT: Fields = ("gl_PointParameters", &[
    ("size", FLOAT), ("sizeMin", FLOAT), ("sizeMax", FLOAT), ("fadeThresholdSize", FLOAT),
    ("distanceConstantAttenuation", FLOAT), ("distanceLinearAttenuation", FLOAT), ("distanceQuadraticAttenuation", FLOAT),
]);
#[rustfmt::skip]
const LIGHT_SOURCE: Fields = ("gl_LightSourceParameters", &[
    ("ambient", VEC4), ("diffuse", VEC4), ("specular", VEC4), ("position", VEC4), ("halfVector", VEC4),
    ("spotDirection", VEC3), ("spotExponent", FLOAT), ("spotCutoff", FLOAT), ("spotCosCutoff", FLOAT),
    ("constantAttenuation", FLOAT), ("linearAttenuation", FLOAT), ("quadraticAttenuation", FLOAT),
]);

/// The name of a variable that holds a built-in block, the block's name, its class, its members and its stages.
pub(super) type BlockRow = (&'static str, &'static str, StorageClass, Home, S);

#[rustfmt::skip]
pub(super) static BLOCKS: &[BlockRow] = &[
    ("", "gl_PerVertex", StorageClass::Output, Home::Vertex, LAST_VERTEX.union(S::GEOMETRY)),
    ("gl_in", "gl_PerVertex", StorageClass::Input, Home::Vertex, S::TESSELLATION.union(S::GEOMETRY)),
    ("gl_out", "gl_PerVertex", StorageClass::Output, Home::Vertex, S::CONTROL),
    ("gl_MeshVerticesNV", "gl_MeshPerVertexNV", StorageClass::Output, Home::Vertex, S::MESH),
    ("gl_MeshPrimitivesNV", "gl_MeshPerPrimitiveNV", StorageClass::Output, Home::Primitive, S::MESH),
    ("gl_MeshVerticesEXT", "gl_MeshPerVertexEXT", StorageClass::Output, Home::Vertex, S::MESH),
    ("gl_MeshPrimitivesEXT", "gl_MeshPerPrimitiveEXT", StorageClass::Output, Home::Primitive, S::MESH),
];

/// Families of named numbers: what stands before and after each name, their type, where they exist, and the names.
pub(super) type ConstantFamily = (&'static str, &'static str, TypeId, Availability, &'static [(&'static str, u32)]);

const SCOPES: Availability = extension(&[KHR_memory_scope_semantics, KHR_cooperative_matrix]);
const RAYS: Availability = extension(&[EXT_ray_tracing, EXT_ray_query]);
const QUERIES: Availability = extension(&[EXT_ray_query]);
const MATRICES: Availability = extension(&[KHR_cooperative_matrix]);
const VECTORS: Availability = extension(&[NV_cooperative_vector]);
const MATRICES_2: Availability = extension(&[NV_cooperative_matrix2]);

#[rustfmt::skip]
const RAY_FLAGS: &[(&str, u32)] = &[
    ("None", 0), ("Opaque", 1), ("NoOpaque", 2), ("TerminateOnFirstHit", 4), ("SkipClosestHitShader", 8),
    ("CullBackFacingTriangles", 16), ("CullFrontFacingTriangles", 32), ("CullOpaque", 64), ("CullNoOpaque", 128),
];

#[rustfmt::skip]
pub(super) static CONSTANTS: &[ConstantFamily] = &[
    ("gl_Scope", "", INT, SCOPES, &[("Device", 1), ("Workgroup", 2), ("Subgroup", 3), ("Invocation", 4), ("QueueFamily", 5), ("ShaderCallEXT", 6)]),
    ("gl_Semantics", "", INT, SCOPES, &[
        ("Relaxed", 0), ("Acquire", 2), ("Release", 4), ("AcquireRelease", 8), ("MakeAvailable", 0x2000), ("MakeVisible", 0x4000), ("Volatile", 0x8000),
    ]),
    ("gl_StorageSemantics", "", INT, SCOPES, &[("None", 0), ("Buffer", 0x40), ("Shared", 0x100), ("Image", 0x800), ("Output", 0x1000)]),
    ("gl_Matrix", "", INT, MATRICES, &[("UseA", 0), ("UseB", 1), ("UseAccumulator", 2), ("OperandsSaturatingAccumulation", 0x10)]),
    ("gl_CooperativeMatrixLayout", "", INT, MATRICES, &[("RowMajor", 0), ("ColumnMajor", 1), ("RowBlockedInterleavedARM", 4202), ("ColumnBlockedInterleavedARM", 4203)]),
    ("gl_CooperativeMatrixReduce", "NV", INT, MATRICES_2, &[("Row", 1), ("Column", 2), ("RowAndColumn", 3), ("2x2", 4)]),
    ("gl_CooperativeMatrixClampMode", "NV", INT, MATRICES_2, &[("Undefined", 0), ("Constant", 1), ("ClampToEdge", 2), ("Repeat", 3), ("MirrorRepeat", 4)]),
    ("gl_ComponentType", "NV", INT, VECTORS, &[
        ("Float16", 0), ("Float32", 1), ("Float64", 2), ("SignedInt8", 3), ("SignedInt16", 4), ("SignedInt32", 5), ("SignedInt64", 6),
        ("UnsignedInt8", 7), ("UnsignedInt16", 8), ("UnsignedInt32", 9), ("UnsignedInt64", 10),
        ("SignedInt8Packed", 1000491000), ("UnsignedInt8Packed", 1000491001), ("FloatE4M3", 1000491002), ("FloatE5M2", 1000491003),
    ]),
    ("gl_CooperativeVectorMatrixLayout", "NV", INT, VECTORS, &[("RowMajor", 0), ("ColumnMajor", 1), ("InferencingOptimal", 2), ("TrainingOptimal", 3)]),
    ("gl_TensorOperands", "ARM", UINT, extension(&[ARM_tensors]), &[("NonTemporal", 1), ("OutOfBoundsValue", 2)]),
    ("gl_ShadingRateFlag", "PixelsEXT", INT, SHADING_RATE, &[("2Vertical", 1), ("4Vertical", 2), ("2Horizontal", 4), ("4Horizontal", 8)]),
    ("gl_RayFlags", "EXT", UINT, RAYS, RAY_FLAGS),
    ("gl_RayFlags", "NV", UINT, NV_RAYS, RAY_FLAGS),
    ("gl_RayFlags", "NV", UINT, SPHERES, &[("SkipBuiltinPrimitives", 256)]),
    ("gl_RayFlags", "EXT", UINT, extension(&[EXT_opacity_micromap]), &[("ForceOpacityMicromap2State", 1024)]),
    ("gl_ClusterID", "NV", INT, CLUSTERS, &[("None", u32::MAX)]),
    ("gl_RayFlagsSkip", "EXT", UINT, extension(&[EXT_ray_flags_primitive_culling]), &[("Triangles", 256), ("AABB", 512)]),
    ("gl_HitKind", "FacingTriangleEXT", UINT, RAYS, &[("Front", 0xfe), ("Back", 0xff)]),
    ("gl_RayQueryCommittedIntersection", "EXT", UINT, QUERIES, &[("None", 0), ("Triangle", 1), ("Generated", 2)]),
    ("gl_RayQueryCandidateIntersection", "EXT", UINT, QUERIES, &[("Triangle", 0), ("AABB", 1)]),
    ("gl_RayQuery", "IntersectionEXT", UINT, QUERIES, &[("Candidate", 0), ("Committed", 1)]),
];
