//! Internal to chiaro: the typed, fully resolved tree that every front end makes.
//!
//! Names, overloads and implicit conversions have ended by the time a [`Module`] exists, and nothing here says which
//! language it came from. Nodes live in arenas in which operands precede their users. An expression may be a million
//! nodes deep, so nothing may recurse over one; statements and types nest only as far as `chiaro_base::limits` allows.

mod constant;
mod conversion;
mod expression;
mod fold;
pub mod layout;
mod mention;
mod module;
mod printf;
mod qualifier;
mod recipe;
mod statement;
mod types;

pub use chiaro_eval::{Numeric, Scalar, ScalarKind, Shape};
pub use constant::{Constant, ConstantId, ConstantKind, Constants};
pub use conversion::{Cast, conversion};
pub use expression::{
    Argument, BinaryOp, Constructor, Expression, ExpressionId, ExpressionKind, LogicalOp, Passing, Swizzle, UnaryOp,
};
pub use module::{
    EntryPoint, Features, Function, FunctionId, Mode, Module, Requirement, SourceInfo, Storage, Variable, VariableId,
};
pub use qualifier::{Annotation, Flags, Packing, Precision, Qualifiers, Slot};
pub use recipe::{Opcode, Operand, Recipe, RecipeId, Step};
pub use statement::{Arm, Case, Loop, LoopHints, Statement, StatementId, StatementKind};
pub use types::{
    ArrayLength, Contents, CooperativeMatrix, ImageType, LongVector, Member, OpaqueId, OpaqueType, Struct, StructId,
    StructKind, Type, TypeId, Types,
};
