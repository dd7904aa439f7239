//! A call in the making: its arguments, the faults in them, and the steps of its recipe.

use chiaro_base::{Reported, Span, Symbol};
use chiaro_hir::{
    Argument, Cast, ConstantId, ExpressionId, ExpressionKind, Flags, Numeric, Opcode, Operand, Precision, Recipe,
    Requirement, Scalar, ScalarKind, Step, Type, TypeId, conversion,
};
use chiaro_spirv::{Capability, GlslStd450, Op};
use smallvec::SmallVec;

use super::Overload;
use crate::availability::Availability;
use crate::checker::Checker;
use crate::code::Code;
use crate::long_vector::StandIn;

pub(super) type Operands = SmallVec<[Operand; 8]>;
pub(super) type Checked<T = ()> = Result<T, Reported>;

pub(super) struct Call<'a, 'b> {
    pub checker: &'a mut Checker<'b>,
    pub arguments: SmallVec<[Argument; 6]>,
    pub result: TypeId,
    pub stand_in: Option<StandIn>,
    name: Symbol,
    span: Span,
    steps: SmallVec<[Step; 4]>,
    requirements: SmallVec<[Requirement; 2]>,
}

/// The integer that has at least `bits` bits.
pub(super) fn integer(signed: bool, bits: u32) -> Scalar {
    let kind = if signed { ScalarKind::Signed } else { ScalarKind::Unsigned };
    Scalar::of(kind, bits.max(8).next_power_of_two()).expect("no scalar is wider than 64 bits")
}

pub(super) const fn argument(index: usize) -> Operand {
    Operand::Argument(index as u32)
}

/// The arguments and their faults.
impl<'a, 'b> Call<'a, 'b> {
    pub fn new(
        checker: &'a mut Checker<'b>,
        overload: &Overload,
        name: Symbol,
        values: &[ExpressionId],
        span: Span,
    ) -> Self {
        let arguments = checker.pass_arguments(&overload.parameters, values);
        let arguments = SmallVec::from_slice(&checker.module.arguments[arguments]);
        let (steps, requirements) = Default::default();
        Self {
            checker,
            arguments,
            result: overload.result,
            stand_in: overload.stand_in,
            name,
            span,
            steps,
            requirements,
        }
    }

    /// A call that breaks a rule keeps its type, so that what surrounds it is still checked.
    pub fn finish(self, precision: Checked<Precision>) -> ExpressionId {
        let Self { checker, arguments, result, name, span, steps, requirements, .. } = self;
        let module = &mut *checker.module;
        let steps = module.steps.push(steps.into_iter().filter(|_| precision.is_ok()));
        let recipe =
            module.recipes.push(Recipe { name, steps, requirements: module.requirement_lists.push(requirements) });
        let kind = ExpressionKind::Builtin { recipe, arguments: module.arguments.push(arguments) };
        let precision = checker.precision_for(result, precision.unwrap_or_default());
        checker.push(kind, result, precision, span)
    }

    pub fn name(&self) -> &str {
        self.checker.text(self.name)
    }

    pub fn value(&self, index: usize) -> ExpressionId {
        self.arguments[index].value
    }

    pub fn ty(&self, index: usize) -> TypeId {
        self.arguments[index].ty
    }

    pub fn kind_of(&self, index: usize) -> Type {
        self.checker.module.types.get(self.ty(index))
    }

    pub fn numeric(&self, index: usize) -> Numeric {
        let ty = self.stand_in.map_or(self.ty(index), |stand_in| self.checker.shortened(self.ty(index), stand_in));
        ty.as_numeric().expect("the signature makes this argument numeric")
    }

    pub fn all_arguments(&self) -> Operands {
        (0..self.arguments.len()).map(argument).collect()
    }

    /// The highest among the first `count` arguments.
    pub fn precision_of(&self, count: usize) -> Precision {
        self.arguments.iter().take(count).map(|it| self.checker.module[it.value].precision).max().unwrap_or_default()
    }

    /// The qualifiers of the memory that an argument names.
    pub fn flags(&self, index: usize) -> Flags {
        self.checker.place(self.value(index)).map_or(Flags::empty(), |place| place.flags)
    }

    /// Reports that the function `complaint`, as in "needs a constant here".
    #[cold]
    pub fn fault<T>(&mut self, code: Code, index: Option<usize>, complaint: &str) -> Checked<T> {
        let span = index.map_or(self.span, |index| self.checker.span_of(self.value(index)));
        let message = format!("`{}` {complaint}", self.checker.text(self.name));
        Err(self.checker.error(code, span, message))
    }

    pub fn ensure(&mut self, holds: bool, index: usize, complaint: &str) -> Checked {
        if holds { Ok(()) } else { self.fault(Code::Argument, Some(index), complaint) }
    }

    /// Reports the function, with `detail` after its name, unless `availability` holds.
    pub fn require(&mut self, availability: &Availability, detail: &str) {
        let language = &self.checker.language;
        if !language.has(availability) || !language.is_core(availability) {
            let feature = format!("`{}`{detail}", self.checker.text(self.name));
            self.checker.require(availability, self.span, feature);
        }
    }

    pub fn constant_of(&self, index: usize) -> Option<ConstantId> {
        self.checker.module.constant_of(self.value(index))
    }

    /// An argument that must be a constant, which may be specialised.
    pub fn constant(&mut self, index: usize) -> Checked<ConstantId> {
        let complain = |call: &mut Self| call.fault(Code::NotConstant, Some(index), "needs a constant expression here");
        self.constant_of(index).map_or_else(|| complain(self), Ok)
    }

    /// An integer or boolean argument that must be known now.
    pub fn known(&mut self, index: usize) -> Checked<i128> {
        let constant = self.constant(index)?;
        match self.checker.module.constants.as_integer(constant) {
            Some(value) => Ok(value),
            None => self.fault(Code::NotConstant, Some(index), "cannot take a specialization constant here"),
        }
    }

    /// Checks the memory qualifiers of an argument that the function reads or writes through.
    pub fn access(&mut self, index: usize, reads: bool, writes: bool) -> Checked {
        match self.flags(index) {
            flags if reads && flags.contains(Flags::WRITE_ONLY) => {
                self.fault(Code::WriteOnly, Some(index), "cannot read what is `writeonly`")
            }
            flags if writes && flags.contains(Flags::READ_ONLY) => {
                self.fault(Code::ReadOnly, Some(index), "cannot write what is `readonly`")
            }
            _ => Ok(()),
        }
    }
}

/// The steps.
impl Call<'_, '_> {
    pub fn step(&mut self, opcode: Opcode, ty: TypeId, operands: &[Operand]) -> Operand {
        let ty = self.stand_in.map_or(ty, |stand_in| self.checker.lengthened(ty, stand_in));
        self.steps.push(Step { opcode, ty, operands: self.checker.module.operands.push(operands.iter().copied()) });
        Operand::Step(self.steps.len() as u32 - 1)
    }

    pub fn core(&mut self, op: Op, ty: TypeId, operands: &[Operand]) -> Operand {
        self.step(Opcode::Core(op), ty, operands)
    }

    pub fn glsl(&mut self, op: GlslStd450, ty: TypeId, operands: &[Operand]) -> Operand {
        self.step(Opcode::Glsl(op), ty, operands)
    }

    /// An instruction of the extended set `set`, which gives the call's value.
    pub fn extended(&mut self, set: &str, number: u32, operands: &[Operand]) {
        let set = self.checker.session.symbols.intern(set);
        self.step(Opcode::Extended { set, number }, self.result, operands);
    }

    /// The instruction that gives the call's value.
    pub fn give(&mut self, op: Op, operands: &[Operand]) {
        self.core(op, self.result, operands);
    }

    pub fn need_capability(&mut self, capability: Capability) {
        self.requirements.push(Requirement::Capability(capability));
    }

    pub fn need_extension(&mut self, name: &str) {
        self.requirements.push(Requirement::Extension(self.checker.session.symbols.intern(name)));
    }

    pub fn uint(&mut self, value: impl Into<u32>) -> Operand {
        Operand::Constant(self.checker.module.constants.uint(value.into()))
    }

    pub fn filled(&mut self, ty: Numeric, number: f64) -> Operand {
        if self.stand_in.is_none() {
            return Operand::Constant(self.checker.module.filled(ty, number));
        }
        let scalar = self.checker.module.constants.scalar(ty.scalar, ty.scalar.from_f64(number));
        self.core(Op::CompositeConstructReplicateEXT, ty.into(), &[Operand::Constant(scalar)])
    }

    pub fn zero(&mut self, ty: TypeId) -> Operand {
        Operand::Constant(self.checker.module.zero(ty))
    }

    pub fn extract(&mut self, whole: Operand, index: u8, ty: TypeId) -> Operand {
        self.core(Op::CompositeExtract, ty, &[whole, Operand::Literal(index.into())])
    }

    /// The `chosen` components of a vector, of which there are at least two.
    pub fn shuffle(&mut self, vector: Operand, scalar: Scalar, chosen: &[u8]) -> Operand {
        let literals = chosen.iter().map(|&index| Operand::Literal(index.into()));
        let operands: Operands = [vector, vector].into_iter().chain(literals).collect();
        self.core(Op::VectorShuffle, TypeId::vector(scalar, chosen.len() as u8), &operands)
    }

    pub fn store(&mut self, index: usize, value: Operand) {
        self.core(Op::Store, TypeId::VOID, &[argument(index), value]);
    }

    /// Between integers, or between floats.
    pub fn convert(&mut self, value: Operand, from: Numeric, to: Scalar) -> Operand {
        conversion(from.scalar, to).fold(value, |value, cast| match cast {
            Cast::Apply { op, to } => self.core(op, TypeId::numeric(to, from.shape), &[value]),
            _ => unreachable!("no built-in converts a boolean"),
        })
    }

    /// Runs an instruction that returns the call's value together with one more, which goes to the argument `out`.
    pub fn give_and_store(&mut self, opcode: Opcode, operands: &[Operand], out: usize, second: Numeric) {
        let pair = self.checker.module.types.intern(Type::Pair(self.result, second.into()));
        let pair = self.step(opcode, pair, operands);
        let value = self.extract(pair, 1, second.into());
        let value = self.convert(value, second, self.numeric(out).scalar);
        self.store(out, value);
        self.extract(pair, 0, self.result);
    }
}
