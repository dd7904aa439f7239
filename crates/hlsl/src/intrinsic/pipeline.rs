//! What depends on the stage or talks to the pipeline: derivatives, discarding, meshes and `printf`.

use chiaro_hir::{BinaryOp, ExpressionKind, Opcode, Qualifiers, Slot, Storage};
use chiaro_spirv::{BuiltIn, MemorySemantics, Op, StorageClass, Version};

use super::Class::{Only, Single};
use super::Gives::{Fixed, Same};
use super::Operation::{Rows, Whole};
use super::Parameter::{Of, Raw, T};
use super::{Intrinsic, core, fixed, inputs, number, row, unsupported};
use crate::build::{Input, Setup, Values};
use crate::checker::Checker;
use crate::place::{Access, Value};
use crate::stage::Need;
use crate::types::{Base, Type};
use crate::{Checked, Code, Stage};

const UINT: Type = Type::UINT;

macro_rules! derivative {
    ($name:literal, $op:ident) => {
        row($name, &[T], Single, Same, Rows(|this, arguments, ty| derivative(this, Op::$op, arguments[0], ty)))
            .needs(Need::Derivatives)
    };
}

pub const ROWS: &[Intrinsic] = &[
    derivative!("ddx", DPdx),
    derivative!("ddy", DPdy),
    derivative!("ddx_coarse", DPdxCoarse),
    derivative!("ddy_coarse", DPdyCoarse),
    derivative!("ddx_fine", DPdxFine),
    derivative!("ddy_fine", DPdyFine),
    derivative!("fwidth", Fwidth),
    row("clip", &[T], Only(Base::Float), Fixed(Type::Void), Whole(clip)),
    fixed("IsHelperLane", &[], Type::BOOL, Whole(is_helper_lane)),
    fixed("NonUniformResourceIndex", &[Raw], UINT, Whole(non_uniform)),
    fixed("CheckAccessFullyMapped", &[Of(UINT)], Type::BOOL, core(Op::ImageSparseTexelsResident)),
    fixed("SetMeshOutputCounts", &[Of(UINT); 2], Type::Void, Whole(set_mesh_counts))
        .needs(Need::Stages(&[Stage::Mesh])),
    fixed("DispatchMesh", &[Of(UINT), Of(UINT), Of(UINT), Raw], Type::Void, Whole(dispatch_mesh))
        .needs(Need::Stages(&[Stage::Amplification])),
    fixed("vk::ReadClock", &[Of(UINT)], Type::scalar(Base::Uint64), core(Op::ReadClockKHR)),
    fixed("printf", &[], Type::Void, Whole(|this, arguments, _| this.printf(arguments))),
    fixed("DebugBreak", &[], Type::Void, Whole(debug_break)),
    fixed(
        "vk::ext_execution_mode",
        &[Raw; 8],
        Type::Void,
        Whole(|this, arguments, _| this.ask_for_mode(arguments, false)),
    )
    .optional(7),
    fixed(
        "vk::ext_execution_mode_id",
        &[Raw; 8],
        Type::Void,
        Whole(|this, arguments, _| this.ask_for_mode(arguments, true)),
    )
    .optional(7),
    unsupported("abort"),
    unsupported("Process2DQuadTessFactorsAvg"),
    unsupported("Process2DQuadTessFactorsMax"),
    unsupported("Process2DQuadTessFactorsMin"),
    unsupported("ProcessIsolineTessFactors"),
    unsupported("ProcessQuadTessFactorsAvg"),
    unsupported("ProcessQuadTessFactorsMax"),
    unsupported("ProcessQuadTessFactorsMin"),
    unsupported("ProcessTriTessFactorsAvg"),
    unsupported("ProcessTriTessFactorsMax"),
    unsupported("ProcessTriTessFactorsMin"),
];

pub const CONSTANTS: &[(&str, u32)] = &[
    ("UAV_MEMORY", 1),
    ("GROUP_SHARED_MEMORY", 2),
    ("NODE_INPUT_MEMORY", 4),
    ("NODE_OUTPUT_MEMORY", 8),
    ("ALL_MEMORY", 15),
    ("GROUP_SYNC", 1),
    ("GROUP_SCOPE", 2),
    ("DEVICE_SCOPE", 4),
    ("vk::CrossDeviceScope", 0),
    ("vk::DeviceScope", 1),
    ("vk::WorkgroupScope", 2),
    ("vk::SubgroupScope", 3),
    ("vk::InvocationScope", 4),
    ("vk::QueueFamilyScope", 5),
];

/// SPIR-V has derivatives only of 32-bit floats.
fn derivative(this: &mut Checker<'_>, op: Op, value: Value, ty: Type) -> Checked<Value> {
    let wide = this.with_base(value, Base::Float)?;
    let slope = this.core(op, wide.ty, &[wide.into()]);
    this.cast(slope, ty)
}

fn clip(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    let (op, zero) = (this.discard("clip"), this.zero(Type::FLOAT));
    let is_negative = this.arithmetic(BinaryOp::Less, arguments[0], zero, number(arguments[0].ty).with(Base::Bool));
    let condition = this.reduce(Op::Any, is_negative)?.expression;
    let (accept, reject) = (this.core(op, Type::Void, &[]).expression, this.effects_of(&[]).expression);
    Ok(this.value(ExpressionKind::Conditional { condition, accept, reject }, Type::Void))
}

fn debug_break(this: &mut Checker<'_>, _: &[Value], ty: Type) -> Checked<Value> {
    let set = this.symbol("NonSemantic.DebugBreak");
    Ok(this.apply(Opcode::Extended { set, number: 1 }, ty, &[]))
}

fn is_helper_lane(this: &mut Checker<'_>, _: &[Value], ty: Type) -> Checked<Value> {
    Ok(match this.options.stage {
        Some(Stage::Pixel) | None if this.options.target.version >= Version::V1_6 => {
            this.read_built_in(BuiltIn::HelperInvocation, ty)
        }
        Some(Stage::Pixel) | None => this.core(Op::IsHelperInvocationEXT, ty, &[]),
        _ => this.zero(ty),
    })
}

fn non_uniform(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    let index = this.concrete(arguments[0])?;
    let index = if this.as_arithmetic(index.ty).is_some_and(|number| number.shape.count() == 1) {
        this.cast(index, UINT)?
    } else {
        index
    };
    this.number_of(index)?;
    Ok(if this.constant_of(index).is_some() {
        index
    } else {
        this.value(ExpressionKind::NonUniform(index.expression), index.ty)
    })
}

fn set_mesh_counts(this: &mut Checker<'_>, arguments: &[Value], ty: Type) -> Checked<Value> {
    if !this.options.has_older_meshes() {
        return Ok(this.core(Op::SetMeshOutputsEXT, ty, &inputs(arguments)));
    }
    let stored = this.older_count(BuiltIn::PrimitiveCountNV, arguments[1]);
    Ok(this.effects_of(&[arguments[0].expression, stored.expression]))
}

/// A `groupshared` payload becomes the task payload itself. Any other is copied there.
fn dispatch_mesh(this: &mut Checker<'_>, arguments: &[Value], _: Type) -> Checked<Value> {
    let (payload, mut setup, storage) =
        (arguments[3], Setup::new(), Storage::Global(StorageClass::TaskPayloadWorkgroupEXT));
    if !matches!(payload.ty, Type::Record(_)) {
        return this.fail_at(Code::Call, this.span_of(payload), "the payload of `DispatchMesh` must be a struct");
    }
    if this.options.has_older_meshes() {
        setup.push(this.barrier(MemorySemantics::WorkgroupMemory.0, false, true).expression);
        this.older_dispatch(&arguments[..3], payload, &mut setup);
        return Ok(this.effects_of(&setup));
    }
    let shared = match this.module[payload.expression].kind {
        ExpressionKind::Variable(id)
            if [storage, Storage::Global(StorageClass::Workgroup)].contains(&this.module[id].storage) =>
        {
            this.module.variables[id].storage = storage;
            payload
        }
        _ => {
            let (shared, payload) =
                (this.shared_data(StorageClass::TaskPayloadWorkgroupEXT, payload), this.cast(payload, payload.ty)?);
            setup.push(this.put(shared, payload).expression);
            shared
        }
    };
    setup.push(this.barrier(MemorySemantics::WorkgroupMemory.0, false, true).expression);
    let emit = this.core(
        Op::EmitMeshTasksEXT,
        Type::Void,
        &[&inputs(&arguments[..3])[..], &[Input::Place(shared.expression)]].concat(),
    );
    Ok(this.after(&setup, emit))
}

impl Checker<'_> {
    /// The one global of a class and type through which a stage hands data on.
    /// It takes its name from the first `data` to pass through it.
    pub(super) fn shared_data(&mut self, class: StorageClass, data: Value) -> Value {
        let ty = data.ty;
        let id = self.stages.shared_data.get(&(class, ty)).copied().unwrap_or_else(|| {
            let name = match self.module[data.expression].kind {
                ExpressionKind::Variable(variable) => self.module[variable].name,
                _ => self.symbol(&self.spell(ty)),
            };
            let (lowered, mut qualifiers) = (self.lowered(ty), Qualifiers::default());
            if matches!(class, StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR) {
                let location = self.stages.shared_data.keys().filter(|key| key.0 == class).count();
                if self.options.has_older_ray_tracing() {
                    qualifiers.set(Slot::Location, location as u32);
                } else {
                    self.decorate(
                        &mut qualifiers,
                        chiaro_spirv::Decoration::Location,
                        &[chiaro_hir::Operand::Literal(location as u32)],
                    );
                }
            }
            let id = self.new_variable(name, chiaro_base::Span::NONE, lowered, Storage::Global(class), qualifiers);
            *self.stages.shared_data.entry((class, ty)).or_insert(id)
        });
        self.variable(id, ty, Access::Writable)
    }

    pub(super) fn printf(&mut self, arguments: &[Value]) -> Checked<Value> {
        let Some((format, values)) = arguments.split_first().filter(|(format, _)| format.ty == Type::String) else {
            return self.fail(Code::Call, "the first argument of `printf` must be a string");
        };
        let mut operands = Values::from_slice(&[*format]);
        for &value in values {
            let value = self.concrete(value)?;
            let own = self.number_of(value)?;
            operands.push(self.cast(value, Type::Number(own))?);
        }
        let expressions: Vec<_> = operands.iter().map(|operand| operand.expression).collect();
        for (span, message) in self.module.printf_mismatches(&self.session.symbols, &expressions) {
            self.warn(Code::PrintfFormat, span, message);
        }
        let set = self.symbol("NonSemantic.DebugPrintf");
        Ok(self.apply(Opcode::Extended { set, number: 1 }, Type::Void, &inputs(&operands)))
    }
}
