//! Expressions, evaluated from left to right by a stack machine, since one may be a million nodes deep.

use chiaro_hir::{
    Argument, ArrayLength, BinaryOp, Expression, ExpressionId, ExpressionKind as Kind, Features, Flags, Passing,
    Precision, Type, TypeId,
};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{Decoration, Op};

use crate::Code;
use crate::access::{Place, Pointer};
use crate::choice::Choice;
use crate::lowerer::{Ids, Lowerer};

#[derive(Default)]
pub(crate) struct Work {
    tasks: Vec<Task>,
    pub values: Vec<Id>,
    places: Vec<Place>,
}

#[derive(Clone, Copy)]
pub(crate) enum Task {
    /// Pushes the expression's value.
    Value(ExpressionId),
    /// Pushes the expression as a place.
    Place(ExpressionId),
    /// Turns the operands on the stacks into the expression's value.
    Finish(ExpressionId),
    /// Turns the place of the expression's base into its own.
    Step(ExpressionId),
    Read(ExpressionId),
    ValueToPlace(TypeId),
    DropValue,
    DropPlace,
    /// Pushes the temporary for the argument whose place is on top.
    CopyIn(Argument),
    Choose(Choice),
}

impl Lowerer<'_> {
    pub fn value(&mut self, expression: ExpressionId) -> Id {
        self.plan([Task::Value(expression)]);
        self.run_tasks();
        self.pop_value()
    }

    /// Evaluates `expression` for its effects.
    pub fn evaluate(&mut self, expression: ExpressionId) {
        self.plan(self.effects(expression));
        self.run_tasks();
    }

    fn effects(&self, expression: ExpressionId) -> [Task; 2] {
        if is_access(self.hir[expression].kind) {
            [Task::Place(expression), Task::DropPlace]
        } else {
            [Task::Value(expression), Task::DropValue]
        }
    }

    /// Has `tasks` run next, in their order.
    #[inline]
    pub fn plan<const COUNT: usize>(&mut self, tasks: [Task; COUNT]) {
        self.work.tasks.extend(tasks.into_iter().rev());
    }

    pub fn pop_value(&mut self) -> Id {
        self.work.values.pop().unwrap_or(self.void)
    }

    pub fn pop_place(&mut self) -> Place {
        self.work.places.pop().unwrap_or(Place::Value(self.void, TypeId::VOID))
    }

    pub fn pop_pointer(&mut self) -> Pointer {
        let place = self.pop_place();
        self.in_memory(place)
    }

    #[inline(never)]
    fn run_tasks(&mut self) {
        while let Some(task) = self.work.tasks.pop() {
            if self.failure.is_some() {
                return self.work.tasks.clear();
            }
            match task {
                Task::Value(id) => self.plan_value(id),
                Task::Place(id) => self.plan_place(id),
                Task::Finish(id) => self.produce(id, Self::finish),
                Task::Read(id) => self.produce(id, |this, _| {
                    let place = this.pop_place();
                    this.value_at(place)
                }),
                Task::Step(id) => self.step(id),
                Task::ValueToPlace(ty) => {
                    let value = self.pop_value();
                    self.work.places.push(Place::Value(value, ty));
                }
                Task::DropValue => drop(self.pop_value()),
                Task::DropPlace => drop(self.pop_place()),
                Task::CopyIn(argument) => {
                    self.span = self.hir[argument.value].span;
                    let mut pointer = self.pop_pointer();
                    let temporary = self.copy_in(argument, &mut pointer);
                    self.work.values.push(temporary);
                    self.work.places.push(Place::Memory(pointer));
                }
                Task::Choose(choice) => self.choose(choice),
            }
        }
    }

    /// Pushes the value that `make` gives the expression, with the expression's place in the source and precision.
    #[inline]
    pub fn produce(&mut self, id: ExpressionId, make: impl FnOnce(&mut Self, &Expression) -> Id) {
        let (expression, first_new) = (&self.hir[id], self.ir.next_id());
        self.span = expression.span;
        let value = make(self, expression);
        if expression.precision.is_relaxed()
            && value >= first_new
            && self.body.instructions.iter().rev().take_while(|&&id| id >= value).any(|&id| id == value)
        {
            let is_precise =
                matches!(expression.kind, Kind::Assign { value, .. } if self.hir[value].precision == Precision::High);
            if !is_precise && self.can_relax(expression.ty) {
                self.mark(value, None, Decoration::RelaxedPrecision, &[]);
            }
        }
        self.work.values.push(value);
    }

    fn plan_value(&mut self, id: ExpressionId) {
        let (hir, finish) = (self.hir, Task::Finish(id));
        match hir[id].kind {
            Kind::Error | Kind::Constant(_) | Kind::Function(_) | Kind::String(_) => self.produce(id, Self::finish),
            Kind::Variable(_)
            | Kind::Member { .. }
            | Kind::Index { .. }
            | Kind::Swizzle { .. }
            | Kind::Dereference(_)
            | Kind::NonUniform(_) => {
                self.plan([Task::Read(id)]);
                self.plan_place(id);
            }
            Kind::Length(operand) | Kind::Address(operand) => self.plan([Task::Place(operand), finish]),
            Kind::Unary { operand, .. } | Kind::Convert(operand) => self.plan([Task::Value(operand), finish]),
            Kind::Binary { left, right, .. } => self.plan([Task::Value(left), Task::Value(right), finish]),
            Kind::Logical { .. } | Kind::Conditional { .. } => self.plan_choice(id),
            Kind::Comma { left, right } => {
                self.plan([Task::Value(right)]);
                self.plan(self.effects(left));
            }
            Kind::Assign { target, value, .. } if hir.features.contains(Features::VALUE_FIRST) => {
                self.plan([Task::Value(value), Task::Place(target), finish])
            }
            Kind::Assign { target, value, .. } => self.plan([Task::Place(target), Task::Value(value), finish]),
            Kind::Increment { target, .. } => self.plan([Task::Place(target), finish]),
            Kind::Construct { arguments, .. } => {
                self.plan([finish]);
                self.work.tasks.extend(hir.expression_lists[arguments].iter().rev().copied().map(Task::Value));
            }
            Kind::Call { arguments, .. } | Kind::Builtin { arguments, .. } => {
                self.plan([finish]);
                for &argument in hir.arguments[arguments].iter().rev() {
                    match argument.passing {
                        Passing::In if !self.arrives_as_place(argument) => self.plan([Task::Value(argument.value)]),
                        Passing::In | Passing::Reference => self.plan([Task::Place(argument.value)]),
                        Passing::Out | Passing::InOut => {
                            self.plan([Task::Place(argument.value), Task::CopyIn(argument)])
                        }
                    }
                }
            }
        }
    }

    fn plan_place(&mut self, id: ExpressionId) {
        match self.hir[id].kind {
            Kind::Variable(variable) => {
                self.span = self.hir[id].span;
                let place = self.variable(variable);
                self.work.places.push(place);
            }
            Kind::Member { base, .. } | Kind::Swizzle { base, .. } | Kind::NonUniform(base) => {
                self.plan([Task::Place(base), Task::Step(id)])
            }
            Kind::Index { base, index } => self.plan([Task::Place(base), Task::Value(index), Task::Step(id)]),
            Kind::Dereference(reference) => self.plan([Task::Value(reference), Task::Step(id)]),
            _ => self.plan([Task::Value(id), Task::ValueToPlace(self.hir[id].ty)]),
        }
    }

    fn step(&mut self, id: ExpressionId) {
        let expression = &self.hir[id];
        self.span = expression.span;
        let mut place = if let Kind::Dereference(_) = expression.kind {
            let reference = self.pop_value();
            self.dereference(reference, expression.ty)
        } else {
            self.pop_place()
        };
        match (expression.kind, &mut place) {
            (Kind::Member { index, .. }, place) => self.part(place, index),
            (Kind::Swizzle { swizzle, .. }, place) => self.swizzle(place, swizzle),
            (Kind::Index { index, .. }, place) => {
                let value = self.pop_value();
                self.element(place, value, self.hir[index].ty);
            }
            (Kind::NonUniform(_), Place::Memory(pointer)) => pointer.memory.flags |= Flags::NON_UNIFORM,
            (Kind::NonUniform(_), Place::Value(value, _)) => {
                // The operand may have other, uniform uses. A sampled image has none, and cannot be copied.
                if self.ir[*value].op != Op::SampledImage {
                    *value = self.compute(Op::CopyObject, self.type_of(*value), &[*value]);
                }
                self.mark_non_uniform(*value);
            }
            _ => {}
        }
        self.work.places.push(place);
    }

    fn finish(&mut self, expression: &Expression) -> Id {
        let (hir, ty) = (self.hir, expression.ty);
        match expression.kind {
            Kind::Constant(constant) => self.constant(constant),
            Kind::Function(function) => self.function(function, Default::default()),
            Kind::String(text) => self.ir.string(&self.session.symbols[text]),
            Kind::Length(_) => self.length(ty),
            Kind::Address(_) => {
                let mut pointer = self.pop_pointer();
                self.address(&mut pointer)
            }
            Kind::Unary { op, .. } => {
                let operand = self.pop_value();
                self.unary(op, operand, ty)
            }
            Kind::Convert(operand) => {
                let value = self.pop_value();
                self.convert(value, hir[operand].ty, ty)
            }
            Kind::Binary { op, left, right } => {
                let (second, first) = (self.pop_value(), self.pop_value());
                self.binary(op, (first, hir[left].ty), (second, hir[right].ty), ty)
            }
            Kind::Assign { op, value, .. } => {
                let operand = (self.pop_value(), hir[value].ty);
                self.assign(op, operand).1
            }
            Kind::Increment { op, postfix, .. } => {
                let one_type = hir.types.component(ty).map_or(ty, TypeId::scalar);
                let one = self.one_or_zero(one_type, true);
                let (old, new) = self.assign(Some(op), (one, one_type));
                if postfix { old } else { new }
            }
            Kind::Construct { constructor, arguments } => {
                let first = self.work.values.len() - arguments.len();
                let values: Ids = self.work.values.drain(first..).collect();
                self.construct(constructor, &values, &hir.expression_lists[arguments], ty)
            }
            Kind::Call { function, arguments } => self.call(function, &hir.arguments[arguments]),
            Kind::Builtin { recipe, arguments } => self.builtin(&hir[recipe], &hir.arguments[arguments]),
            _ => {
                self.fail(Code::NoSpirvForm, "this expression has no value");
                self.void
            }
        }
    }

    /// Stores to the place on top. Returns the value before, if `op` needed it, and the value after.
    fn assign(&mut self, op: Option<BinaryOp>, operand: (Id, TypeId)) -> (Id, Id) {
        let mut pointer = self.pop_pointer();
        let (old, new) = op.map_or((self.void, operand.0), |op| {
            let (old, ty) = (self.read(&mut pointer), self.type_at(&pointer));
            (old, self.binary(op, (old, ty), operand, ty))
        });
        self.write(&mut pointer, new);
        (old, new)
    }

    /// The length of the place on top, as a `result`.
    fn length(&mut self, result: TypeId) -> Id {
        let place = self.pop_place();
        let ty = match &place {
            Place::Value(_, ty) => *ty,
            Place::Memory(pointer) => pointer.memory.ty,
        };
        let is_wide = result.as_scalar().is_some_and(|scalar| scalar.bits() == 64);
        let mut count_type = TypeId::UINT;
        let count = match (self.hir.types.get(ty), place) {
            (Type::CooperativeMatrix(_), _) => {
                let (uint, matrix) = (self.ty(count_type), self.ty(ty));
                self.compute(Op::CooperativeMatrixLengthKHR, uint, &[matrix])
            }
            (Type::Array { length: ArrayLength::Fixed(length), .. }, _) => self.ir.uint(length),
            (Type::Array { length: ArrayLength::Specialized(length), .. }, _) => {
                count_type = self.hir.constants[length].ty;
                self.constant(length)
            }
            (_, Place::Memory(array)) if let Some((mut block, member)) = self.enclosing_struct(&array) => {
                if is_wide {
                    count_type = TypeId::scalar(chiaro_hir::Scalar::U64);
                }
                let (unsigned, block) = (self.ty(count_type), self.address(&mut block));
                self.emit(Op::ArrayLength, Some(unsigned), &[block.into(), Operand::Literal(member)])
            }
            _ => {
                self.fail(Code::NoSpirvForm, "the length of this array is not known, even at run time");
                return self.void;
            }
        };
        self.convert(count, count_type, result)
    }
}

fn is_access(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Variable(_)
            | Kind::Member { .. }
            | Kind::Index { .. }
            | Kind::Swizzle { .. }
            | Kind::Dereference(_)
            | Kind::NonUniform(_)
    )
}
