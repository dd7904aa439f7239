//! The syntax tree. It is kept whole, since templates and methods are checked later than they are read.
//!
//! Expressions live in an arena, because a chain of operators may be of any length. All else nests only as far as
//! `limits::NESTING` allows.

use chiaro_base::{Arena, Span, Symbol, define_id};
use chiaro_preprocess::TokenKind;

define_id! { pub struct NodeId; }

#[derive(Default)]
pub struct Tree {
    pub declarations: Vec<Declaration>,
    pub nodes: Arena<NodeId, Node>,
    /// Where the tokens start at which a pragma allows truncation.
    pub may_truncate: rustc_hash::FxHashSet<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub struct Segment {
    pub name: Name,
    pub arguments: Option<Vec<TemplateArgument>>,
}

/// A name such as `::a::b<int>::c`.
pub struct Path {
    pub is_absolute: bool,
    pub qualifiers: Vec<Segment>,
    pub last: Segment,
}

impl Path {
    pub fn simple(name: Name) -> Self {
        Self { is_absolute: false, qualifiers: Vec::new(), last: Segment { name, arguments: None } }
    }

    pub fn is_qualified(&self) -> bool {
        self.is_absolute || !self.qualifiers.is_empty()
    }

    /// The one word that this is, if it is no more.
    pub fn as_word(&self) -> Option<Symbol> {
        (!self.is_qualified() && self.last.arguments.is_none()).then_some(self.last.name.symbol)
    }
}

pub enum TemplateArgument {
    /// Also a bare name, which may turn out to be a constant's.
    Type(TypeName),
    Value(NodeId),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Modifiers: u32 {
        const CONST = 1 << 0;
        const STATIC = 1 << 1;
        const GROUP_SHARED = 1 << 2;
        const UNIFORM = 1 << 3;
        const TYPEDEF = 1 << 4;
        const EXPORT = 1 << 5;
        const PRECISE = 1 << 6;
        const COHERENT = 1 << 7;
        const IN = 1 << 8;
        const OUT = 1 << 9;
        const UNSIGNED = 1 << 10;
        const ROW_MAJOR = 1 << 11;
        const COLUMN_MAJOR = 1 << 12;
        /// `#pragma pack_matrix` or an option makes matrices row-major here, unless they say otherwise.
        const ROW_MAJOR_BY_DEFAULT = 1 << 13;
        const FLAT = 1 << 14;
        const NO_PERSPECTIVE = 1 << 15;
        const CENTROID = 1 << 16;
        const SAMPLE = 1 << 17;
        const POINT = 1 << 18;
        const LINE = 1 << 19;
        const TRIANGLE = 1 << 20;
        const LINE_ADJACENCY = 1 << 21;
        const TRIANGLE_ADJACENCY = 1 << 22;
        const VERTICES = 1 << 23;
        const PRIMITIVES = 1 << 24;
        const INDICES = 1 << 25;
        const PAYLOAD = 1 << 26;
        const LINEAR = 1 << 27;
        /// The type is the initialiser's.
        const AUTO = 1 << 28;
        const SIGNED_NORMAL = 1 << 29;
        const UNSIGNED_NORMAL = 1 << 30;
        /// A `#pragma pack_matrix` has chosen the default order, which an alias then keeps.
        const ORDER_BY_PRAGMA = 1 << 31;
    }
}

impl Modifiers {
    pub const ORDERS: Self = Self::ROW_MAJOR.union(Self::COLUMN_MAJOR);

    pub fn is_row_major(self) -> bool {
        self.intersects(Self::ROW_MAJOR | Self::ROW_MAJOR_BY_DEFAULT) && !self.contains(Self::COLUMN_MAJOR)
    }
}

/// The lengths in `[2][]`, outermost first.
pub type Dimensions = Vec<Option<NodeId>>;

pub struct TypeName {
    pub modifiers: Modifiers,
    pub base: TypeBase,
    /// Only in casts, template arguments and aliases. Elsewhere they follow the declared name.
    pub dimensions: Dimensions,
    pub span: Span,
}

pub enum TypeBase {
    Path(Path),
    Record(Box<Record>),
    Enumeration(Box<Enumeration>),
}

pub struct Record {
    /// With arguments, a specialisation. The symbol is empty if there is no name.
    pub name: Segment,
    pub bases: Vec<TypeName>,
    /// `None` in a forward declaration.
    pub members: Option<Vec<Declaration>>,
}

pub struct Enumeration {
    pub name: Name,
    pub is_scoped: bool,
    pub underlying: Option<TypeName>,
    pub enumerators: Vec<(Name, Option<NodeId>)>,
}

pub struct Attribute {
    /// With its namespace, as in `vk::binding`, and in lower case.
    pub name: Name,
    pub arguments: Vec<NodeId>,
}

/// `register(t3, space1)`. Either half may be missing.
#[derive(Clone, Copy)]
pub struct Register {
    /// The letter, in lower case, and the number.
    pub slot: Option<(char, u32)>,
    pub space: Option<u32>,
}

/// What colons attach to a declaration.
#[derive(Default)]
pub struct Annotations {
    pub semantic: Option<Name>,
    pub register: Option<Register>,
    /// `packoffset`, in bytes.
    pub offset: Option<u32>,
    /// The width of a bit-field.
    pub bits: Option<NodeId>,
}

pub struct Declarator {
    /// The symbol is empty for a parameter without a name.
    pub path: Path,
    pub dimensions: Dimensions,
    pub annotations: Annotations,
    pub initializer: Option<NodeId>,
}

impl Declarator {
    pub fn of(name: Name) -> Self {
        Self {
            path: Path::simple(name),
            dimensions: Vec::new(),
            annotations: Annotations::default(),
            initializer: None,
        }
    }

    pub fn name(&self) -> Name {
        self.path.last.name
    }
}

/// Variables, members or type aliases; or, without declarators, a type alone.
pub struct Variables {
    pub attributes: Vec<Attribute>,
    pub ty: TypeName,
    pub declarators: Vec<Declarator>,
}

pub struct Parameter {
    pub attributes: Vec<Attribute>,
    pub ty: TypeName,
    pub declarator: Declarator,
}

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub result: TypeName,
    /// An operator's name is `operator+`, and a conversion's `operator`. The dimensions are the result's.
    pub declarator: Declarator,
    pub parameters: Vec<Parameter>,
    pub is_const: bool,
    pub body: Option<Statement>,
}

/// A `cbuffer` or `tbuffer`.
pub struct Buffer {
    pub attributes: Vec<Attribute>,
    pub is_texture: bool,
    pub name: Name,
    pub register: Option<Register>,
    pub members: Vec<Declaration>,
}

pub struct TemplateParameter {
    pub name: Name,
    /// `None` if the parameter stands for a type.
    pub ty: Option<TypeName>,
    pub default: Option<TemplateArgument>,
}

pub enum Declaration {
    Variables(Box<Variables>),
    Function(Box<Function>),
    Buffer(Box<Buffer>),
    Namespace(Name, Vec<Declaration>),
    Using(Box<Path>),
    UsingNamespace(Box<Path>),
    Template(Vec<TemplateParameter>, Box<Declaration>),
    Assertion(NodeId, Option<NodeId>),
}

pub struct Statement {
    pub kind: StatementKind,
    pub attributes: Vec<Attribute>,
    pub span: Span,
}

pub enum StatementKind {
    Expression(NodeId),
    Declaration(Declaration),
    Block(Vec<Statement>),
    /// A whole chain of `else if`.
    If(Vec<Arm>, Option<Box<Statement>>),
    Switch(Box<Condition>, Box<Statement>),
    /// `None` for `default`.
    Case(Option<NodeId>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Discard,
    Return(Option<NodeId>),
}

/// In `if (int a = f())`, the declaration and then `a`.
pub struct Condition {
    pub declaration: Option<Declaration>,
    pub value: NodeId,
}

pub struct Arm {
    pub attributes: Vec<Attribute>,
    pub condition: Condition,
    pub body: Statement,
}

pub struct Loop {
    pub start: Option<Statement>,
    pub tests_first: bool,
    pub condition: Option<Condition>,
    pub step: Option<NodeId>,
    pub body: Statement,
}

pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

pub enum NodeKind {
    /// As it is spelt.
    Number(Symbol),
    Bool(bool),
    /// With its escapes read.
    String(Symbol),
    This,
    Path(Path),
    Member(NodeId, Box<Path>),
    Index(NodeId, NodeId),
    Call(NodeId, Vec<NodeId>),
    Prefix(TokenKind, NodeId),
    Postfix(TokenKind, NodeId),
    /// Also the comma, but no assignment.
    Binary(TokenKind, NodeId, NodeId),
    Assign(TokenKind, NodeId, NodeId),
    Conditional(NodeId, NodeId, NodeId),
    Cast(Box<TypeName>, NodeId),
    SizeOf(Box<TemplateArgument>),
    /// An initialiser in braces.
    List(Vec<NodeId>),
}
