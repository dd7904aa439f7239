//! A whole shader: its globals, functions and entry point.

use std::ops::Index;

use chiaro_base::{Arena, FileId, Pool, Span, Symbol, define_id};
use chiaro_spirv::{Capability, ExecutionMode, ExecutionModel, FunctionControl, SourceLanguage, StorageClass};

use crate::{
    Annotation, Argument, Arm, Case, ConstantId, Constants, Expression, ExpressionId, ExpressionKind, Operand, Passing,
    Qualifiers, Recipe, RecipeId, Statement, StatementId, Step, TypeId, Types,
};

define_id! {
    pub struct VariableId;
    pub struct FunctionId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    Parameter(Passing),
    /// A name, local or global, for the constant in [`Variable::value`].
    Constant,
    /// Buffers are always `StorageBuffer`, however the target spells that. Handles, and OpenGL's uniforms outside
    /// blocks, are `UniformConstant`.
    Global(StorageClass),
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Empty for a block without an instance name, for an unnamed parameter, and for a temporary, which
    /// needs no declaration and which debuggers do not see.
    pub name: Symbol,
    /// Of the name. [`Span::NONE`] for a built-in that the source does not redeclare.
    pub span: Span,
    pub ty: TypeId,
    pub storage: Storage,
    /// A block's interpolation and memory qualifiers stand on its members, not here.
    pub qualifiers: Qualifiers,
    /// The value of a constant, or the constant that a global starts with.
    pub value: Option<ConstantId>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Symbol,
    /// Of the name, in the definition if there is one.
    pub span: Span,
    pub parameters: Vec<VariableId>,
    pub result: TypeId,
    pub result_qualifiers: Qualifiers,
    pub control: FunctionControl,
    /// A block, whose scope the parameters share. Every function that the entry point reaches has one, and none of
    /// those is recursive.
    pub body: Option<StatementId>,
    /// The functions that the body calls or passes to a built-in, each with the place of its first mention.
    pub callees: Vec<(FunctionId, Span)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mode {
    pub mode: ExecutionMode,
    /// Literals; or constants, which make it an `OpExecutionModeId`.
    pub operands: Vec<Operand>,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// The name in the output, which need not be the function's.
    pub name: Symbol,
    pub function: FunctionId,
    pub model: ExecutionModel,
    pub modes: Vec<Mode>,
    /// Three `uint` constants, which may be specialised, in the stages that have workgroups.
    pub workgroup_size: Option<[ConstantId; 3]>,
}

/// Something that a module must declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Requirement {
    Capability(Capability),
    Extension(Symbol),
}

bitflags::bitflags! {
    /// Choices of representation that the source makes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u8 {
        const VULKAN_MEMORY_MODEL = 1 << 0;
        /// Buffers use the `StorageBuffer` class even before SPIR-V 1.3.
        const STORAGE_BUFFER_CLASS = 1 << 1;
        /// An argument that is passed by reference is never copied, even where legalisation must then inline the call.
        const TRUE_REFERENCES = 1 << 2;
        /// In Direct3D's constant buffers, the last vector of a 16-bit matrix has the room of a 32-bit one.
        const PADDED_HALF_MATRICES = 1 << 3;
        /// An assignment evaluates its value before its target.
        const VALUE_FIRST = 1 << 4;
        /// A call passes an element of an array of ray queries or hit objects, which SPIR-V can neither copy nor pass.
        const NEEDS_INLINING = 1 << 5;
    }
}

/// What the output records of the source.
#[derive(Clone, Debug, Default)]
pub struct SourceInfo {
    pub language: SourceLanguage,
    pub version: u32,
    /// The file that holds the entry point.
    pub file: Option<FileId>,
    pub extensions: Vec<&'static str>,
}

#[derive(Clone, Default)]
pub struct Module {
    pub types: Types,
    pub constants: Constants,
    pub variables: Arena<VariableId, Variable>,
    pub functions: Arena<FunctionId, Function>,
    pub expressions: Arena<ExpressionId, Expression>,
    pub statements: Arena<StatementId, Statement>,
    pub recipes: Arena<RecipeId, Recipe>,

    pub expression_lists: Pool<ExpressionId>,
    pub statement_lists: Pool<StatementId>,
    pub arguments: Pool<Argument>,
    pub arms: Pool<Arm>,
    pub cases: Pool<Case>,
    pub steps: Pool<Step>,
    pub operands: Pool<Operand>,
    pub requirement_lists: Pool<Requirement>,
    pub annotations: Pool<Annotation>,
    pub numbers: Pool<u32>,

    /// Variables and constants at global scope, in order of declaration; a built-in, where it is first used.
    pub globals: Vec<VariableId>,
    /// The globals whose initialisers are not constant. They run, in order, before the entry point's body.
    pub initializers: Vec<StatementId>,
    pub entry_point: Option<EntryPoint>,
    /// The other entry points of a library.
    pub further_entry_points: Vec<EntryPoint>,
    pub requirements: Vec<Requirement>,
    pub features: Features,
    pub source: SourceInfo,
}

impl Module {
    /// The value of `expression`, if it is a constant expression. Those are folded as they are built.
    pub fn constant_of(&self, expression: ExpressionId) -> Option<ConstantId> {
        if let ExpressionKind::Constant(constant) = self[expression].kind { Some(constant) } else { None }
    }

    /// The value of `expression`, if it is an integer or boolean that is known before specialisation.
    pub fn integer_of(&self, expression: ExpressionId) -> Option<i128> {
        self.constants.as_integer(self.constant_of(expression)?)
    }
}

macro_rules! index_module {
    ($($id:ty => $field:ident: $item:ty,)+) => {$(
        impl Index<$id> for Module {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id]
            }
        }
    )+};
}

index_module! {
    VariableId => variables: Variable,
    FunctionId => functions: Function,
    ExpressionId => expressions: Expression,
    StatementId => statements: Statement,
    RecipeId => recipes: Recipe,
}
