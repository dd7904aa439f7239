//! Ray tracing pipelines and ray queries (GL_EXT_ray_tracing, GL_EXT_ray_query), and NVIDIA's additions to them.

use chiaro_hir::Scalar;
use chiaro_spirv::Op;

use super::operation::Operation::Core;
use super::row::*;
use crate::availability::{Availability, extension};
use crate::extension::Extension::*;
use crate::stage::Stages;

const PIPELINE: Availability = extension(&[EXT_ray_tracing]);
pub(super) const TRACING: Stages = Stages::RAY_GENERATION.union(Stages::CLOSEST_HIT).union(Stages::MISS);

pub(super) const SCENE: Term = opaque(Op::TypeAccelerationStructureKHR);
pub(super) const QUERY: Term = opaque(Op::TypeRayQueryKHR).with(Role::Reference);
/// The origin, the least distance, the direction and the greatest distance.
pub(super) const RAY: &[Term] = &[VEC3, FLOAT, VEC3, FLOAT];
pub(super) const PAYLOAD: Term = INT.with(Role::Location(Located::Payload));

/// The scene, the flags, the mask, the offset and stride of the hit record, the miss record, and the ray.
pub(super) const TRACE: &[Term] = &[SCENE, UINT, UINT, UINT, UINT, UINT, VEC3, FLOAT, VEC3, FLOAT];

const fn nvidia(parameters: &[Term], result: Term, op: Op, stages: Stages) -> Row {
    row(parameters, result, Core(op)).when(extension(&[NV_ray_tracing]).only_in(stages))
}

const fn micro_triangle(op: Op, result: Term) -> Row {
    let stages = Stages::RAY_GENERATION.union(Stages::COMPUTE).union(Stages::MESH);
    row(&[SCENE, INT, INT, INT, vector(Scalar::I32, 2)], result, Core(op))
        .when(extension(&[NV_displacement_micromap]).only_in(stages))
}

const fn sphere(op: Op, result: Term) -> Row {
    intersection(op, result).from(NV_linear_swept_spheres)
}

const fn query(op: Op, result: Term) -> Row {
    row(&[QUERY], result, Core(op)).from(EXT_ray_query).highp()
}

/// Asks about the committed intersection or the candidate.
const fn intersection(op: Op, result: Term) -> Row {
    query(op, result).then(&[BOOL.with(Role::Flag)])
}

table! {
    "traceRayEXT" => row(TRACE, VOID, Core(Op::TraceRayKHR)).then(&[PAYLOAD]).when(PIPELINE.only_in(TRACING));
    "executeCallableEXT" => row(&[UINT, INT.with(Role::Location(Located::CallableData))], VOID, Core(Op::ExecuteCallableKHR))
        .when(PIPELINE.only_in(TRACING.union(Stages::CALLABLE)));
    "reportIntersectionEXT" => row(&[FLOAT, UINT], BOOL, Core(Op::ReportIntersectionKHR))
        .when(PIPELINE.only_in(Stages::INTERSECTION));

    "rayQueryInitializeEXT" => query(Op::RayQueryInitializeKHR, VOID).then(&[SCENE, UINT, UINT]).then(RAY);
    "rayQueryProceedEXT" => query(Op::RayQueryProceedKHR, BOOL);
    "rayQueryTerminateEXT" => query(Op::RayQueryTerminateKHR, VOID);
    "rayQueryGenerateIntersectionEXT" => query(Op::RayQueryGenerateIntersectionKHR, VOID).then(&[FLOAT]);
    "rayQueryConfirmIntersectionEXT" => query(Op::RayQueryConfirmIntersectionKHR, VOID);
    "rayQueryGetRayTMinEXT" => query(Op::RayQueryGetRayTMinKHR, FLOAT);
    "rayQueryGetRayFlagsEXT" => query(Op::RayQueryGetRayFlagsKHR, UINT);
    "rayQueryGetWorldRayOriginEXT" => query(Op::RayQueryGetWorldRayOriginKHR, VEC3);
    "rayQueryGetWorldRayDirectionEXT" => query(Op::RayQueryGetWorldRayDirectionKHR, VEC3);
    "rayQueryGetIntersectionCandidateAABBOpaqueEXT" => query(Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, BOOL);
    "rayQueryGetIntersectionTypeEXT" => intersection(Op::RayQueryGetIntersectionTypeKHR, UINT);
    "rayQueryGetIntersectionTEXT" => intersection(Op::RayQueryGetIntersectionTKHR, FLOAT);
    "rayQueryGetIntersectionInstanceCustomIndexEXT" => intersection(Op::RayQueryGetIntersectionInstanceCustomIndexKHR, INT);
    "rayQueryGetIntersectionInstanceIdEXT" => intersection(Op::RayQueryGetIntersectionInstanceIdKHR, INT);
    "rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT" =>
        intersection(Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, UINT);
    "rayQueryGetIntersectionGeometryIndexEXT" => intersection(Op::RayQueryGetIntersectionGeometryIndexKHR, INT);
    "rayQueryGetIntersectionPrimitiveIndexEXT" => intersection(Op::RayQueryGetIntersectionPrimitiveIndexKHR, INT);
    "rayQueryGetIntersectionBarycentricsEXT" => intersection(Op::RayQueryGetIntersectionBarycentricsKHR, VEC2);
    "rayQueryGetIntersectionFrontFaceEXT" => intersection(Op::RayQueryGetIntersectionFrontFaceKHR, BOOL);
    "rayQueryGetIntersectionObjectRayDirectionEXT" => intersection(Op::RayQueryGetIntersectionObjectRayDirectionKHR, VEC3);
    "rayQueryGetIntersectionObjectRayOriginEXT" => intersection(Op::RayQueryGetIntersectionObjectRayOriginKHR, VEC3);
    "rayQueryGetIntersectionObjectToWorldEXT" => intersection(Op::RayQueryGetIntersectionObjectToWorldKHR, matrix(4, 3));
    "rayQueryGetIntersectionWorldToObjectEXT" => intersection(Op::RayQueryGetIntersectionWorldToObjectKHR, matrix(4, 3));
    "rayQueryGetIntersectionTriangleVertexPositionsEXT" =>
        intersection(Op::RayQueryGetIntersectionTriangleVertexPositionsKHR, VOID)
            .then(&[out(float_array(3, 3))])
            .from(EXT_ray_tracing_position_fetch);

    "traceNV" => nvidia(TRACE, VOID, Op::TraceNV, TRACING).then(&[constant(INT)]);
    "executeCallableNV" => nvidia(&[UINT, constant(INT)], VOID, Op::ExecuteCallableNV, TRACING.union(Stages::CALLABLE));
    "reportIntersectionNV" => nvidia(&[FLOAT, UINT], BOOL, Op::ReportIntersectionNV, Stages::INTERSECTION);
    "ignoreIntersectionNV" => nvidia(&[], VOID, Op::IgnoreIntersectionNV, Stages::ANY_HIT);
    "terminateRayNV" => nvidia(&[], VOID, Op::TerminateRayNV, Stages::ANY_HIT);
    "traceRayMotionNV" => row(TRACE, VOID, Core(Op::TraceRayMotionNV))
        .then(&[FLOAT, PAYLOAD])
        .when(extension(&[NV_ray_tracing_motion_blur]).only_in(TRACING));
    "fetchMicroTriangleVertexPositionNV" => micro_triangle(Op::FetchMicroTriangleVertexPositionNV, VEC3);
    "fetchMicroTriangleVertexBarycentricNV" => micro_triangle(Op::FetchMicroTriangleVertexBarycentricNV, VEC2);
    "rayQueryGetIntersectionClusterIdNV" =>
        intersection(Op::RayQueryGetIntersectionClusterIdNV, INT).from(NV_cluster_acceleration_structure);
    "rayQueryIsSphereHitNV" => sphere(Op::RayQueryIsSphereHitNV, BOOL);
    "rayQueryIsLSSHitNV" => sphere(Op::RayQueryIsLSSHitNV, BOOL);
    "rayQueryGetIntersectionSpherePositionNV" => sphere(Op::RayQueryGetIntersectionSpherePositionNV, VEC3);
    "rayQueryGetIntersectionSphereRadiusNV" => sphere(Op::RayQueryGetIntersectionSphereRadiusNV, FLOAT);
    "rayQueryGetIntersectionLSSHitValueNV" => sphere(Op::RayQueryGetIntersectionLSSHitValueNV, FLOAT);
    "rayQueryGetIntersectionLSSPositionsNV" =>
        sphere(Op::RayQueryGetIntersectionLSSPositionsNV, VOID).then(&[out(float_array(3, 2))]);
    "rayQueryGetIntersectionLSSRadiiNV" =>
        sphere(Op::RayQueryGetIntersectionLSSRadiiNV, VOID).then(&[out(float_array(1, 2))]);
}
