//! What a row does.

use chiaro_hir::{Opcode, Operand, Passing, Precision, Scalar, ScalarKind, Slot, Storage, TypeId};
use chiaro_spirv::{GlslStd450, Op};

use super::cooperative_vector::COMPONENT_WISE;
use super::recipe::{Call, Checked, Operands, argument};
use super::row::{Located, ResultPrecision, Role, Row};
use super::{atomic, barrier, bits, common, fragment, geometric, image_processing, subgroup};
use crate::code::Code;

/// One choice for each kind of the generic scalar.
#[derive(Clone, Copy, Debug)]
pub(super) struct ByKind<T> {
    pub float: T,
    pub signed: T,
    pub unsigned: T,
    pub boolean: T,
}

impl<T: Copy> ByKind<T> {
    pub const fn all(choice: T) -> Self {
        Self::numbers(choice, choice, choice)
    }

    pub const fn numbers(float: T, signed: T, unsigned: T) -> Self {
        Self { float, signed, unsigned, boolean: unsigned }
    }

    pub fn of(self, scalar: Scalar) -> T {
        match scalar.kind() {
            ScalarKind::Float => self.float,
            ScalarKind::Signed => self.signed,
            ScalarKind::Unsigned => self.unsigned,
            ScalarKind::Bool => self.boolean,
        }
    }
}

/// AMD's extended instruction sets. Each has an extension of the same name.
#[derive(Clone, Copy, Debug)]
pub(super) enum AmdSet {
    Gcn,
    Ballot,
    ExplicitVertexParameter,
    TrinaryMinMax,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    /// One instruction on the arguments, in order. If the last is `out`, it receives the result.
    Core(Op),
    Glsl(ByKind<GlslStd450>),
    Amd(AmdSet, ByKind<u8>),
    /// The function does not exist where SPIR-V is made.
    Legacy,
    Common(common::Special),
    Geometric(geometric::Special),
    Bits(bits::Special),
    SaturatedConvert,
    Atomic(atomic::Atomic),
    Counter(Op),
    Barrier(barrier::Barrier),
    Fragment(fragment::Special),
    ImageProcessing(image_processing::Special),
    MeshTasks,
    /// The last three arguments are a hint, its width and a payload. The instruction takes the payload first.
    Hinted(Op),
    Subgroup(subgroup::Special),
    Invocations(subgroup::Older),
    Clock(chiaro_spirv::Scope),
}

pub(super) const fn glsl(op: GlslStd450) -> Operation {
    Operation::Glsl(ByKind::all(op))
}

pub(super) const fn amd(set: AmdSet, number: u8) -> Operation {
    Operation::Amd(set, ByKind::all(number))
}

impl Call<'_, '_> {
    pub fn row(&mut self, row: &Row, generic: Scalar) -> Checked<Precision> {
        if self.stand_in.is_some_and(|it| it.vector.cooperative) && !COMPONENT_WISE.contains(&self.name()) {
            return self.fault(Code::NoOverload, None, "does not take cooperative vectors");
        }
        let roles = row.parameters().iter().enumerate();
        let mut operands = roles.map(|(index, term)| self.operand(index, term.role)).collect::<Checked<Operands>>()?;
        match row.operation {
            Operation::Core(op) => self.plain(op, &operands),
            Operation::Glsl(ops) => _ = self.glsl(ops.of(generic), self.result, &operands),
            Operation::Amd(set, numbers) => self.amd(set, numbers.of(generic), &operands),
            Operation::Legacy => {}
            Operation::Common(special) => self.common(special),
            Operation::Geometric(special) => self.geometric(special),
            Operation::Bits(special) => self.bits(special),
            Operation::SaturatedConvert => self.saturated_convert()?,
            Operation::Atomic(atomic) => self.buffer_atomic(atomic)?,
            Operation::Counter(op) => self.counter(op),
            Operation::Barrier(barrier) => self.barrier(barrier)?,
            Operation::Fragment(special) => self.fragment(special)?,
            Operation::Hinted(op) => {
                let hint = operands.len() - 3;
                operands[hint..].rotate_right(1);
                self.give(op, &operands);
            }
            Operation::ImageProcessing(special) => self.image_processing(special)?,
            Operation::MeshTasks => self.emit_mesh_tasks(),
            Operation::Subgroup(special) => self.subgroup(special, generic)?,
            Operation::Invocations(older) => self.invocations(older, generic),
            Operation::Clock(scope) => {
                let scope = self.uint(scope);
                self.give(Op::ReadClockKHR, &[scope]);
            }
        }
        Ok(match row.precision {
            ResultPrecision::Arguments(count) => self.precision_of(count.into()),
            ResultPrecision::High => Precision::High,
        })
    }

    fn operand(&mut self, index: usize, role: Role) -> Checked<Operand> {
        Ok(match role {
            Role::Value | Role::Reference | Role::Out => argument(index),
            Role::Spread if self.stand_in.is_some() => {
                self.core(Op::CompositeConstructReplicateEXT, self.result, &[argument(index)])
            }
            Role::Spread => {
                let size = self.result.as_numeric().map_or(1, |result| result.shape.rows());
                self.core(Op::CompositeConstruct, self.result, &[argument(index); 4][..size.into()])
            }
            Role::Constant => Operand::Constant(self.constant(index)?),
            Role::Flag => {
                let flag = self.known(index)?;
                self.uint(flag != 0)
            }
            Role::Location(located) => self.variable_at(index, located)?,
        })
    }

    fn variable_at(&mut self, index: usize, located: Located) -> Checked<Operand> {
        let (location, (qualifier, classes)) = (self.known(index)?, located.declaration());
        let module = &*self.checker.module;
        let found = module.globals.iter().copied().find(|&id| {
            classes.map(Storage::Global).contains(&module[id].storage)
                && module[id].qualifiers.get(Slot::Location).map(i128::from) == Some(location)
        });
        match found {
            Some(variable) => Ok(Operand::Variable(variable)),
            None => self.fault(Code::Argument, Some(index), &format!("finds no `{qualifier}` at location {location}")),
        }
    }

    fn plain(&mut self, op: Op, operands: &[Operand]) {
        match self.arguments.last().copied() {
            Some(out) if out.passing == Passing::Out && self.result == TypeId::VOID => {
                let last = operands.len() - 1;
                let value = self.step(Opcode::Core(op), out.ty, &operands[..last]);
                self.store(last, value);
            }
            _ => self.give(op, operands),
        }
    }

    pub fn amd(&mut self, set: AmdSet, number: u8, operands: &[Operand]) {
        let name = match set {
            AmdSet::Gcn => "SPV_AMD_gcn_shader",
            AmdSet::Ballot => "SPV_AMD_shader_ballot",
            AmdSet::ExplicitVertexParameter => "SPV_AMD_shader_explicit_vertex_parameter",
            AmdSet::TrinaryMinMax => "SPV_AMD_shader_trinary_minmax",
        };
        self.need_extension(name);
        self.extended(name, number.into(), operands);
    }
}
