//! Hit objects (GL_EXT_shader_invocation_reorder, and NVIDIA's original).

use chiaro_spirv::Op;

use super::operation::Operation::{Core, Hinted};
use super::ray::{PAYLOAD, QUERY, RAY, SCENE, TRACE, TRACING};
use super::row::*;
use crate::availability::{Availability, extension};
use crate::extension::Extension::*;
use crate::stage::Stages;

const EXT: Availability = extension(&[EXT_shader_invocation_reorder]).only_in(TRACING);
const NV: Availability = extension(&[NV_shader_invocation_reorder]).only_in(TRACING);
const EXT_REORDER: Availability = EXT.only_in(Stages::RAY_GENERATION);
const NV_REORDER: Availability = NV.only_in(Stages::RAY_GENERATION);

const ATTRIBUTE: Term = INT.with(Role::Location(Located::HitAttribute));
/// A key to sort by, and how many of its bits count.
const HINT: &[Term] = &[UINT; 2];

const fn ext(op: Op, result: Term) -> Row {
    row(&[opaque(Op::TypeHitObjectEXT).with(Role::Reference)], result, Core(op)).when(EXT)
}

const fn nv(op: Op, result: Term) -> Row {
    row(&[opaque(Op::TypeHitObjectNV).with(Role::Reference)], result, Core(op)).when(NV)
}

const fn reorder(op: Op, before: &[Term], time: &[Term]) -> Row {
    ext(op, VOID).then(before).then(time).then(&[PAYLOAD]).when(EXT_REORDER)
}

const fn hinted(op: Op, before: &[Term], time: &[Term]) -> Row {
    let mut row = ext(op, VOID).then(before).then(time).then(HINT).then(&[PAYLOAD]).when(EXT_REORDER);
    row.operation = Hinted(op);
    row
}

/// `record` is the index of the shader record, or its offset and stride.
const fn record_hit(op: Op, record: &[Term], time: &[Term]) -> Row {
    nv(op, VOID).then(&[SCENE, INT, INT, INT, UINT]).then(record).then(RAY).then(time).then(&[ATTRIBUTE])
}

const fn sphere(op: Op, result: Term) -> Row {
    nv(op, result).from(NV_linear_swept_spheres)
}

table! {
    "hitObjectIsEmptyEXT" => ext(Op::HitObjectIsEmptyEXT, BOOL);
    "hitObjectIsMissEXT" => ext(Op::HitObjectIsMissEXT, BOOL);
    "hitObjectIsHitEXT" => ext(Op::HitObjectIsHitEXT, BOOL);
    "hitObjectGetRayTMinEXT" => ext(Op::HitObjectGetRayTMinEXT, FLOAT);
    "hitObjectGetRayTMaxEXT" => ext(Op::HitObjectGetRayTMaxEXT, FLOAT);
    "hitObjectGetCurrentTimeEXT" => ext(Op::HitObjectGetCurrentTimeEXT, FLOAT);
    "hitObjectGetWorldRayOriginEXT" => ext(Op::HitObjectGetWorldRayOriginEXT, VEC3);
    "hitObjectGetWorldRayDirectionEXT" => ext(Op::HitObjectGetWorldRayDirectionEXT, VEC3);
    "hitObjectGetObjectRayOriginEXT" => ext(Op::HitObjectGetObjectRayOriginEXT, VEC3);
    "hitObjectGetObjectRayDirectionEXT" => ext(Op::HitObjectGetObjectRayDirectionEXT, VEC3);
    "hitObjectGetWorldToObjectEXT" => ext(Op::HitObjectGetWorldToObjectEXT, matrix(4, 3));
    "hitObjectGetObjectToWorldEXT" => ext(Op::HitObjectGetObjectToWorldEXT, matrix(4, 3));
    "hitObjectGetInstanceCustomIndexEXT" => ext(Op::HitObjectGetInstanceCustomIndexEXT, INT);
    "hitObjectGetInstanceIdEXT" => ext(Op::HitObjectGetInstanceIdEXT, INT);
    "hitObjectGetGeometryIndexEXT" => ext(Op::HitObjectGetGeometryIndexEXT, INT);
    "hitObjectGetPrimitiveIndexEXT" => ext(Op::HitObjectGetPrimitiveIndexEXT, INT);
    "hitObjectGetHitKindEXT" => ext(Op::HitObjectGetHitKindEXT, UINT);
    "hitObjectGetShaderBindingTableRecordIndexEXT" => ext(Op::HitObjectGetShaderBindingTableRecordIndexEXT, UINT);
    "hitObjectGetShaderRecordBufferHandleEXT" => ext(Op::HitObjectGetShaderRecordBufferHandleEXT, UVEC2);
    "hitObjectRecordEmptyEXT" => ext(Op::HitObjectRecordEmptyEXT, VOID);
    "hitObjectGetAttributesEXT" => ext(Op::HitObjectGetAttributesEXT, VOID).then(&[ATTRIBUTE]);
    "hitObjectExecuteShaderEXT" => ext(Op::HitObjectExecuteShaderEXT, VOID).then(&[PAYLOAD]);
    "hitObjectTraceRayEXT" => ext(Op::HitObjectTraceRayEXT, VOID).then(TRACE).then(&[PAYLOAD]);
    "hitObjectTraceRayMotionEXT" => ext(Op::HitObjectTraceRayMotionEXT, VOID).then(TRACE).then(&[FLOAT, PAYLOAD]);
    "hitObjectRecordMissEXT" => ext(Op::HitObjectRecordMissEXT, VOID).then(&[UINT; 2]).then(RAY);
    "hitObjectRecordMissMotionEXT" =>
        ext(Op::HitObjectRecordMissMotionEXT, VOID).then(&[UINT; 2]).then(RAY).then(&[FLOAT]);
    "reorderThreadEXT" => ext(Op::ReorderThreadWithHitObjectEXT, VOID).when(EXT_REORDER),
        ext(Op::ReorderThreadWithHitObjectEXT, VOID).then(HINT).when(EXT_REORDER),
        row(HINT, VOID, Core(Op::ReorderThreadWithHintEXT)).when(EXT_REORDER);
    "hitObjectGetRayFlagsEXT" => ext(Op::HitObjectGetRayFlagsEXT, UINT);
    "hitObjectGetIntersectionTriangleVertexPositionsEXT" =>
        ext(Op::HitObjectGetIntersectionTriangleVertexPositionsEXT, VOID).then(&[out(float_array(3, 3))]);
    "hitObjectSetShaderBindingTableRecordIndexEXT" =>
        ext(Op::HitObjectSetShaderBindingTableRecordIndexEXT, VOID).then(&[UINT]);
    "hitObjectRecordFromQueryEXT" => ext(Op::HitObjectRecordFromQueryEXT, VOID).then(&[QUERY, UINT, ATTRIBUTE]),
        ext(Op::HitObjectRecordFromQueryEXT, VOID).then(&[QUERY, UINT, ATTRIBUTE, UINT]);
    "hitObjectReorderExecuteEXT" => reorder(Op::HitObjectReorderExecuteShaderEXT, &[], &[]),
        hinted(Op::HitObjectReorderExecuteShaderEXT, &[], &[]);
    "hitObjectTraceReorderExecuteEXT" => reorder(Op::HitObjectTraceReorderExecuteEXT, TRACE, &[]),
        hinted(Op::HitObjectTraceReorderExecuteEXT, TRACE, &[]);
    "hitObjectTraceMotionReorderExecuteEXT" => reorder(Op::HitObjectTraceMotionReorderExecuteEXT, TRACE, &[FLOAT]),
        hinted(Op::HitObjectTraceMotionReorderExecuteEXT, TRACE, &[FLOAT]);

    "hitObjectIsEmptyNV" => nv(Op::HitObjectIsEmptyNV, BOOL);
    "hitObjectIsMissNV" => nv(Op::HitObjectIsMissNV, BOOL);
    "hitObjectIsHitNV" => nv(Op::HitObjectIsHitNV, BOOL);
    "hitObjectGetRayTMinNV" => nv(Op::HitObjectGetRayTMinNV, FLOAT);
    "hitObjectGetRayTMaxNV" => nv(Op::HitObjectGetRayTMaxNV, FLOAT);
    "hitObjectGetCurrentTimeNV" => nv(Op::HitObjectGetCurrentTimeNV, FLOAT);
    "hitObjectGetWorldRayOriginNV" => nv(Op::HitObjectGetWorldRayOriginNV, VEC3);
    "hitObjectGetWorldRayDirectionNV" => nv(Op::HitObjectGetWorldRayDirectionNV, VEC3);
    "hitObjectGetObjectRayOriginNV" => nv(Op::HitObjectGetObjectRayOriginNV, VEC3);
    "hitObjectGetObjectRayDirectionNV" => nv(Op::HitObjectGetObjectRayDirectionNV, VEC3);
    "hitObjectGetWorldToObjectNV" => nv(Op::HitObjectGetWorldToObjectNV, matrix(4, 3));
    "hitObjectGetObjectToWorldNV" => nv(Op::HitObjectGetObjectToWorldNV, matrix(4, 3));
    "hitObjectGetInstanceCustomIndexNV" => nv(Op::HitObjectGetInstanceCustomIndexNV, INT);
    "hitObjectGetInstanceIdNV" => nv(Op::HitObjectGetInstanceIdNV, INT);
    "hitObjectGetGeometryIndexNV" => nv(Op::HitObjectGetGeometryIndexNV, INT);
    "hitObjectGetPrimitiveIndexNV" => nv(Op::HitObjectGetPrimitiveIndexNV, INT);
    "hitObjectGetHitKindNV" => nv(Op::HitObjectGetHitKindNV, UINT);
    "hitObjectGetShaderBindingTableRecordIndexNV" => nv(Op::HitObjectGetShaderBindingTableRecordIndexNV, UINT);
    "hitObjectGetShaderRecordBufferHandleNV" => nv(Op::HitObjectGetShaderRecordBufferHandleNV, UVEC2);
    "hitObjectRecordEmptyNV" => nv(Op::HitObjectRecordEmptyNV, VOID);
    "hitObjectGetAttributesNV" => nv(Op::HitObjectGetAttributesNV, VOID).then(&[ATTRIBUTE]);
    "hitObjectExecuteShaderNV" => nv(Op::HitObjectExecuteShaderNV, VOID).then(&[PAYLOAD]);
    "hitObjectTraceRayNV" => nv(Op::HitObjectTraceRayNV, VOID).then(TRACE).then(&[PAYLOAD]);
    "hitObjectTraceRayMotionNV" => nv(Op::HitObjectTraceRayMotionNV, VOID).then(TRACE).then(&[FLOAT, PAYLOAD]);
    "hitObjectRecordMissNV" => nv(Op::HitObjectRecordMissNV, VOID).then(&[UINT]).then(RAY);
    "hitObjectRecordMissMotionNV" => nv(Op::HitObjectRecordMissMotionNV, VOID).then(&[UINT]).then(RAY).then(&[FLOAT]);
    "reorderThreadNV" => nv(Op::ReorderThreadWithHitObjectNV, VOID).when(NV_REORDER),
        nv(Op::ReorderThreadWithHitObjectNV, VOID).then(HINT).when(NV_REORDER),
        row(HINT, VOID, Core(Op::ReorderThreadWithHintNV)).when(NV_REORDER);
    "hitObjectRecordHitNV" => record_hit(Op::HitObjectRecordHitNV, &[UINT; 2], &[]);
    "hitObjectRecordHitMotionNV" => record_hit(Op::HitObjectRecordHitMotionNV, &[UINT; 2], &[FLOAT]);
    "hitObjectRecordHitWithIndexNV" => record_hit(Op::HitObjectRecordHitWithIndexNV, &[UINT], &[]);
    "hitObjectRecordHitWithIndexMotionNV" => record_hit(Op::HitObjectRecordHitWithIndexMotionNV, &[UINT], &[FLOAT]);
    "hitObjectGetClusterIdNV" => nv(Op::HitObjectGetClusterIdNV, INT).from(NV_cluster_acceleration_structure);
    "hitObjectIsSphereHitNV" => sphere(Op::HitObjectIsSphereHitNV, BOOL);
    "hitObjectIsLSSHitNV" => sphere(Op::HitObjectIsLSSHitNV, BOOL);
    "hitObjectGetSpherePositionNV" => sphere(Op::HitObjectGetSpherePositionNV, VEC3);
    "hitObjectGetSphereRadiusNV" => sphere(Op::HitObjectGetSphereRadiusNV, FLOAT);
    "hitObjectGetLSSPositionsNV" => sphere(Op::HitObjectGetLSSPositionsNV, VOID).then(&[out(float_array(3, 2))]);
    "hitObjectGetLSSRadiiNV" => sphere(Op::HitObjectGetLSSRadiiNV, VOID).then(&[out(float_array(1, 2))]);
}
