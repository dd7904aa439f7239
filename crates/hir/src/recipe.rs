//! What a built-in function does, as a few SPIR-V instructions on its arguments.
//!
//! The front end writes the recipe from a table row. Folding runs it and lowering copies it out, so neither has a
//! case for any one built-in, and a user's `spirv_instruction` is a built-in like the others.

use chiaro_base::{List, Symbol, define_id};
use chiaro_spirv::{GlslStd450, Op};

use crate::{ConstantId, Requirement, TypeId, VariableId};

define_id! { pub struct RecipeId; }

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The function's name in the source.
    pub name: Symbol,
    /// The call's value is the last step's. A step may end the block, as `OpEmitMeshTasksEXT` does, or be an
    /// `OpDecorate` of an earlier step. `OpCompositeConstructReplicateEXT` is only written where nothing else will do.
    pub steps: List<Step>,
    /// What the module must declare, beyond what follows from the grammar.
    pub requirements: List<Requirement>,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub opcode: Opcode,
    /// [`TypeId::VOID`] if the instruction has no result.
    pub ty: TypeId,
    pub operands: List<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Core(Op),
    Glsl(GlslStd450),
    /// An instruction of the set that `OpExtInstImport` calls `set`.
    Extended {
        set: Symbol,
        number: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The value of an `In` argument (a function's id, a string's `OpString`), or the pointer that any other is.
    Argument(u32),
    /// The result of an earlier step.
    Step(u32),
    Constant(ConstantId),
    Literal(u32),
    /// A literal string.
    String(Symbol),
    Type(TypeId),
    /// A pointer to a global variable.
    Variable(VariableId),
    /// The scope of an atomic or barrier that names none: `Device`, or `QueueFamily` in Vulkan's memory model.
    DefaultScope,
    /// The memory semantics in the constant, with `Volatile` added if the memory model and the qualifiers of the
    /// place that `argument` is call for it.
    Semantics {
        semantics: ConstantId,
        argument: u32,
    },
    /// A memory-operands mask and its parameters, as the qualifiers and alignment of the place that `argument` is
    /// call for. A mask is always written, even if empty.
    MemoryAccess {
        argument: u32,
        writes: bool,
    },
    /// The image-operands `mask` of a read or write of the storage image `argument`. The parameters of `mask` follow
    /// as the step's last operands; the memory model may add bits and parameters. Left out if it stays empty.
    TexelAccess {
        mask: u32,
        argument: u32,
        writes: bool,
    },
}
