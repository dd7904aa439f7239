//! Scalar code on its way to LLVM. It names resources and operations directly, so nothing is declared for what is dead.

use chiaro_base::{Arena, IdMap, List, Pool, define_id};
use chiaro_direct3d::{Effect, Operation};
use chiaro_ir::Id;
use smallvec::SmallVec;

define_id! {
    pub struct StepId;
    pub struct BlockId;
    pub struct RootId;
pub struct CallId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Bool,
    /// Only the constant operands of operations have it.
    Byte,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// A handle, a pointer, or a struct that an operation gives.
    Other,
}

/// Each number's letter in the table of operations, its suffix in the names of functions, and its bits.
const NUMBERS: [(Ty, u8, &str, u32); 8] = [
    (Ty::Bool, b'1', "i1", 1),
    (Ty::Byte, b'b', "i8", 8),
    (Ty::I16, b'w', "i16", 16),
    (Ty::I32, b'i', "i32", 32),
    (Ty::I64, b'l', "i64", 64),
    (Ty::F16, b'h', "f16", 16),
    (Ty::F32, b'f', "f32", 32),
    (Ty::F64, b'd', "f64", 64),
];

impl Ty {
    fn row(self) -> (Self, u8, &'static str, u32) {
        NUMBERS.get((self as usize).wrapping_sub(1)).copied().unwrap_or((self, b'u', "", 32))
    }

    pub fn from_letter(letter: u8, overload: Self) -> Self {
        match letter {
            b'$' => overload,
            b'v' => Self::Void,
            _ => NUMBERS.iter().find(|row| row.1 == letter).map_or(Self::Other, |row| row.0),
        }
    }

    pub fn letter(self) -> u8 {
        self.row().1
    }

    pub fn suffix(self) -> &'static str {
        self.row().2
    }

    pub fn bits(self) -> u32 {
        self.row().3
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The type that it has in memory.
    pub fn stored(self) -> Self {
        if self == Self::Bool { Self::I32 } else { self }
    }

    pub fn bytes(self) -> u32 {
        self.stored().bits() / 8
    }

    /// The integer of the same width.
    pub fn integer(self) -> Self {
        match self {
            Self::F16 => Self::I16,
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            _ => self,
        }
    }

    fn format(self) -> chiaro_eval::Scalar {
        match self {
            Self::F16 => chiaro_eval::Scalar::F16,
            Self::F64 => chiaro_eval::Scalar::F64,
            _ => chiaro_eval::Scalar::F32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// With zeros above its width.
    Constant(Ty, u64),
    Undefined(Ty),
    Result(Ty, StepId),
    /// The pointer to a whole piece of memory.
    Root(RootId),
    Block(BlockId),
}

pub type Values = SmallVec<[Value; 4]>;

/// An operand that an operation does not use.
pub const UNUSED: Value = Value::Undefined(Ty::I32);

pub const fn int(number: u32) -> Value {
    Value::Constant(Ty::I32, number as u64)
}

impl Value {
    pub fn integer(ty: Ty, number: i64) -> Self {
        Self::Constant(ty, number as u64 & u64::MAX >> (64 - ty.bits()))
    }

    pub fn float(ty: Ty, number: f64) -> Self {
        Self::Constant(ty, ty.format().from_f64(number))
    }

    pub fn ty(self) -> Ty {
        match self {
            Self::Constant(ty, _) | Self::Undefined(ty) | Self::Result(ty, _) => ty,
            Self::Root(_) | Self::Block(_) => Ty::Other,
        }
    }

    pub fn bits(self) -> Option<u64> {
        if let Self::Constant(_, bits) = self { Some(bits) } else { None }
    }

    pub fn signed(self) -> Option<i64> {
        let spare = 64 - self.ty().bits();
        Some((self.bits()? << spare) as i64 >> spare)
    }

    pub fn as_float(self) -> Option<f64> {
        self.bits().filter(|_| self.ty().is_float()).map(|bits| self.ty().format().to_f64(bits))
    }

    pub fn step(self) -> Option<StepId> {
        if let Self::Result(_, step) = self { Some(step) } else { None }
    }
}

/// By their codes in bitcode, which floats share with signed integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    UnsignedDivide,
    Divide,
    UnsignedRemainder,
    Remainder,
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    Truncate,
    ZeroExtend,
    SignExtend,
    ToUnsigned,
    ToSigned,
    FromUnsigned,
    FromSigned,
    Narrow,
    Widen,
    Bits = 11,
}

/// Those of floats are false for NaN, unless they say that they are unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    FloatEqual = 1,
    FloatGreater,
    FloatAtLeast,
    FloatLess,
    FloatAtMost,
    FloatUnequal,
    Unordered = 8,
    UnorderedEqual,
    UnorderedGreater,
    UnorderedAtLeast,
    UnorderedLess,
    UnorderedAtMost,
    UnorderedUnequal,
    Equal = 32,
    Unequal,
    UnsignedGreater,
    UnsignedAtLeast,
    UnsignedLess,
    UnsignedAtMost,
    Greater,
    AtLeast,
    Less,
    AtMost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Binary(Binary),
    Cast(Cast),
    Test(Test),
    Select,
    Extract(u8),
    /// Takes pairs of a value and a block.
    Phi,
    /// With the overload, or `Void`.
    Call(Operation, Ty),
    /// Takes the index in the array of resources.
    Handle {
        resource: u32,
        is_non_uniform: bool,
    },
    /// These four take a root, the indices that lead to a scalar in it, and then their values.
    Load,
    Store,
    /// With the code of `atomicrmw`.
    Update(u8),
    CompareExchange,
    /// Takes a target, or a condition and two.
    Branch,
    /// Takes pairs of a value and a target, of which the first are the selector and the default.
    Switch,
    Return,
    Unreachable,
    /// Tells a debugger of the record that is its source. Its operands do not count as used.
    Note,
}

impl Action {
    pub fn effect(self) -> Effect {
        match self {
            Self::Call(operation, _) => operation.row().effect,
            Self::Load | Self::Phi => Effect::Reads,
            Self::Binary(_) | Self::Cast(_) | Self::Test(_) | Self::Select | Self::Extract(_) | Self::Handle { .. } => {
                Effect::Pure
            }
            _ => Effect::Writes,
        }
    }

    /// How many of its operands, at the end, are values to put in memory.
    pub fn stored_values(self) -> Option<usize> {
        match self {
            Self::Load => Some(0),
            Self::Store | Self::Update(_) => Some(1),
            Self::CompareExchange => Some(2),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Step {
    pub action: Action,
    pub ty: Ty,
    pub operands: List<Value>,
    /// The instruction of the IR that it comes from.
    pub source: Id,
    /// The call that the optimiser left, of which this is a part.
    pub call: Option<CallId>,
    pub is_precise: bool,
    pub hint: Option<Hint>,
}

/// What the source says of a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Branch = 1,
    Flatten,
    KeepLoop,
}

/// One function.
#[derive(Default)]
pub struct Code {
    pub steps: Arena<StepId, Step>,
    pub operands: Pool<Value>,
    pub blocks: Arena<BlockId, Vec<StepId>>,
    /// Each block comes after those that dominate it.
    pub order: Vec<BlockId>,
    pub is_dead: IdMap<StepId, bool>,
    /// The instruction of each, and the call that it is a part of.
    pub calls: Arena<CallId, (Id, Option<CallId>)>,
}

impl Code {
    pub fn operands(&self, id: StepId) -> &[Value] {
        &self.operands[self.steps[id].operands]
    }

    /// The resource whose handle is the first operand of `id`.
    pub fn resource_of(&self, id: StepId) -> Option<usize> {
        if let Action::Handle { resource, .. } = self.steps[self.operands(id).first()?.step()?].action {
            Some(resource as usize)
        } else {
            None
        }
    }

    pub fn all(&self) -> impl Iterator<Item = StepId> {
        self.order.iter().flat_map(|&block| &self.blocks[block]).copied()
    }

    /// The steps that run.
    pub fn executed(&self) -> impl Iterator<Item = (StepId, &Step)> {
        self.all().map(|id| (id, &self.steps[id])).filter(|(_, step)| step.action != Action::Note)
    }

    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let operands = self.blocks[block].last().map_or(&[][..], |&last| self.operands(last));
        operands.iter().filter_map(|&operand| if let Value::Block(target) = operand { Some(target) } else { None })
    }

    /// Removes the steps on which no effect depends.
    pub fn remove_dead_steps(&mut self) {
        let has_effect = |step: &Step| matches!(step.action.effect(), Effect::Writes | Effect::Waits | Effect::Ends);
        let mut waiting: Vec<_> = self.executed().filter(|(_, step)| has_effect(step)).map(|(id, _)| id).collect();
        self.steps.iter().for_each(|(id, step)| self.is_dead[id] = step.action != Action::Note);
        while let Some(id) = waiting.pop() {
            if std::mem::take(&mut self.is_dead[id]) {
                waiting.extend(self.operands(id).iter().filter_map(|operand| operand.step()));
            }
        }
        self.blocks.values_mut().iter_mut().for_each(|block| block.retain(|&id| !self.is_dead[id]));
    }
}

/// A piece of memory.
pub struct Root {
    pub name: String,
    /// The variable of the IR that it is, or is a part of.
    pub variable: Id,
    pub home: Home,
    pub contents: Contents,
}

#[derive(PartialEq, Eq)]
pub enum Home {
    Local,
    Shared,
    /// With the bits of each element.
    Table(Vec<u64>),
    Parameter(u8),
    MeshPayload,
}

#[derive(Clone, Copy)]
pub enum Contents {
    /// One scalar, or an array of them.
    Scalars(Ty, Option<u32>),
    /// A struct of the IR, which another shader sees too.
    Struct(Id),
}
