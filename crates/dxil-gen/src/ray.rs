//! Tracing rays, and ray queries.

use chiaro_direct3d::Operation::{self, *};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{Op, StorageClass};

use crate::code::{Ty, Value, Values};
use crate::generator::Generator;
use crate::place::Target;

/// What each instruction on a query is, for the candidate and for the committed intersection.
#[rustfmt::skip]
const QUERIES: [(Op, [Operation; 2]); 21] = [
    (Op::RayQueryProceedKHR, [Proceed; 2]),
    (Op::RayQueryTerminateKHR, [Abort; 2]),
    (Op::RayQueryConfirmIntersectionKHR, [CommitNonOpaqueTriangleHit; 2]),
    (Op::RayQueryGetRayFlagsKHR, [QueryRayFlags; 2]),
    (Op::RayQueryGetRayTMinKHR, [QueryRayTMin; 2]),
    (Op::RayQueryGetWorldRayOriginKHR, [QueryWorldRayOrigin; 2]),
    (Op::RayQueryGetWorldRayDirectionKHR, [QueryWorldRayDirection; 2]),
    (Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, [CandidateProceduralPrimitiveNonOpaque; 2]),
    (Op::RayQueryGetIntersectionTypeKHR, [CandidateType, CommittedStatus]),
    (Op::RayQueryGetIntersectionTKHR, [CandidateTriangleRayT, CommittedRayT]),
    (Op::RayQueryGetIntersectionInstanceIdKHR, [CandidateInstanceIndex, CommittedInstanceIndex]),
    (Op::RayQueryGetIntersectionInstanceCustomIndexKHR, [CandidateInstanceID, CommittedInstanceID]),
    (Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
        [CandidateInstanceContributionToHitGroupIndex, CommittedInstanceContributionToHitGroupIndex]),
    (Op::RayQueryGetIntersectionGeometryIndexKHR, [CandidateGeometryIndex, CommittedGeometryIndex]),
    (Op::RayQueryGetIntersectionPrimitiveIndexKHR, [CandidatePrimitiveIndex, CommittedPrimitiveIndex]),
    (Op::RayQueryGetIntersectionObjectRayOriginKHR, [CandidateObjectRayOrigin, CommittedObjectRayOrigin]),
    (Op::RayQueryGetIntersectionObjectRayDirectionKHR, [CandidateObjectRayDirection, CommittedObjectRayDirection]),
    (Op::RayQueryGetIntersectionObjectToWorldKHR, [CandidateObjectToWorld3x4, CommittedObjectToWorld3x4]),
    (Op::RayQueryGetIntersectionWorldToObjectKHR, [CandidateWorldToObject3x4, CommittedWorldToObject3x4]),
    (Op::RayQueryGetIntersectionBarycentricsKHR, [CandidateTriangleBarycentrics, CommittedTriangleBarycentrics]),
    (Op::RayQueryGetIntersectionFrontFaceKHR, [CandidateTriangleFrontFace, CommittedTriangleFrontFace]),
    ];

impl Generator<'_> {
    pub fn ray_instruction(&mut self, op: Op, ty: Id, operands: &[Operand]) -> Option<Values> {
        let (operation, arguments) = match op {
            Op::TraceRayKHR => (
                TraceRay,
                [self.scene(operands, 0), self.all(operands, 1..10), vec![self.whole_struct(operands, 10)]].concat(),
            ),
            Op::ExecuteCallableKHR => (CallShader, vec![self.scalar(operands, 0), self.whole_struct(operands, 1)]),
            Op::ReportIntersectionKHR => {
                (ReportHit, [self.all(operands, 0..2), vec![self.latest_attributes()]].concat())
            }
            Op::RayQueryInitializeKHR => (
                TraceRayInline,
                [vec![self.query_of(operands)], self.scene(operands, 1), self.all(operands, 2..8)].concat(),
            ),
            Op::RayQueryGenerateIntersectionKHR => {
                (CommitProceduralPrimitiveHit, vec![self.query_of(operands), self.scalar(operands, 1)])
            }
            _ => {
                let (operations, query) = (QUERIES.iter().find(|row| row.0 == op)?.1, self.query_of(operands));
                let operation = operations[usize::from(operands.len() > 1 && self.word(operands, 1) == 1)];
                let values: Values =
                    (0..self.facts.count(ty).max(1)).map(|index| self.read_state(operation, &[query], index)).collect();
                return Some(if operation == CandidateProceduralPrimitiveNonOpaque {
                    Values::from_elem(self.not(values[0]), 1)
                } else {
                    values
                });
            }
        };
        Some(Values::from_elem(self.call(operation, Ty::Other, &arguments), 1))
    }

    fn all(&mut self, operands: &[Operand], indices: std::ops::Range<usize>) -> Vec<Value> {
        indices.flat_map(|index| self.operand(operands, index)).collect()
    }

    fn scene(&mut self, operands: &[Operand], index: usize) -> Vec<Value> {
        Vec::from_iter(self.bound(operands, index).map(|bound| self.handle(&bound)))
    }

    fn query_of(&mut self, operands: &[Operand]) -> Value {
        match &self.place(operands, 0).target {
            Target::Query(query) => *query,
            other => {
                self.refuse(other);
                crate::code::UNUSED
            }
        }
    }

    /// SPIR-V's report names no attributes. They are those that have been stored last.
    fn latest_attributes(&mut self) -> Value {
        let is_attributes = |value: &&Value| matches!(value, Value::Root(root) if self.facts.ir.literal_at(self.shared.roots[*root].variable, 0) == Some(StorageClass::HitAttributeKHR.0));
        let code = &self.builder.code;
        let stores = code.steps.iter().rev().filter(|(_, step)| step.action == crate::code::Action::Store);
        let found = stores.filter_map(|(id, _)| code.operands(id).first()).find(is_attributes).copied();
        found.unwrap_or_else(|| self.unsupported("reporting a hit without attributes"))
    }
}
