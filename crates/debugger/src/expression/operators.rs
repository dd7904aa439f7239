//! Operators and conversions, on the arithmetic of `eval`.

use chiaro_eval::{Numeric, Scalar, ScalarKind, Shape, binary, evaluate};
use chiaro_spirv::Op;

use super::Numbers;
use crate::show::numeric_name;
use crate::{Error, Result, fail};

/// An operation for floats, for signed integers and for unsigned ones. `Nop` where there is none.
pub type ByKind<T> = [T; 3];

pub fn for_scalar<T: Copy>(choices: ByKind<T>, scalar: Scalar) -> T {
    choices[match scalar.kind() {
        ScalarKind::Float => 0,
        ScalarKind::Signed => 1,
        ScalarKind::Unsigned | ScalarKind::Bool => 2,
    }]
}

#[derive(Debug)]
pub struct Operator {
    pub symbol: &'static str,
    pub precedence: u8,
    ops: ByKind<Op>,
    /// The truth of the left side with which the right is not looked at.
    pub decided_by: Option<bool>,
}

const fn operator(symbol: &'static str, precedence: u8, ops: ByKind<Op>) -> Operator {
    Operator { symbol, precedence, ops, decided_by: None }
}

const EQUALITY: u8 = 7;
const ORDER: u8 = 8;
const SHIFT: u8 = 9;

pub static OPERATORS: &[Operator] = &[
    Operator { decided_by: Some(true), ..operator("||", 1, [Op::Nop; 3]) },
    operator("^^", 2, [Op::Nop, Op::Nop, Op::BitwiseXor]),
    Operator { decided_by: Some(false), ..operator("&&", 3, [Op::Nop; 3]) },
    operator("|", 4, [Op::Nop, Op::BitwiseOr, Op::BitwiseOr]),
    operator("^", 5, [Op::Nop, Op::BitwiseXor, Op::BitwiseXor]),
    operator("&", 6, [Op::Nop, Op::BitwiseAnd, Op::BitwiseAnd]),
    operator("==", EQUALITY, [Op::FOrdEqual, Op::IEqual, Op::IEqual]),
    operator("!=", EQUALITY, [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual]),
    operator("<", ORDER, [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan]),
    operator(">", ORDER, [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan]),
    operator("<=", ORDER, [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual]),
    operator(">=", ORDER, [Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual]),
    operator("<<", SHIFT, [Op::Nop, Op::ShiftLeftLogical, Op::ShiftLeftLogical]),
    operator(">>", SHIFT, [Op::Nop, Op::ShiftRightArithmetic, Op::ShiftRightLogical]),
    operator("+", 10, [Op::FAdd, Op::IAdd, Op::IAdd]),
    operator("-", 10, [Op::FSub, Op::ISub, Op::ISub]),
    operator("*", 11, [Op::FMul, Op::IMul, Op::IMul]),
    operator("/", 11, [Op::FDiv, Op::SDiv, Op::UDiv]),
    operator("%", 11, [Op::FRem, Op::SRem, Op::UMod]),
];

pub fn convert(value: Numbers, to: Scalar) -> Numbers {
    let from = value.ty().scalar;
    let op = match (to.is_float(), to.is_signed()) {
        (true, _) => [Op::FConvert, Op::ConvertSToF, Op::ConvertUToF],
        (_, true) => [Op::ConvertFToS, Op::SConvert, Op::UConvert],
        _ => [Op::ConvertFToU, Op::SConvert, Op::UConvert],
    };
    let component = |&bits: &u64| match to {
        _ if to == from => bits,
        Scalar::Bool => (if from.is_float() { from.to_f64(bits) != 0.0 } else { bits != 0 }).into(),
        _ => chiaro_eval::unary(for_scalar(op, from), to, from, bits).unwrap_or(0),
    };
    Numbers::new(Numeric { scalar: to, ..value.ty() }, value.components().iter().map(component))
}

/// The scalar type to which all convert: a float before an integer, the wider before the narrower, and then unsigned.
pub fn common_scalar(values: &[Numbers]) -> Scalar {
    let rank = |scalar: &Scalar| (*scalar != Scalar::Bool, scalar.is_float(), scalar.bits(), !scalar.is_signed());
    values.iter().map(|value| value.ty().scalar).max_by_key(rank).unwrap_or(Scalar::F32)
}

/// The shape of all that are not scalars, if they have one.
pub fn common_shape(values: &[Numbers]) -> Option<Shape> {
    let mut shapes = values.iter().map(|value| value.ty().shape).filter(|&shape| shape != Shape::Scalar);
    let first = shapes.next().unwrap_or(Shape::Scalar);
    shapes.all(|shape| shape == first).then_some(first)
}

pub fn mismatch(what: &str, values: &[Numbers], is_hlsl: bool) -> Error {
    let types: Vec<_> = values.iter().map(|value| numeric_name(value.ty(), is_hlsl)).collect();
    Error::new(format_args!("`{what}` does not take ({})", types.join(", ")))
}

/// The product of linear algebra, in SPIR-V's order. A vector on the left is a row.
pub fn product(left: Numbers, right: Numbers) -> Option<Numbers> {
    let scalar = common_scalar(&[left, right]);
    let (inner, shape) = match (left.ty().shape, right.ty().shape) {
        (Shape::Vector(inner), Shape::Vector(_)) => (inner, Shape::Scalar),
        (Shape::Vector(inner), Shape::Matrix { columns, .. }) => (inner, Shape::vector(columns)),
        (Shape::Matrix { columns, rows }, Shape::Vector(_)) => (columns, Shape::vector(rows)),
        (Shape::Matrix { columns: inner, rows }, Shape::Matrix { columns, .. }) => {
            (inner, Shape::Matrix { columns, rows })
        }
        _ => return operate("*", left, right),
    };
    (inner == right.ty().shape.rows()).then_some(())?;
    evaluate(Op::MatrixTimesMatrix, Numeric { scalar, shape }, &[convert(left, scalar), convert(right, scalar)])
}

/// Component by component.
pub fn operate(symbol: &str, left: Numbers, right: Numbers) -> Option<Numbers> {
    OPERATORS.iter().find(|operator| operator.symbol == symbol)?.by_component(left, right)
}

impl Operator {
    fn by_component(&self, left: Numbers, right: Numbers) -> Option<Numbers> {
        let scalar = match common_scalar(&[left, right]) {
            common if self.precedence == SHIFT && common.is_integer() => left.ty().scalar,
            Scalar::Bool if self.precedence > ORDER => Scalar::I32,
            common => common,
        };
        let (shape, left, right) = (common_shape(&[left, right])?, convert(left, scalar), convert(right, scalar));
        let component = |index| binary(for_scalar(self.ops, scalar), scalar, left.get(index), right.get(index));
        let components: Vec<_> = (0..shape.components().into()).map(component).collect::<Option<_>>()?;
        let scalar = if matches!(self.precedence, EQUALITY | ORDER) { Scalar::Bool } else { scalar };
        Some(Numbers::new(Numeric { scalar, shape }, components))
    }

    pub fn apply(&self, left: Numbers, right: Numbers, is_hlsl: bool) -> Result<Numbers> {
        let has_matrix = left.ty().shape.is_matrix() || right.ty().shape.is_matrix();
        if matches!(self.symbol, "/" | "%")
            && !common_scalar(&[left, right]).is_float()
            && right.components().contains(&0)
        {
            fail!("an integer is divided by zero");
        }
        let whole = |op| {
            evaluate(op, Numeric { scalar: Scalar::Bool, shape: Shape::Scalar }, &[self.by_component(left, right)?])
        };
        let result = match self.symbol {
            "*" if !is_hlsl && has_matrix => product(left, right),
            "==" if !is_hlsl => whole(Op::All),
            "!=" if !is_hlsl => whole(Op::Any),
            _ => self.by_component(left, right),
        };
        result.ok_or_else(|| mismatch(self.symbol, &[left, right], is_hlsl))
    }
}

pub fn unary(symbol: char, value: Numbers) -> Result<Numbers> {
    let (value, ops) = match (symbol, value.ty().scalar) {
        ('!', _) => (convert(value, Scalar::Bool), [Op::LogicalNot; 3]),
        (_, Scalar::Bool) => return unary(symbol, convert(value, Scalar::I32)),
        ('-', _) => (value, [Op::FNegate, Op::SNegate, Op::SNegate]),
        ('~', _) => (value, [Op::Nop, Op::Not, Op::Not]),
        _ => return Ok(value),
    };
    evaluate(for_scalar(ops, value.ty().scalar), value.ty(), &[value]).ok_or_else(|| Error::new("`~` takes integers"))
}
