//! Ray tracing and ray queries.

use chiaro_hir::{BinaryOp, ExpressionKind, Slot};
use chiaro_spirv::{BuiltIn, Op, StorageClass};

use super::Operation::{Read, Whole};
use super::Parameter::{Of, Raw};
use super::{Intrinsic, Method, fixed, inputs};
use crate::Stage::{self, AnyHit, Callable, ClosestHit, Intersection, Miss, RayGeneration};
use crate::build::{Input, Setup, Values};
use crate::checker::Checker;
use crate::object::{Kind, Object};
use crate::place::Value;
use crate::stage::Need;
use crate::types::{Base, Shape, Type};
use crate::{Checked, Code};

const UINT: Type = Type::UINT;
const FLOAT: Type = Type::FLOAT;
const POINT: Type = Type::vector(Base::Float, 3);
const TALL: Type = Type::new(Base::Float, Shape::Matrix(4, 3));

const ALL: &[Stage] = &[RayGeneration, Intersection, AnyHit, ClosestHit, Miss, Callable];
const ON_RAY: &[Stage] = &[Intersection, AnyHit, ClosestHit, Miss];
const ON_OBJECT: &[Stage] = &[Intersection, AnyHit, ClosestHit];

const fn state(name: &'static str, ty: Type, built_in: BuiltIn, stages: &'static [Stage]) -> Intrinsic {
    fixed(name, &[], ty, Read(built_in)).needs(Need::Stages(stages))
}

macro_rules! wide_transform {
    ($name:literal, $built_in:ident) => {
        fixed(
            $name,
            &[],
            TALL,
            Whole(|this, _, ty| {
                let tall = this.read_built_in(BuiltIn::$built_in, ty);
                this.transpose(tall)
            }),
        )
        .needs(Need::Stages(ON_OBJECT))
    };
}

pub const ROWS: &[Intrinsic] = &[
    state("DispatchRaysIndex", Type::vector(Base::Uint, 3), BuiltIn::LaunchIdKHR, ALL),
    state("DispatchRaysDimensions", Type::vector(Base::Uint, 3), BuiltIn::LaunchSizeKHR, ALL),
    state("WorldRayOrigin", POINT, BuiltIn::WorldRayOriginKHR, ON_RAY),
    state("WorldRayDirection", POINT, BuiltIn::WorldRayDirectionKHR, ON_RAY),
    state("RayTMin", FLOAT, BuiltIn::RayTminKHR, ON_RAY),
    fixed("RayTCurrent", &[], FLOAT, Whole(current_distance)).needs(Need::Stages(ON_RAY)),
    state("RayFlags", UINT, BuiltIn::IncomingRayFlagsKHR, ON_RAY),
    state("InstanceIndex", UINT, BuiltIn::InstanceId, ON_OBJECT),
    state("InstanceID", UINT, BuiltIn::InstanceCustomIndexKHR, ON_OBJECT),
    state("GeometryIndex", UINT, BuiltIn::RayGeometryIndexKHR, ON_OBJECT),
    state("PrimitiveIndex", UINT, BuiltIn::PrimitiveId, ON_OBJECT),
    state("ObjectRayOrigin", POINT, BuiltIn::ObjectRayOriginKHR, ON_OBJECT),
    state("ObjectRayDirection", POINT, BuiltIn::ObjectRayDirectionKHR, ON_OBJECT),
    state("ObjectToWorld4x3", TALL, BuiltIn::ObjectToWorldKHR, ON_OBJECT),
    state("WorldToObject4x3", TALL, BuiltIn::WorldToObjectKHR, ON_OBJECT),
    wide_transform!("ObjectToWorld3x4", ObjectToWorldKHR),
    wide_transform!("WorldToObject3x4", WorldToObjectKHR),
    wide_transform!("ObjectToWorld", ObjectToWorldKHR),
    wide_transform!("WorldToObject", WorldToObjectKHR),
    state("HitKind", UINT, BuiltIn::HitKindKHR, &[AnyHit, ClosestHit]),
    fixed(
        "IgnoreHit",
        &[],
        Type::Void,
        Whole(|this, _, ty| Ok(this.core(this.ray_op(Op::IgnoreIntersectionKHR), ty, &[]))),
    )
    .needs(Need::Stages(&[AnyHit])),
    fixed(
        "AcceptHitAndEndSearch",
        &[],
        Type::Void,
        Whole(|this, _, ty| Ok(this.core(this.ray_op(Op::TerminateRayKHR), ty, &[]))),
    )
    .needs(Need::Stages(&[AnyHit])),
    fixed("ReportHit", &[Of(FLOAT), Of(UINT), Raw], Type::BOOL, Whole(report_hit)).needs(Need::Stages(&[Intersection])),
    fixed("CallShader", &[Of(UINT), Raw], Type::Void, Whole(call_shader)).needs(Need::Stages(&[
        RayGeneration,
        ClosestHit,
        Miss,
        Callable,
    ])),
    fixed("TraceRay", &[Raw, Of(UINT), Of(UINT), Of(UINT), Of(UINT), Of(UINT), Raw, Raw], Type::Void, Whole(trace_ray))
        .needs(Need::Stages(&[RayGeneration, ClosestHit, Miss])),
];

/// Other names for `uint`.
pub const TYPES: &[&str] = &["RAY_FLAG", "COMMITTED_STATUS", "CANDIDATE_TYPE"];

pub const CONSTANTS: &[(&str, u32)] = &[
    ("RAY_FLAG_NONE", 0),
    ("RAY_FLAG_FORCE_OPAQUE", 1),
    ("RAY_FLAG_FORCE_NON_OPAQUE", 2),
    ("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 4),
    ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 8),
    ("RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10),
    ("RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40),
    ("RAY_FLAG_CULL_NON_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("COMMITTED_NOTHING", 0),
    ("COMMITTED_TRIANGLE_HIT", 1),
    ("COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2),
    ("CANDIDATE_NON_OPAQUE_TRIANGLE", 0),
    ("CANDIDATE_PROCEDURAL_PRIMITIVE", 1),
    ("HIT_KIND_TRIANGLE_FRONT_FACE", 0xfe),
    ("HIT_KIND_TRIANGLE_BACK_FACE", 0xff),
];

/// A query's methods that take no argument.
const QUERIES: &[(&str, Op, Type)] = &[
    ("Proceed", Op::RayQueryProceedKHR, Type::BOOL),
    ("Abort", Op::RayQueryTerminateKHR, Type::Void),
    ("CommitNonOpaqueTriangleHit", Op::RayQueryConfirmIntersectionKHR, Type::Void),
    ("RayFlags", Op::RayQueryGetRayFlagsKHR, UINT),
    ("RayTMin", Op::RayQueryGetRayTMinKHR, FLOAT),
    ("WorldRayOrigin", Op::RayQueryGetWorldRayOriginKHR, POINT),
    ("WorldRayDirection", Op::RayQueryGetWorldRayDirectionKHR, POINT),
];

/// Those that start with `Candidate` or `Committed`.
const INTERSECTION_QUERIES: &[(&str, Op, Type)] = &[
    ("Type", Op::RayQueryGetIntersectionTypeKHR, UINT),
    ("Status", Op::RayQueryGetIntersectionTypeKHR, UINT),
    ("TriangleRayT", Op::RayQueryGetIntersectionTKHR, FLOAT),
    ("RayT", Op::RayQueryGetIntersectionTKHR, FLOAT),
    ("InstanceIndex", Op::RayQueryGetIntersectionInstanceIdKHR, UINT),
    ("InstanceID", Op::RayQueryGetIntersectionInstanceCustomIndexKHR, UINT),
    ("InstanceContributionToHitGroupIndex", Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, UINT),
    ("GeometryIndex", Op::RayQueryGetIntersectionGeometryIndexKHR, UINT),
    ("PrimitiveIndex", Op::RayQueryGetIntersectionPrimitiveIndexKHR, UINT),
    ("ObjectRayOrigin", Op::RayQueryGetIntersectionObjectRayOriginKHR, POINT),
    ("ObjectRayDirection", Op::RayQueryGetIntersectionObjectRayDirectionKHR, POINT),
    ("ObjectToWorld3x4", Op::RayQueryGetIntersectionObjectToWorldKHR, TALL),
    ("ObjectToWorld4x3", Op::RayQueryGetIntersectionObjectToWorldKHR, TALL),
    ("WorldToObject3x4", Op::RayQueryGetIntersectionWorldToObjectKHR, TALL),
    ("WorldToObject4x3", Op::RayQueryGetIntersectionWorldToObjectKHR, TALL),
    ("TriangleBarycentrics", Op::RayQueryGetIntersectionBarycentricsKHR, Type::vector(Base::Float, 2)),
    ("TriangleFrontFace", Op::RayQueryGetIntersectionFrontFaceKHR, Type::BOOL),
];

/// Khronos's instructions, and those of NVIDIA's older extension.
const OLDER: [(Op, Op); 4] = [
    (Op::TraceRayKHR, Op::TraceNV),
    (Op::ExecuteCallableKHR, Op::ExecuteCallableNV),
    (Op::IgnoreIntersectionKHR, Op::IgnoreIntersectionNV),
    (Op::TerminateRayKHR, Op::TerminateRayNV),
];

impl Checker<'_> {
    fn ray_op(&self, op: Op) -> Op {
        OLDER.iter().find(|row| row.0 == op && self.options.has_older_ray_tracing()).map_or(op, |row| row.1)
    }

    fn scene(&mut self, value: Value) -> Checked<Input> {
        let ty = self.object_type(Object::new(Kind::AccelerationStructure, Type::Void));
        let scene = self.convert(value, ty)?;
        Ok(Input::Value(self.resource_place(scene, false)))
    }

    /// The origin, least distance, direction and greatest distance of a `RayDesc`.
    fn ray(&mut self, value: Value, setup: &mut Setup) -> Checked<Values> {
        let name = self.symbol("RayDesc");
        let Some(crate::scope::Entity::Type(ty)) = self.built_in(name) else { return Err(crate::Failed) };
        let ray = self.convert(value, ty.ty)?;
        let ray = self.share(ray, setup);
        self.parts(ray)
    }

    /// Has `setup` copy `data` to the global that the next shader sees.
    fn hand_over(&mut self, class: StorageClass, data: Value, setup: &mut Setup) -> Checked<Value> {
        if !matches!(data.ty, Type::Record(_)) {
            return self.fail_at(Code::Call, self.span_of(data), "what one shader hands to another must be a struct");
        }
        let (global, data) = (self.shared_data(class, data), self.cast(data, data.ty)?);
        setup.push(self.put(global, data).expression);
        Ok(global)
    }

    /// Runs `op` on `operands` and a copy of `data`, which is then copied back.
    fn call_with(
        &mut self,
        op: Op,
        operands: &[Input],
        class: StorageClass,
        data: Value,
        mut setup: Setup,
    ) -> Checked<Value> {
        self.require_writable(data)?;
        let data = self.pin(data, &mut setup)?;
        let global = self.hand_over(class, data, &mut setup)?;
        let named = match self.module[global.expression].kind {
            ExpressionKind::Variable(id) if self.options.has_older_ray_tracing() => {
                self.word(self.module[id].qualifiers.get(Slot::Location).unwrap_or(0))
            }
            _ => Input::Place(global.expression),
        };
        setup.push(self.core(self.ray_op(op), Type::Void, &[operands, &[named]].concat()).expression);
        self.write_back(data, global, &mut setup)?;
        Ok(self.effects_of(&setup))
    }

    pub(super) fn query_method(
        &mut self,
        Method { receiver, object, name, arguments, .. }: Method<'_>,
    ) -> Checked<Option<Value>> {
        self.restrict("RayQuery", Need::RayQueries);
        let query = Input::Place(receiver.expression);
        let find = |table: &[(&str, Op, Type)], name| table.iter().find(|row| row.0 == name).map(|row| (row.1, row.2));
        let which = ["Candidate", "Committed"]
            .into_iter()
            .zip(0u32..)
            .find_map(|(prefix, number)| Some((name.strip_prefix(prefix)?, number)));
        Ok(Some(match (name, arguments) {
            ("TraceRayInline", &[scene, flags, mask, ray]) => {
                let mut setup = Setup::new();
                let (scene, flags, mask) = (self.scene(scene)?, self.convert(flags, UINT)?, self.convert(mask, UINT)?);
                let (flags, ray) =
                    (self.with_constant(BinaryOp::Or, flags, object.count.into()), self.ray(ray, &mut setup)?);
                let start = self.core(
                    Op::RayQueryInitializeKHR,
                    Type::Void,
                    &[&[query, scene, flags.into(), mask.into()], &inputs(&ray)[..]].concat(),
                );
                self.after(&setup, start)
            }
            ("CommitProceduralPrimitiveHit", &[distance]) => {
                let distance = self.convert(distance, FLOAT)?;
                self.core(Op::RayQueryGenerateIntersectionKHR, Type::Void, &[query, distance.into()])
            }
            ("CandidateProceduralPrimitiveNonOpaque", []) => {
                let is_opaque = self.core(Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, Type::BOOL, &[query]);
                self.core(Op::LogicalNot, Type::BOOL, &[is_opaque.into()])
            }
            (_, []) if let Some((op, ty)) = find(QUERIES, name) => self.core(op, ty, &[query]),
            (_, [])
                if let Some((rest, which)) = which
                    && let Some((op, ty)) = find(INTERSECTION_QUERIES, rest) =>
            {
                let which = self.word(which);
                let answer = self.core(op, ty, &[query, which]);
                if name.ends_with("3x4") { self.transpose(answer)? } else { answer }
            }
            _ => return Ok(None),
        }))
    }
}

fn current_distance(this: &mut Checker<'_>, _: &[Value], ty: Type) -> Checked<Value> {
    Ok(this.read_built_in(if this.options.has_older_ray_tracing() { BuiltIn::HitTNV } else { BuiltIn::RayTmaxKHR }, ty))
}

fn trace_ray(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    let (scene, ray) = (this.scene(arguments[0])?, this.ray(arguments[6], &mut setup)?);
    let operands = [&[scene][..], &inputs(&arguments[1..6]), &inputs(&ray)].concat();
    this.call_with(Op::TraceRayKHR, &operands, StorageClass::RayPayloadKHR, arguments[7], setup)
}

fn call_shader(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    this.call_with(
        Op::ExecuteCallableKHR,
        &[arguments[0].into()],
        StorageClass::CallableDataKHR,
        arguments[1],
        Setup::new(),
    )
}

fn report_hit(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    let mut setup = Setup::new();
    this.hand_over(StorageClass::HitAttributeKHR, arguments[2], &mut setup)?;
    let is_accepted = this.core(Op::ReportIntersectionKHR, ty, &inputs(&arguments[..2]));
    Ok(this.after(&setup, is_accepted))
}
