//! Intrinsic functions, the methods of built-in objects, and built-in constants.
//!
//! An intrinsic is one generic row, matched at the call. Each topic's module holds its rows beside their code.

mod address;
mod atomic;
mod bits;
mod buffer;
mod direct3d;
mod interpolation;
mod math;
mod pipeline;
mod ray;
mod texture;
mod wave;

use chiaro_hir::{Opcode, ScalarKind};
use chiaro_spirv::{BuiltIn, GlslStd450, Op};
use smallvec::SmallVec;

use crate::build::{Input, Values};
use crate::checker::Checker;
use crate::object::{Kind, Object};
use crate::place::Value;
use crate::scope::Entity;
use crate::stage::Need;
use crate::syntax::Name;
use crate::template::Argument;
use crate::types::{Base, Number, Type};
use crate::{Checked, Code};

#[derive(Clone, Copy, PartialEq)]
enum Parameter {
    /// The generic type: what all such arguments have in common, brought into the row's class.
    T,
    Of(Type),
    /// Left as it is, for the operation to check.
    Raw,
}

/// The components that the generic type may have. Others are converted if they can be.
#[derive(Clone, Copy)]
enum Class {
    Any,
    Numeric,
    Integer,
    /// Integers, to which floats are converted too.
    Bits,
    Float,
    /// Floats of at most 32 bits.
    Single,
    Only(Base),
}

#[derive(Clone, Copy)]
enum Gives {
    Same,
    /// The generic type's shape.
    With(Base),
    /// The generic type's component. The operands cannot be matrices.
    Component,
    Fixed(Type),
}

/// Makes a result of the given type from converted arguments.
type Build = fn(&mut Checker<'_>, &[Value], Type) -> Checked<Value>;

#[derive(Clone, Copy)]
enum Operation {
    /// The instruction for signed, unsigned and floating-point operands.
    Instruction([Opcode; 3]),
    /// Applied to each row, if the result is a matrix.
    Rows(Build),
    Whole(Build),
    /// Takes template arguments.
    Generic(fn(&mut Checker<'_>, &[Argument], &[Value]) -> Checked<Value>),
    Read(BuiltIn),
    Unsupported,
}

pub struct Intrinsic {
    name: &'static str,
    parameters: &'static [Parameter],
    /// How many of the last parameters may be left out.
    optional: usize,
    class: Class,
    gives: Gives,
    operation: Operation,
    need: Option<Need>,
}

const fn row(
    name: &'static str,
    parameters: &'static [Parameter],
    class: Class,
    gives: Gives,
    operation: Operation,
) -> Intrinsic {
    Intrinsic { name, parameters, optional: 0, class, gives, operation, need: None }
}

/// A row without a generic type.
const fn fixed(name: &'static str, parameters: &'static [Parameter], result: Type, operation: Operation) -> Intrinsic {
    row(name, parameters, Class::Any, Gives::Fixed(result), operation)
}

const fn unsupported(name: &'static str) -> Intrinsic {
    fixed(name, &[], Type::Void, Operation::Unsupported)
}

const fn glsl(op: GlslStd450) -> Operation {
    Operation::Instruction([Opcode::Glsl(op); 3])
}

const fn core(op: Op) -> Operation {
    Operation::Instruction([Opcode::Core(op); 3])
}

impl Intrinsic {
    const fn needs(self, need: Need) -> Self {
        Self { need: Some(need), ..self }
    }

    const fn optional(self, optional: usize) -> Self {
        Self { optional, ..self }
    }

    fn takes(&self, count: usize) -> bool {
        (self.parameters.len() - self.optional..=self.parameters.len()).contains(&count)
    }
}

const TABLES: &[&[Intrinsic]] = &[
    math::ROWS,
    address::ROWS,
    interpolation::ROWS,
    bits::ROWS,
    wave::ROWS,
    atomic::ROWS,
    pipeline::ROWS,
    ray::ROWS,
    direct3d::ROWS,
];

fn inputs(values: &[Value]) -> SmallVec<[Input; 6]> {
    values.iter().copied().map(Input::from).collect()
}

/// The type of what a row has made numeric.
fn number(ty: Type) -> Number {
    ty.as_number().expect("the row makes this a number")
}

/// 0 for signed, 1 for unsigned and boolean, 2 for floating-point.
fn kind_index(base: Base) -> usize {
    match base.scalar().kind() {
        ScalarKind::Signed => 0,
        ScalarKind::Unsigned | ScalarKind::Bool => 1,
        ScalarKind::Float => 2,
    }
}

impl Checker<'_> {
    pub fn built_in_value(&mut self, name: &str) -> Option<Entity> {
        if let Some(intrinsic) = TABLES.iter().copied().flatten().find(|row| row.name == name) {
            return Some(Entity::Intrinsic(intrinsic));
        }
        if ray::TYPES.contains(&name) {
            return Some(Entity::Type(Type::UINT.into()));
        }
        let constant = [ray::CONSTANTS, pipeline::CONSTANTS, direct3d::CONSTANTS, crate::direct3d::CONSTANTS]
            .into_iter()
            .flatten()
            .find(|row| row.0 == name);
        constant.map(|row| self.uint(row.1)).or_else(|| self.heap(name)).map(Entity::Value)
    }

    /// Whether an intrinsic takes `arguments` as they are.
    pub fn fits_intrinsic(&self, intrinsic: &Intrinsic, arguments: &[Value]) -> bool {
        intrinsic.takes(arguments.len()) && arguments.iter().all(|argument| argument.ty.as_number().is_some())
    }

    #[inline(never)]
    pub fn call_intrinsic(&mut self, intrinsic: &Intrinsic, given: &[Argument], arguments: &[Value]) -> Checked<Value> {
        let name = intrinsic.name;
        match intrinsic.operation {
            Operation::Unsupported => return self.unsupported(&format!("`{name}`")),
            _ if name == "printf" => return self.printf(arguments),
            _ if !intrinsic.takes(arguments.len())
                || !given.is_empty() && !matches!(intrinsic.operation, Operation::Generic(_)) =>
            {
                return self.wrong_arguments(name, arguments);
            }
            _ => intrinsic.need.into_iter().for_each(|need| self.restrict(name, need)),
        }
        let pairs = || intrinsic.parameters.iter().zip(arguments);
        let generic: Values =
            pairs().filter(|(parameter, _)| **parameter == Parameter::T).map(|(_, &argument)| argument).collect();
        let generic = if generic.is_empty() { number(Type::UINT) } else { self.generic_type(intrinsic, &generic)? };
        if let Some(literal) = self.call_on_literals(intrinsic, arguments) {
            return Ok(literal);
        }
        self.call_row(intrinsic, generic, given, arguments)
    }

    /// Arithmetic on float literals alone gives a literal, which then takes the precision of what it meets.
    fn call_on_literals(&mut self, intrinsic: &Intrinsic, arguments: &[Value]) -> Option<Value> {
        let literal = Type::scalar(Base::LiteralFloat);
        let is_literal = |argument: &Value| {
            (argument.ty == literal || argument.ty == Type::scalar(Base::LiteralInt))
                && self.constant_of(*argument).is_some()
        };
        let is_arithmetic = matches!(
            (intrinsic.class, intrinsic.gives, intrinsic.operation, intrinsic.need),
            (
                Class::Numeric | Class::Float | Class::Single,
                Gives::Same,
                Operation::Instruction(_) | Operation::Rows(_),
                None
            )
        );
        if !is_arithmetic || !arguments.iter().all(is_literal) || arguments.iter().all(|it| it.ty != literal) {
            return None;
        }
        let result = self.call_row(intrinsic, number(literal), &[], arguments).ok()?;
        self.constant_of(result).map(|_| result)
    }

    fn call_row(
        &mut self,
        intrinsic: &Intrinsic,
        generic: Number,
        given: &[Argument],
        arguments: &[Value],
    ) -> Checked<Value> {
        let (name, pairs) = (intrinsic.name, || intrinsic.parameters.iter().zip(arguments));
        let convert = |(parameter, &argument): (&Parameter, &Value)| match *parameter {
            Parameter::T if matches!(argument.ty, Type::Enumeration(_)) => self.cast(argument, Type::Number(generic)),
            Parameter::T => self.convert(argument, Type::Number(generic)),
            Parameter::Of(ty) => self.convert(argument, ty),
            Parameter::Raw => Ok(argument),
        };
        let arguments = pairs().map(convert).collect::<Checked<Values>>()?;
        let result = match intrinsic.gives {
            Gives::Same => Type::Number(generic),
            Gives::With(base) => generic.with(base),
            Gives::Component if generic.shape.as_grid().is_some() => return self.wrong_arguments(name, &arguments),
            Gives::Component => Type::scalar(generic.base),
            Gives::Fixed(ty) => ty,
        };
        match (intrinsic.operation, result.as_number()) {
            (Operation::Instruction(opcodes), result_number) => {
                let apply = |this: &mut Self, operands: &[Value], ty| {
                    Ok(this.apply(opcodes[kind_index(generic.base)], ty, &inputs(operands)))
                };
                if let Some(result) = result_number {
                    self.by_rows(&arguments, result, apply)
                } else {
                    apply(self, &arguments, result)
                }
            }
            (Operation::Rows(build), Some(result)) => self.by_rows(&arguments, result, build),
            (Operation::Rows(build) | Operation::Whole(build), _) => build(self, &arguments, result),
            (Operation::Generic(build), _) => build(self, given, &arguments),
            (Operation::Read(built_in), _) => Ok(self.read_built_in(built_in, result)),
            (Operation::Unsupported, _) => Err(crate::Failed),
        }
    }

    fn generic_type(&mut self, intrinsic: &Intrinsic, arguments: &[Value]) -> Checked<Number> {
        let common = self.common_number(arguments)?;
        let concrete =
            arguments.iter().map(|&argument| self.concrete_base(argument, common.base)).max().unwrap_or(common.base);
        let base = match (intrinsic.class, concrete) {
            (Class::Only(base), _) => base,
            (Class::Numeric | Class::Integer | Class::Bits, Base::Bool) => Base::Int,
            (Class::Bits, base) if base.is_float() => Base::Int,
            (Class::Integer, base) if base.is_float() => return self.wrong_arguments(intrinsic.name, arguments),
            (Class::Single, Base::Double) => Base::Float,
            (Class::Float | Class::Single, base) if !base.is_float() => Base::Float,
            (_, base) => base,
        };
        Ok(Number { base, ..common })
    }

    fn wrong_arguments<T>(&mut self, name: &str, arguments: &[Value]) -> Checked<T> {
        self.fail(Code::Call, format!("`{name}` cannot take {}", self.spell_arguments(arguments)))
    }

    #[inline(never)]
    pub fn call_built_in_method(
        &mut self,
        receiver: Value,
        object: Object,
        name: Name,
        given: &[Argument],
        arguments: &[Value],
    ) -> Checked<Value> {
        let text = self.text(name.symbol).to_owned();
        let method = Method { receiver, object, name: &text, given, arguments };
        self.effects += 1;
        let result = match object.kind {
            _ if let Some(value) = self.direct3d_method(method)? => Ok(Some(value)),
            Kind::Texture(texture) => self.texture_method(method, texture),
            Kind::Structured(usage) => self.structured_method(method, usage),
            Kind::Bytes(usage) => self.bytes_method(method, usage),
            Kind::RayQuery => self.query_method(method),
            Kind::Pointer if text == "Get" && arguments.is_empty() => self.follow(receiver, object).map(Some),
            Kind::Stream(_) => self.stream_method(receiver, object, &text, arguments),
            _ => Ok(None),
        };
        match result? {
            Some(value) => Ok(value),
            None => {
                let message = format!(
                    "`{}` has no method `{text}` that takes {}",
                    self.spell(receiver.ty),
                    self.spell_arguments(arguments)
                );
                self.fail_at(Code::Call, name.span, message)
            }
        }
    }
}

/// A call of a method of a built-in object. Its handlers give `None` if they have no method that fits.
#[derive(Clone, Copy)]
struct Method<'m> {
    receiver: Value,
    object: Object,
    name: &'m str,
    given: &'m [Argument],
    arguments: &'m [Value],
}
