//! Expressions. Operands are evaluated from left to right, and one that has several users is evaluated for each.
//!
//! A *place* is a `Variable` or a `Dereference`, or a `Member`, `Index`, `Swizzle` or `NonUniform` of a place. An array
//! may get its length after a use, so the type of a place is its declaration's, where that differs from `ty`.

use chiaro_base::{List, Span, Symbol, define_id};
use chiaro_eval::{Scalar, ScalarKind};
use chiaro_spirv::Op;

use crate::{ConstantId, FunctionId, Precision, RecipeId, TypeId, VariableId};

define_id! { pub struct ExpressionId; }

#[derive(Clone, Copy, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub ty: TypeId,
    pub precision: Precision,
    pub span: Span,
}

const _: () = assert!(size_of::<Expression>() <= 36);

#[derive(Clone, Copy, Debug)]
pub enum ExpressionKind {
    /// Reported already. A module with one is never lowered.
    Error,
    Constant(ConstantId),
    /// Never a variable of [`Storage::Constant`](crate::Storage::Constant), whose uses are its value.
    Variable(VariableId),
    /// Only as an argument of a built-in.
    Function(FunctionId),
    /// Only as an argument of a built-in. Its escapes have been read.
    String(Symbol),
    Member {
        base: ExpressionId,
        index: u32,
    },
    /// Of an array, vector, matrix or cooperative matrix, by any scalar integer.
    Index {
        base: ExpressionId,
        index: ExpressionId,
    },
    /// Of a vector or a scalar.
    Swizzle {
        base: ExpressionId,
        swizzle: Swizzle,
    },
    /// The [`Type::Pointer`](crate::Type) to a place that is a global resource, or an element of an array of them.
    Address(ExpressionId),
    /// What a reference or a pointer points to.
    Dereference(ExpressionId),
    /// The length of the place that is a buffer's run-time array, or of a cooperative matrix.
    Length(ExpressionId),
    Unary {
        op: UnaryOp,
        operand: ExpressionId,
    },
    /// The operands have one scalar type, except in shifts, and one shape, except that either may be a scalar.
    /// `Add` and `Subtract` also take a reference and a `U64` count of bytes.
    Binary {
        op: BinaryOp,
        left: ExpressionId,
        right: ExpressionId,
    },
    /// `right` is evaluated only if it decides the result.
    Logical {
        op: LogicalOp,
        left: ExpressionId,
        right: ExpressionId,
    },
    /// Only the chosen operand is evaluated.
    Conditional {
        condition: ExpressionId,
        accept: ExpressionId,
        reject: ExpressionId,
    },
    Comma {
        left: ExpressionId,
        right: ExpressionId,
    },
    /// The place is worked out first, then the value; with an `op`, the place is read after both. The result is the
    /// stored value.
    Assign {
        op: Option<BinaryOp>,
        target: ExpressionId,
        value: ExpressionId,
    },
    /// `++` and `--`: `op` is `Add` or `Subtract`.
    Increment {
        op: BinaryOp,
        target: ExpressionId,
        postfix: bool,
    },
    /// To another scalar type in the same shape, or to the same type, which only reads a place; between cooperative matrices, whose use may change too; or between
    /// references, `U64` and vectors of two `U32`.
    Convert(ExpressionId),
    Construct {
        constructor: Constructor,
        arguments: List<ExpressionId>,
    },
    Call {
        function: FunctionId,
        arguments: List<Argument>,
    },
    Builtin {
        recipe: RecipeId,
        arguments: List<Argument>,
    },
    /// The operand, which may differ between invocations. So may whatever resource it selects.
    NonUniform(ExpressionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle {
    components: [u8; 4],
    length: u8,
}

impl Swizzle {
    /// `None` unless there are one to four components.
    pub fn new(chosen: &[u8]) -> Option<Self> {
        let mut components = [0; 4];
        components.get_mut(..chosen.len())?.copy_from_slice(chosen);
        (!chosen.is_empty()).then_some(Self { components, length: chosen.len() as u8 })
    }

    pub fn components(&self) -> &[u8] {
        &self.components[..self.length.into()]
    }
}

/// How arguments become a value. Numeric arguments already have the result's scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constructor {
    /// One scalar fills a vector, matrix or cooperative matrix.
    Splat,
    /// One scalar fills the diagonal of a matrix of zeros.
    Diagonal,
    /// One matrix is cut to size, or padded with the identity.
    Resize,
    /// The arguments' components, column by column, fill a scalar, vector or matrix. The surplus is dropped.
    Flatten,
    /// One argument for each element of an array or member of a struct.
    Aggregate,
    /// An image and a sampler make a sampled image.
    Combine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    In,
    /// The callee gets a pointer to a temporary, which is copied to the place afterwards.
    Out,
    /// As `Out`, but the temporary starts with the place's value.
    InOut,
    /// The callee gets a pointer to the place itself. Types that hold handles always travel so to a user's function.
    Reference,
}

impl Passing {
    pub fn copies_out(self) -> bool {
        matches!(self, Self::Out | Self::InOut)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: ExpressionId,
    pub passing: Passing,
    /// The parameter's type. If it is not the place's, copying in and out converts.
    pub ty: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
    Complement,
}

impl UnaryOp {
    /// The instruction that does this to scalars or vectors of `scalar`.
    pub fn instruction(self, scalar: Scalar) -> Op {
        match self {
            Self::Negate if scalar.is_float() => Op::FNegate,
            Self::Negate => Op::SNegate,
            Self::Not => Op::LogicalNot,
            Self::Complement => Op::Not,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOp {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    /// Component by component, also of matrices.
    Multiply,
    /// The algebraic product of a matrix with a matrix or a vector, on either side.
    Product,
    Divide,
    /// With the sign of the divisor.
    Modulo,
    /// With the sign of the dividend.
    Remainder,
    ShiftLeft,
    ShiftRight,
    /// Bitwise; on booleans, logical with both operands evaluated.
    And,
    Or,
    Xor,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// With a scalar result, this compares whole values of any type.
    Equal,
    NotEqual,
}

impl BinaryOp {
    /// The instruction that does this, component by component, to a left operand of `scalar`.
    pub fn instruction(self, scalar: Scalar) -> Op {
        let (signed, unsigned, float, boolean) = match self {
            Self::Add => (Op::IAdd, Op::IAdd, Op::FAdd, Op::Nop),
            Self::Subtract => (Op::ISub, Op::ISub, Op::FSub, Op::Nop),
            Self::Multiply | Self::Product => (Op::IMul, Op::IMul, Op::FMul, Op::Nop),
            Self::Divide => (Op::SDiv, Op::UDiv, Op::FDiv, Op::Nop),
            Self::Modulo => (Op::SMod, Op::UMod, Op::FMod, Op::Nop),
            Self::Remainder => (Op::SRem, Op::UMod, Op::FRem, Op::Nop),
            Self::ShiftLeft => (Op::ShiftLeftLogical, Op::ShiftLeftLogical, Op::Nop, Op::Nop),
            Self::ShiftRight => (Op::ShiftRightArithmetic, Op::ShiftRightLogical, Op::Nop, Op::Nop),
            Self::And => (Op::BitwiseAnd, Op::BitwiseAnd, Op::Nop, Op::LogicalAnd),
            Self::Or => (Op::BitwiseOr, Op::BitwiseOr, Op::Nop, Op::LogicalOr),
            Self::Xor => (Op::BitwiseXor, Op::BitwiseXor, Op::Nop, Op::LogicalNotEqual),
            Self::Less => (Op::SLessThan, Op::ULessThan, Op::FOrdLessThan, Op::Nop),
            Self::LessEqual => (Op::SLessThanEqual, Op::ULessThanEqual, Op::FOrdLessThanEqual, Op::Nop),
            Self::Greater => (Op::SGreaterThan, Op::UGreaterThan, Op::FOrdGreaterThan, Op::Nop),
            Self::GreaterEqual => (Op::SGreaterThanEqual, Op::UGreaterThanEqual, Op::FOrdGreaterThanEqual, Op::Nop),
            Self::Equal => (Op::IEqual, Op::IEqual, Op::FOrdEqual, Op::LogicalEqual),
            Self::NotEqual => (Op::INotEqual, Op::INotEqual, Op::FUnordNotEqual, Op::LogicalNotEqual),
        };
        match scalar.kind() {
            ScalarKind::Signed => signed,
            ScalarKind::Unsigned => unsigned,
            ScalarKind::Float => float,
            ScalarKind::Bool => boolean,
        }
    }
}
