//! Instructions, with the numbers that bitcode gives their variants, and the types of their results.

use crate::{Attributes, MetadataId, Module, Type, TypeId, Value};

#[derive(Clone, Debug)]
pub struct Instruction {
    pub operation: Operation,
    /// In the order of the text. A call starts with the function; a phi has pairs of a value and a block.
    pub operands: Vec<Value>,
    /// An index into the body's locals.
    pub result: Option<u32>,
    pub location: Option<MetadataId>,
    /// Each with an index into [`Module::attachment_kinds`].
    pub attachments: Vec<(u32, MetadataId)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Binary { code: u8, flags: u8 },
    Cast { code: u8, to: TypeId },
    Compare { predicate: u8, flags: u8 },
    ElementPointer { in_bounds: bool },
    Select,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue(Vec<u64>),
    InsertValue(Vec<u64>),
    Phi(TypeId),
    Allocate { ty: TypeId, alignment: u32 },
    Load(Access),
    Store(Access),
    Fence(Atomicity),
    CompareExchange { weak: bool, volatile: bool, success: Atomicity, failure: u8 },
    ReadModifyWrite { code: u8, volatile: bool, atomicity: Atomicity },
    Call { tail: bool, convention: u32, attributes: Attributes },
    Return,
    Branch,
    Switch,
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub alignment: u32,
    pub volatile: bool,
    pub atomicity: Option<Atomicity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomicity {
    pub ordering: u8,
    pub single_thread: bool,
}

/// The names of one field's values, by their codes. An empty name is no value.
pub(crate) type Names = &'static [&'static str];

pub(crate) const INTEGER_BINARY: Names =
    &["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"];
pub(crate) const FLOAT_BINARY: Names = &["fadd", "fsub", "fmul", "", "fdiv", "", "frem"];
#[rustfmt::skip]
pub(crate) const CASTS: Names = &[
    "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext", "ptrtoint", "inttoptr",
    "bitcast", "addrspacecast",
];
#[rustfmt::skip]
pub(crate) const FLOAT_PREDICATES: Names = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
];
pub(crate) const FIRST_INTEGER_PREDICATE: u8 = 32;
pub(crate) const INTEGER_PREDICATES: Names = &["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
pub(crate) const UPDATES: Names = &["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"];
pub(crate) const ORDERINGS: Names = &["", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];
pub(crate) const CONVENTIONS: [(u32, &str); 2] = [(8, "fastcc"), (9, "coldcc")];
/// By bit. The first implies the others.
pub(crate) const FAST_MATH: Names = &["fast", "nnan", "ninf", "nsz", "arcp"];

/// The flags, by bit, that the binary operation `name` can have.
pub(crate) fn flag_names(name: &str) -> Names {
    match name {
        "add" | "sub" | "mul" | "shl" => &["nuw", "nsw"],
        "udiv" | "sdiv" | "lshr" | "ashr" => &["exact"],
        _ if name.starts_with('f') => FAST_MATH,
        _ => &[],
    }
}

pub(crate) fn name_in(names: Names, code: u8) -> Option<&'static str> {
    names.get(usize::from(code)).copied().filter(|name| !name.is_empty())
}

impl Operation {
    pub fn ends_block(&self) -> bool {
        matches!(self, Self::Return | Self::Branch | Self::Switch | Self::Unreachable)
    }

    /// The instruction's name, given whether its first operand is of floats. `None` if a code means nothing.
    pub(crate) fn name(&self, on_floats: bool) -> Option<&'static str> {
        let ordered = |atomicity: &Atomicity, name| name_in(ORDERINGS, atomicity.ordering).map(|_| name);
        Some(match self {
            Self::Binary { code, .. } => name_in(if on_floats { FLOAT_BINARY } else { INTEGER_BINARY }, *code)?,
            Self::Cast { code, .. } => name_in(CASTS, *code)?,
            Self::Compare { predicate, .. } if on_floats => name_in(FLOAT_PREDICATES, *predicate).and(Some("fcmp"))?,
            Self::Compare { predicate, .. } => {
                name_in(INTEGER_PREDICATES, predicate.wrapping_sub(FIRST_INTEGER_PREDICATE)).and(Some("icmp"))?
            }
            Self::ElementPointer { .. } => "getelementptr",
            Self::Select => "select",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::Shuffle => "shufflevector",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::Phi(_) => "phi",
            Self::Allocate { .. } => "alloca",
            Self::Load(access) => access.atomicity.map_or(Some("load"), |it| ordered(&it, "load"))?,
            Self::Store(access) => access.atomicity.map_or(Some("store"), |it| ordered(&it, "store"))?,
            Self::Fence(atomicity) => ordered(atomicity, "fence")?,
            Self::CompareExchange { success, failure, .. } => {
                name_in(ORDERINGS, *failure).and(ordered(success, "cmpxchg"))?
            }
            Self::ReadModifyWrite { code, atomicity, .. } => {
                name_in(UPDATES, *code).and(ordered(atomicity, "atomicrmw"))?
            }
            Self::Call { .. } => "call",
            Self::Return => "ret",
            Self::Branch => "br",
            Self::Switch => "switch",
            Self::Unreachable => "unreachable",
        })
    }
}

impl Module {
    /// The type that `operation` gives, which may be `void`; or `None` if the operands do not allow it. An operand
    /// that comes later in the function has a type only if its use says which.
    pub(crate) fn result_type(
        &mut self,
        operation: &Operation,
        operands: &[(Value, Option<TypeId>)],
    ) -> Option<TypeId> {
        let operand = |index: usize| operands.get(index)?.1;
        let length = |ty| if let Type::Vector { length, .. } = self.types[ty] { Some(length) } else { None };
        let made = match operation {
            Operation::Binary { .. } | Operation::InsertElement | Operation::InsertValue(_) => return operand(0),
            Operation::Cast { to: ty, .. } | Operation::Phi(ty) => return Some(*ty),
            Operation::Select => return operand(1),
            Operation::ExtractElement => return self.types.part(operand(0)?, None),
            Operation::ExtractValue(path) => {
                return path.iter().try_fold(operand(0)?, |ty, &index| self.types.part(ty, Some(index)));
            }
            Operation::Load(_) | Operation::ReadModifyWrite { .. } => return self.types.pointee(operand(0)?),
            Operation::Call { .. } => return Some(self.signature(operand(0)?)?.0),
            Operation::Compare { .. } => match length(operand(0)?) {
                Some(length) => Type::Vector { element: self.types.intern(Type::Integer(1)).ok()?, length },
                None => Type::Integer(1),
            },
            Operation::ElementPointer { .. } => {
                let Type::Pointer { pointee, space } = self.types[operand(0)?] else { return None };
                let step = |ty, &(index, _): &(Value, _)| self.types.part(ty, self.integer(index).map(|it| it as u64));
                Type::Pointer { pointee: operands.iter().skip(2).try_fold(pointee, step)?, space }
            }
            Operation::Shuffle => {
                Type::Vector { element: self.types.part(operand(0)?, None)?, length: length(operand(2)?)? }
            }
            Operation::Allocate { ty, .. } => Type::Pointer { pointee: *ty, space: 0 },
            Operation::CompareExchange { .. } => {
                Type::Struct { members: vec![operand(1)?, self.types.intern(Type::Integer(1)).ok()?], packed: false }
            }
            _ => Type::Void,
        };
        self.types.intern(made).ok()
    }
}
