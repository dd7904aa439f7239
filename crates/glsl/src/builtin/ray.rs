//! Ray tracing pipelines and ray queries (GL_EXT_ray_tracing, GL_EXT_ray_query).

use chiaro_spirv::Op;

use super::operation::Operation::Core;
use super::row::*;
use crate::availability::{Availability, extension};
use crate::extension::Extension::*;
use crate::stage::Stages;

const PIPELINE: Availability = extension(&[EXT_ray_tracing]);
const TRACING: Stages = Stages::RAY_GENERATION.union(Stages::CLOSEST_HIT).union(Stages::MISS);

const SCENE: Term = opaque(Op::TypeAccelerationStructureKHR);
const QUERY: Term = opaque(Op::TypeRayQueryKHR).with(Role::Reference);
/// The origin, the least distance, the direction and the greatest distance.
const RAY: &[Term] = &[VEC3, FLOAT, VEC3, FLOAT];
const PAYLOAD: Term = INT.with(Role::Location(Located::Payload));

const fn query(op: Op, result: Term) -> Row {
    row(&[QUERY], result, Core(op)).from(EXT_ray_query).highp()
}

/// Asks about the committed intersection or the candidate.
const fn intersection(op: Op, result: Term) -> Row {
    query(op, result).then(&[BOOL.with(Role::Flag)])
}

table! {
    "traceRayEXT" => row(&[SCENE, UINT, UINT, UINT, UINT, UINT], VOID, Core(Op::TraceRayKHR))
        .then(RAY)
        .then(&[PAYLOAD])
        .when(PIPELINE.only_in(TRACING));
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
}
