//! Statements.

use chiaro_base::{List, Span, define_id};
use chiaro_spirv::{LoopControl, Op, SelectionControl};

use crate::{ConstantId, ExpressionId, VariableId};

define_id! { pub struct StatementId; }

#[derive(Clone, Copy, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind {
    Expression(ExpressionId),
    /// A local variable or constant comes into scope; in [`Module::initializers`](crate::Module), a global gets its value.
    Declare {
        variable: VariableId,
        initializer: Option<ExpressionId>,
    },
    /// A lexical scope.
    Block(List<StatementId>),
    /// A whole `if … else if … else` chain, which may have thousands of arms.
    If {
        arms: List<Arm>,
        otherwise: Option<StatementId>,
    },
    /// One lexical scope. Control falls from each case into the next.
    Switch {
        selector: ExpressionId,
        cases: List<Case>,
        control: SelectionControl,
    },
    Loop(Loop),
    Break,
    Continue,
    Return(Option<ExpressionId>),
    /// `OpKill`, `OpTerminateInvocation`, `OpIgnoreIntersectionKHR`, `OpTerminateRayKHR`, or the one that lets
    /// execution go on, `OpDemoteToHelperInvocation`.
    Terminate(Op),
}

#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub condition: ExpressionId,
    pub body: StatementId,
    pub control: SelectionControl,
}

/// One label, and the statements up to the next.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// Of the selector's type. `None` for `default`.
    pub value: Option<ConstantId>,
    pub span: Span,
    pub body: List<StatementId>,
}

/// The initialiser of a `for` stands before its loop, in a block that holds both.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// False for `do … while`.
    pub test_first: bool,
    pub condition: Option<ExpressionId>,
    pub step: Option<ExpressionId>,
    pub body: StatementId,
    pub hints: LoopHints,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LoopHints {
    /// Only bits that the target's version has.
    pub control: LoopControl,
    /// One for each bit of `control` that takes a number, in the order of the bits.
    pub parameters: List<u32>,
}
