//! An LLVM 3.7 module, as far as DXIL uses one. Names are bytes, and empty where there is none.

use chiaro_base::{Arena, define_id};

use crate::container::STAGES;
use crate::{Attributes, Instruction, Metadata, MetadataId, Operation, Type, TypeId, Types};

define_id! {
    pub struct GlobalId;
    pub struct ConstantId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Global(GlobalId),
    Constant(ConstantId),
    /// An index into [`Body::locals`].
    Local(u32),
    Block(u32),
    Metadata(MetadataId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: TypeId,
    pub kind: ConstantKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind {
    Null,
    Undefined,
    /// An integer, extended by its sign, or the bits of a float.
    Bits(u64),
    /// The bits of each element of an array or vector of scalars.
    Data(Vec<u64>),
    Aggregate(Vec<Value>),
    Expression(Operation, Vec<Value>),
}

impl ConstantKind {
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Aggregate(operands) | Self::Expression(_, operands) => operands,
            _ => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Vec<u8>,
    /// The pointer to the variable or function.
    pub ty: TypeId,
    /// A code of [`LINKAGES`].
    pub linkage: u8,
    pub unnamed_address: bool,
    /// In bytes, or 0.
    pub alignment: u32,
    pub kind: GlobalKind,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable { is_constant: bool, initializer: Option<Value> },
    Function { convention: u32, attributes: Attributes, body: Option<Body> },
}

pub(crate) const EXTERNAL: u8 = 0;
pub(crate) const EXTERNAL_WEAK: u8 = 7;
#[rustfmt::skip]
pub(crate) const LINKAGES: [(u8, &str); 11] = [
    (EXTERNAL, "external"), (2, "appending"), (3, "internal"), (EXTERNAL_WEAK, "extern_weak"), (8, "common"), (9, "private"),
    (12, "available_externally"), (16, "weak"), (17, "weak_odr"), (18, "linkonce"), (19, "linkonce_odr"),
];

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The parameters, then the results of instructions in any order.
    pub locals: Vec<Local>,
    pub blocks: Vec<Block>,
}

impl Body {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Vec<u8>,
    pub ty: TypeId,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub name: Vec<u8>,
    pub instructions: Vec<Instruction>,
    /// If not empty: where a listing puts each branch to this block, from the last one to the first.
    pub use_order: Vec<u64>,
}

#[derive(Clone, Default)]
pub struct Module {
    pub data_layout: Vec<u8>,
    pub triple: Vec<u8>,
    pub types: Types,
    pub globals: Arena<GlobalId, Global>,
    pub constants: Arena<ConstantId, Constant>,
    pub metadata: Arena<MetadataId, Metadata>,
    pub named_metadata: Vec<(Vec<u8>, Vec<MetadataId>)>,
    /// The names that [`Instruction::attachments`] index.
    pub attachment_kinds: Vec<Vec<u8>>,
}

impl Module {
    /// An empty module that has the kinds of attachment which every reader numbers first.
    pub fn new() -> Self {
        Self { attachment_kinds: crate::bitcode::FIXED_ATTACHMENTS.map(Into::into).into(), ..Self::default() }
    }

    /// `None` for a block or metadata, and for a value that does not exist.
    pub fn type_of(&self, value: Value, locals: &[Local]) -> Option<TypeId> {
        match value {
            Value::Global(id) => self.globals.values().get(id.index()).map(|global| global.ty),
            Value::Constant(id) => self.constants.values().get(id.index()).map(|constant| constant.ty),
            Value::Local(index) => locals.get(index as usize).map(|local| local.ty),
            Value::Block(_) | Value::Metadata(_) => None,
        }
    }

    pub fn constant(&self, value: Value) -> Option<&Constant> {
        if let Value::Constant(id) = value { self.constants.values().get(id.index()) } else { None }
    }

    /// A constant integer, extended by its sign.
    pub fn integer(&self, value: Value) -> Option<i64> {
        match self.constant(value).filter(|constant| matches!(self.types[constant.ty], Type::Integer(_)))?.kind {
            ConstantKind::Null => Some(0),
            ConstantKind::Bits(bits) => Some(bits as i64),
            _ => None,
        }
    }

    /// An integer in a constant array or struct, cut to 32 bits.
    pub fn word_in(&self, whole: Value, index: usize) -> Option<u32> {
        match &self.constant(whole)?.kind {
            ConstantKind::Null => Some(0),
            ConstantKind::Data(words) => words.get(index).map(|&word| word as u32),
            kind => self.integer(*kind.operands().get(index)?).map(|word| word as u32),
        }
    }

    /// The result, the parameters and the variadic flag of a function, given the pointer to it.
    pub fn signature(&self, pointer: TypeId) -> Option<(TypeId, &[TypeId], bool)> {
        let Type::Function { result, parameters, variadic } = &self.types[self.types.pointee(pointer)?] else {
            return None;
        };
        Some((*result, parameters, *variadic))
    }

    pub fn variables(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        self.globals.iter().filter(|(_, global)| matches!(global.kind, GlobalKind::Variable { .. }))
    }

    pub fn functions(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        self.globals.iter().filter(|(_, global)| matches!(global.kind, GlobalKind::Function { .. }))
    }

    pub fn bodies(&self) -> impl Iterator<Item = (GlobalId, &Body)> {
        self.globals.iter().filter_map(|(id, global)| Some((id, global.body()?)))
    }

    /// The name of the function that `instruction` calls.
    pub fn callee(&self, instruction: &Instruction) -> Option<&[u8]> {
        match (&instruction.operation, instruction.operands.first()?) {
            (Operation::Call { .. }, &Value::Global(id)) => Some(&self.globals[id].name),
            _ => None,
        }
    }

    /// The index into [`STAGES`], and the major and minor version.
    pub fn shader_model(&self) -> Option<(usize, usize, usize)> {
        let model = self.named("dx.shaderModel").next()?;
        let prefix = model.at(0).text();
        let stage = STAGES.iter().position(|stage| !stage.is_empty() && *stage == prefix)?;
        Some((stage, model.at(1).word()? as usize & 0xf, model.at(2).word()? as usize & 0xf))
    }
}

impl Global {
    pub fn body(&self) -> Option<&Body> {
        if let GlobalKind::Function { body, .. } = &self.kind { body.as_ref() } else { None }
    }
}
