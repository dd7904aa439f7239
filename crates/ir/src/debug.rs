//! Debug information: what the source calls the module's code and data.
//!
//! Nothing here is an operand of an instruction, so nothing here can keep code alive or change it.

use std::borrow::Cow;
use std::sync::Arc;

use chiaro_base::{Arena, List, Pool, Source, define_id};
use chiaro_spirv::{DebugBaseTypeAttributeEncoding, SourceLanguage, StorageClass};

use crate::Id;

define_id! {
    pub struct FileId;
    pub struct LocationId;
    pub struct TypeId;
    pub struct ScopeId;
    pub struct VariableId;
    pub struct InliningId;
    pub struct RecordId;
}

impl LocationId {
    /// No place and no scope.
    pub const NONE: Self = Self::new(0);
}

/// How the writer spells debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `OpSource` and `OpLine`: files and lines alone.
    Lines,
    /// `NonSemantic.Shader.DebugInfo.100`.
    Full,
}

#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    /// The text to embed.
    pub source: Option<Arc<Source>>,
}

/// Lines and columns count from 1; a column is a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

/// The end is the last byte that belongs to the range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: Position,
    pub end_line: u32,
    pub end_column: u32,
}

/// Where an instruction comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub range: Option<Range>,
    /// Without a range: the construct that the optimiser made the instruction for. It counts towards that line, but a
    /// debugger does not halt, as where DWARF clears `is_stmt`.
    pub made_for: Option<Position>,
    pub scope: Option<ScopeId>,
    pub inlined_at: Option<InliningId>,
}

impl Location {
    /// In the same scope and frame, where a debugger does not halt.
    pub fn without_line(self) -> Self {
        Self { range: None, made_for: None, ..self }
    }

    /// The place that the instruction counts towards.
    pub fn position(self) -> Option<Position> {
        self.range.map(|range| range.start).or(self.made_for)
    }
}

/// A name, and where it is declared. What the language itself declares has no position.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub name: Box<str>,
    pub position: Option<Position>,
}

/// Types may come in any order, and form cycles through pointers.
#[derive(Clone, Debug)]
pub enum Type {
    Basic {
        name: Cow<'static, str>,
        bits: u32,
        encoding: DebugBaseTypeAttributeEncoding,
    },
    Vector {
        component: TypeId,
        count: u32,
    },
    /// `count` columns, or else rows.
    Matrix {
        vector: TypeId,
        count: u32,
        column_major: bool,
    },
    Array {
        element: TypeId,
        length: Length,
    },
    Pointer {
        pointee: TypeId,
        class: StorageClass,
    },
    /// Unless it is `laid_out`, the driver chooses the layout, and sizes and offsets only give the members' order.
    Struct {
        declaration: Declaration,
        bytes: u64,
        laid_out: bool,
        members: Vec<Member>,
    },
    /// A type whose inside cannot be described.
    Opaque {
        name: Box<str>,
    },
    Function {
        result: Option<TypeId>,
        parameters: Vec<TypeId>,
    },
}

impl Type {
    /// The types that this one names.
    pub fn parts(&self) -> impl Iterator<Item = TypeId> {
        let (first, members, parameters): (_, &[Member], &[TypeId]) = match self {
            Self::Basic { .. } | Self::Opaque { .. } => (None, &[], &[]),
            Self::Vector { component: part, .. }
            | Self::Matrix { vector: part, .. }
            | Self::Array { element: part, .. }
            | Self::Pointer { pointee: part, .. } => (Some(*part), &[], &[]),
            Self::Struct { members, .. } => (None, members, &[]),
            Self::Function { result, parameters } => (*result, &[], parameters),
        };
        first.into_iter().chain(members.iter().map(|member| member.ty)).chain(parameters.iter().copied())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u32),
    /// A specialisation constant.
    Specialized(Id),
    Runtime,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub declaration: Declaration,
    pub ty: TypeId,
    /// In bytes.
    pub offset: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub enum Scope {
    Function {
        declaration: Declaration,
        ty: TypeId,
        body_line: u32,
    },
    /// Comes after its parent.
    Block {
        position: Option<Position>,
        parent: ScopeId,
    },
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub declaration: Declaration,
    pub ty: TypeId,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In a global variable or a constant, unless it has been optimised out.
    Global(Option<Id>),
    /// Wherever its records say. Parameters are numbered from 1.
    Local { scope: ScopeId, parameter: Option<u32> },
}

/// A call that has been replaced by the callee's code.
#[derive(Clone, Copy, Debug)]
pub struct Inlining {
    pub line: u32,
    pub scope: ScopeId,
    /// Where the caller was inlined in turn. It comes earlier.
    pub outer: Option<InliningId>,
}

/// Says where a local variable, or a part of one, is from here on.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub variable: VariableId,
    /// The members and elements that lead to the part.
    pub path: List<u32>,
    pub inlined_at: Option<InliningId>,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// In the memory that this variable or parameter points to.
    Memory(Id),
    Value(Id),
    Unavailable,
}

impl State {
    /// The value or the pointer that the state names.
    pub fn id(self) -> Option<Id> {
        match self {
            Self::Memory(id) | Self::Value(id) => Some(id),
            Self::Unavailable => None,
        }
    }

    pub fn map(self, map: impl FnOnce(Id) -> Id) -> Self {
        match self {
            Self::Memory(pointer) => Self::Memory(map(pointer)),
            Self::Value(value) => Self::Value(map(value)),
            Self::Unavailable => self,
        }
    }
}

#[derive(Clone, Debug)]
pub struct DebugInfo {
    /// `None` writes nothing but the language and its extensions.
    pub format: Option<Format>,
    /// With its version.
    pub language: Option<(SourceLanguage, u32)>,
    pub language_extensions: Vec<String>,
    /// The first is the one that the compiler was given.
    pub files: Arena<FileId, File>,
    pub locations: Arena<LocationId, Location>,
    pub types: Arena<TypeId, Type>,
    pub scopes: Arena<ScopeId, Scope>,
    pub variables: Arena<VariableId, Variable>,
    pub inlinings: Arena<InliningId, Inlining>,
    pub records: Arena<RecordId, Record>,
    pub paths: Pool<u32>,
}

impl Default for DebugInfo {
    fn default() -> Self {
        let mut locations = Arena::default();
        locations.push(Location::default());
        Self {
            format: None,
            language: None,
            language_extensions: Vec::new(),
            files: Arena::default(),
            locations,
            types: Arena::default(),
            scopes: Arena::default(),
            variables: Arena::default(),
            inlinings: Arena::default(),
            records: Arena::default(),
            paths: Pool::default(),
        }
    }
}

impl DebugInfo {
    /// Says of the globals that are not kept that they have been optimised out.
    pub(crate) fn forget_globals(&mut self, is_kept: impl Fn(Id) -> bool) {
        for variable in self.variables.values_mut() {
            if let Home::Global(storage) = &mut variable.home {
                *storage = storage.filter(|&storage| is_kept(storage));
            }
        }
        for ty in self.types.values_mut() {
            if let Type::Array { length, .. } = ty
                && matches!(*length, Length::Specialized(constant) if !is_kept(constant))
            {
                *length = Length::Runtime;
            }
        }
    }
}

impl crate::Module {
    /// The record that `id` marks, if it is a [`RECORD`](crate::RECORD).
    #[inline]
    pub fn record(&self, id: Id) -> Option<&Record> {
        (self[id].op == crate::RECORD).then_some(())?;
        self.debug.records.values().get(self.literal_at(id, 0)? as usize)
    }
}
