//! Making the types, constants, globals and metadata of an LLVM module, each once.

use chiaro_dxil::metadata::{KINDS, Kind, TUPLE};
use chiaro_dxil::{
    Attribute, Attributes, Constant, ConstantKind, Global, GlobalId, GlobalKind, Metadata, MetadataId, Module, Type,
    TypeId, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::Ty;

/// Metadata, or `null`.
pub type Node = Option<MetadataId>;

pub const EXTERNAL: u8 = 0;
pub const INTERNAL: u8 = 3;

/// A reference as the field of a debug node.
pub fn to(node: Node) -> u64 {
    node.map_or(0, |id| id.index() as u64 + 1)
}

pub struct Llvm {
    pub module: Module,
    scalars: [Option<TypeId>; Ty::Other as usize + 1],
    numbers: FxHashMap<(Ty, Option<u64>), Value>,
    structs: FxHashMap<String, TypeId>,
    global_names: FxHashSet<String>,
    values: FxHashMap<Value, MetadataId>,
    texts: FxHashMap<String, MetadataId>,
    nodes: FxHashMap<(u32, Vec<u64>), MetadataId>,
    complaint: Option<&'static str>,
}

impl Llvm {
    pub fn new(module: Module) -> Self {
        let (scalars, numbers, structs, global_names, values, texts, nodes, complaint) = Default::default();
        Self { module, scalars, numbers, structs, global_names, values, texts, nodes, complaint }
    }

    pub fn finish(self) -> Result<Module, &'static str> {
        self.complaint.map_or(Ok(self.module), Err)
    }

    pub fn intern(&mut self, ty: Type) -> TypeId {
        self.module.types.intern(ty).unwrap_or_else(|complaint| {
            self.complaint = Some(complaint);
            self.scalar(Ty::I32)
        })
    }

    pub fn scalar(&mut self, ty: Ty) -> TypeId {
        self.scalars[ty as usize].unwrap_or_else(|| {
            let made = self.intern(match ty {
                Ty::Void | Ty::Other => Type::Void,
                _ if ty.is_float() => Type::Float(ty.bits()),
                _ => Type::Integer(ty.bits()),
            });
            *self.scalars[ty as usize].insert(made)
        })
    }

    pub fn pointer(&mut self, pointee: TypeId, space: u32) -> TypeId {
        self.intern(Type::Pointer { pointee, space })
    }

    pub fn array(&mut self, element: TypeId, length: impl Into<u64>) -> TypeId {
        self.intern(Type::Array { element, length: length.into() })
    }

    /// A scalar if `length` is 0.
    pub fn vector(&mut self, ty: Ty, length: u32) -> TypeId {
        let element = self.scalar(ty);
        if length == 0 { element } else { self.intern(Type::Vector { element, length: length.into() }) }
    }

    /// The struct called `name`, which has `members` if it is new.
    pub fn known_struct(&mut self, name: &str, members: &[TypeId]) -> TypeId {
        self.structs.get(name).copied().unwrap_or_else(|| self.new_struct(name, members.to_vec()))
    }

    /// If the name is taken, the struct gets the prefix that DXC gives one with another layout, and then a number.
    pub fn new_struct(&mut self, name: &str, members: Vec<TypeId>) -> TypeId {
        let names = [name.to_owned(), format!("hostlayout.{name}"), format!("{name}.{}", self.structs.len())];
        let name = names.into_iter().find(|name| !self.structs.contains_key(name)).unwrap_or_default();
        let (body, ty) = (self.intern(Type::Struct { members, packed: false }), self.module.types.identify(Vec::new()));
        self.module.types.define(ty, name.clone().into(), Some(body));
        self.structs.insert(name, ty);
        ty
    }

    pub fn constant(&mut self, ty: TypeId, kind: ConstantKind) -> Value {
        Value::Constant(self.module.constants.push(Constant { ty, kind }))
    }

    /// Undefined without `bits`.
    pub fn number(&mut self, ty: Ty, bits: Option<u64>) -> Value {
        self.numbers.get(&(ty, bits)).copied().unwrap_or_else(|| {
            let kind = match bits {
                None => ConstantKind::Undefined,
                Some(0) => ConstantKind::Null,
                Some(bits) if ty.is_float() => ConstantKind::Bits(bits),
                Some(bits) => ConstantKind::Bits(crate::code::Value::Constant(ty, bits).signed().unwrap_or(0) as u64),
            };
            let id = self.scalar(ty);
            let made = self.constant(id, kind);
            *self.numbers.entry((ty, bits)).or_insert(made)
        })
    }

    pub fn int(&mut self, number: impl Into<u32>) -> Value {
        self.number(Ty::I32, Some(number.into().into()))
    }

    pub fn add_global(&mut self, name: &str, ty: TypeId, linkage: u8, alignment: u32, kind: GlobalKind) -> GlobalId {
        let name = if self.global_names.contains(name) {
            format!("{name}.{}", self.global_names.len())
        } else {
            name.to_owned()
        };
        self.global_names.insert(name.clone());
        self.module.globals.push(Global { name: name.into(), ty, linkage, unnamed_address: false, alignment, kind })
    }

    pub fn add_function(
        &mut self,
        name: &str,
        result: TypeId,
        parameters: Vec<TypeId>,
        own: Vec<Attribute>,
    ) -> GlobalId {
        let (ty, mut attributes) =
            (self.intern(Type::Function { result, parameters, variadic: false }), Attributes::default());
        attributes.add(Attributes::FUNCTION, own);
        let pointer = self.pointer(ty, 0);
        self.add_global(name, pointer, EXTERNAL, 0, GlobalKind::Function { convention: 0, attributes, body: None })
    }

    pub fn value(&mut self, value: Value) -> Node {
        Some(*self.values.entry(value).or_insert_with(|| self.module.metadata.push(Metadata::Value(value))))
    }

    pub fn typed(&mut self, ty: Ty, bits: impl Into<u64>) -> Node {
        let value = self.number(ty, Some(bits.into() & u64::MAX >> (64 - ty.bits())));
        self.value(value)
    }

    pub fn word(&mut self, number: impl Into<u32>) -> Node {
        self.typed(Ty::I32, number.into())
    }

    pub fn undefined(&mut self, ty: TypeId) -> Node {
        let value = self.constant(ty, ConstantKind::Undefined);
        self.value(value)
    }

    pub fn text(&mut self, text: &str) -> Node {
        let known = self.texts.get(text).copied();
        known.or_else(|| {
            Some(*self.texts.entry(text.into()).or_insert(self.module.metadata.push(Metadata::Text(text.into()))))
        })
    }

    /// A text as the field of a debug node, where an empty one is none.
    pub fn label(&mut self, text: &str) -> u64 {
        if text.is_empty() { 0 } else { to(self.text(text)) }
    }

    pub fn unique(&mut self, kind: &'static Kind, fields: Vec<u64>) -> Node {
        let make = |(_, fields): &(u32, Vec<u64>)| {
            self.module.metadata.push(Metadata::Node(chiaro_dxil::metadata::Node {
                kind,
                distinct: false,
                fields: fields.clone(),
            }))
        };
        Some(*self.nodes.entry((kind.code, fields)).or_insert_with_key(make))
    }

    pub fn tuple(&mut self, elements: &[Node]) -> Node {
        self.unique(TUPLE, elements.iter().copied().map(to).collect())
    }

    /// `null` rather than an empty tuple.
    pub fn list(&mut self, elements: &[Node]) -> Node {
        if elements.is_empty() { None } else { self.tuple(elements) }
    }

    pub fn words(&mut self, words: &[u32]) -> Node {
        let elements: Vec<_> = words.iter().map(|&word| self.word(word)).collect();
        self.tuple(&elements)
    }

    pub fn texts(&mut self, texts: &[impl AsRef<str>]) -> Node {
        let elements: Vec<_> = texts.iter().map(|text| self.text(text.as_ref())).collect();
        self.tuple(&elements)
    }

    /// A list of tags and values.
    pub fn tagged(&mut self, pairs: &[(u32, Node)]) -> Node {
        let elements: Vec<_> = pairs.iter().flat_map(|&(tag, value)| [self.word(tag), value]).collect();
        self.list(&elements)
    }

    /// A tuple that is like no other, and starts with itself.
    pub fn looped(&mut self, elements: &[Node]) -> Node {
        let fields = [Some(self.module.metadata.next_id())].iter().chain(elements).copied().map(to).collect();
        Some(self.module.metadata.push(Metadata::Node(chiaro_dxil::metadata::Node {
            kind: TUPLE,
            distinct: true,
            fields,
        })))
    }

    /// A new debug node, whose other fields are 0 until they are [set](Self::set).
    pub fn debug(&mut self, name: &str, fields: &[(&str, u64)]) -> Node {
        let kind = KINDS.iter().copied().find(|kind| kind.name == name).expect("the kind exists");
        let distinct = matches!(name, "DICompileUnit" | "DILexicalBlock" | "DILocation");
        let id = Some(self.module.metadata.push(Metadata::Node(chiaro_dxil::metadata::Node {
            kind,
            distinct,
            fields: vec![0; kind.slots.len()],
        })));
        self.set(id, fields);
        id
    }

    pub fn set(&mut self, id: Node, fields: &[(&str, u64)]) {
        if let Some(Metadata::Node(node)) = id.map(|id| &mut self.module.metadata[id]) {
            for &(name, value) in fields {
                node.fields
                    [node.kind.slots.iter().find(|slot| slot.name == name).expect("the field exists").position] = value;
            }
        }
    }

    pub fn name(&mut self, name: &str, nodes: &[Node]) {
        if nodes.iter().any(Option::is_some) {
            self.module.named_metadata.push((name.into(), nodes.iter().copied().flatten().collect()));
        }
    }

    /// The index of a kind of attachment.
    pub fn attachment(&mut self, name: &str) -> u32 {
        let kinds = &mut self.module.attachment_kinds;
        kinds.iter().position(|kind| kind == name.as_bytes()).unwrap_or_else(|| {
            kinds.push(name.into());
            kinds.len() - 1
        }) as u32
    }
}
