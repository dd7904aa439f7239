//! Metadata, and the one table that describes each kind of debug node to all readers and writers.

use std::borrow::Cow;

use chiaro_base::define_id;

use crate::dwarf::{self, Family};
use crate::{Module, Value};

define_id! { pub struct MetadataId; }

#[derive(Clone, Debug)]
pub enum Metadata {
    Text(Vec<u8>),
    /// A local only as the argument of a call, in the function that has it.
    Value(Value),
    Node(Node),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: &'static Kind,
    pub distinct: bool,
    /// One for each of the kind's slots, in the order of its record, then its list. A reference is one more than its
    /// id, or 0 for none.
    pub fields: Vec<u64>,
}

pub(crate) fn reference(field: u64) -> Option<MetadataId> {
    field.checked_sub(1).map(|index| MetadataId::new(index.min(u64::from(u32::MAX - 1)) as usize))
}

pub(crate) fn field(id: MetadataId) -> u64 {
    id.index() as u64 + 1
}

impl Node {
    pub fn field_kind(&self, position: usize) -> Field {
        let slot = self.kind.slots.iter().find(|slot| slot.position == position);
        slot.map_or(self.kind.list.unwrap_or(Field::Number), |slot| slot.field)
    }

    pub fn list(&self) -> &[u64] {
        &self.fields[self.kind.slots.len()..]
    }

    /// In the order in which a listing numbers them.
    pub fn references(&self) -> impl Iterator<Item = (Field, MetadataId)> {
        let ranked = (0..self.kind.slots.len() as u8)
            .flat_map(|rank| self.kind.slots.iter().filter(move |slot| slot.rank == rank));
        let slots = ranked.map(|slot| (slot.field, self.fields[slot.position]));
        let all = slots.chain(self.list().iter().map(|&value| (self.kind.list.unwrap_or(Field::Number), value)));
        all.filter(|(field, _)| field.is_reference()).filter_map(|(field, value)| Some((field, reference(value)?)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Number,
    Signed,
    /// Signed, with the sign in the lowest bit of the record's field.
    Rotated,
    Bool,
    Named(&'static Family),
    Flags,
    Text,
    Reference,
}

impl Field {
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Text | Self::Reference)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub name: &'static str,
    pub field: Field,
    /// In the record, after the flag for `distinct`.
    pub position: usize,
    /// Orders the node's references.
    rank: u8,
    /// The value that the text leaves out, if there is one.
    pub silent: Option<u64>,
}

#[derive(Debug)]
pub struct Kind {
    /// Empty for a plain tuple.
    pub name: &'static str,
    pub code: u32,
    /// In the order of the text.
    pub slots: &'static [Slot],
    /// What follows the slots, any number of times.
    pub list: Option<Field>,
}

const fn slot(name: &'static str, field: Field, position: usize) -> Slot {
    Slot { name, field, position, rank: 0, silent: if matches!(field, Field::Bool) { None } else { Some(0) } }
}

const fn number(name: &'static str, position: usize) -> Slot {
    slot(name, Field::Number, position)
}

const fn text(name: &'static str, position: usize) -> Slot {
    slot(name, Field::Text, position)
}

const fn node(name: &'static str, position: usize, rank: u8) -> Slot {
    Slot { rank, ..slot(name, Field::Reference, position) }
}

const TAG: Slot = slot("tag", Field::Named(&dwarf::TAGS), 0).always();

impl Slot {
    const fn always(self) -> Self {
        Self { silent: None, ..self }
    }

    const fn unless(self, usual: u64) -> Self {
        Self { silent: Some(usual), ..self }
    }
}

const fn kind(name: &'static str, code: u32, slots: &'static [Slot]) -> Kind {
    Kind { name, code, slots, list: None }
}

pub const TUPLE: &Kind = &Kind { list: Some(Field::Reference), ..kind("", 3, &[]) };
pub const EXPRESSION: &Kind = &Kind { list: Some(Field::Number), ..kind("DIExpression", 29, &[]) };
#[rustfmt::skip]
pub const LOCATION: &Kind = &kind("DILocation", 7, &[
    number("line", 0).always(), number("column", 1), node("scope", 2, 0).always(), node("inlinedAt", 3, 1),
]);

#[rustfmt::skip]
pub const KINDS: &[&Kind] = {
    use Field::*;
    &[
        TUPLE,
        EXPRESSION,
        LOCATION,
        &Kind { list: Some(Reference), ..kind("GenericDINode", 12, &[TAG, number("version", 1), text("header", 2)]) },
        &kind("DISubrange", 13, &[slot("count", Signed, 0).always(), slot("lowerBound", Rotated, 1)]),
        &kind("DIEnumerator", 14, &[text("name", 1).always(), slot("value", Rotated, 0).always()]),
        &kind("DIBasicType", 15, &[
            TAG.unless(0x24), text("name", 1), number("size", 2), number("align", 3), slot("encoding", Named(&dwarf::ENCODINGS), 4),
        ]),
        &kind("DIFile", 16, &[text("filename", 0).always(), text("directory", 1).always()]),
        &kind("DIDerivedType", 17, &[
            TAG, text("name", 1), node("scope", 4, 1), node("file", 2, 0), number("line", 3), node("baseType", 5, 2).always(),
            number("size", 6), number("align", 7), number("offset", 8), slot("flags", Flags, 9), node("extraData", 10, 3),
        ]),
        &kind("DICompositeType", 18, &[
            TAG, text("name", 1), node("scope", 4, 1), node("file", 2, 0), number("line", 3), node("baseType", 5, 2),
            number("size", 6), number("align", 7), number("offset", 8), slot("flags", Flags, 9), node("elements", 10, 3),
            slot("runtimeLang", Named(&dwarf::LANGUAGES), 11), node("vtableHolder", 12, 4), node("templateParams", 13, 5),
            text("identifier", 14),
        ]),
        &kind("DISubroutineType", 19, &[slot("flags", Flags, 0), node("types", 1, 0).always()]),
        &kind("DICompileUnit", 20, &[
            slot("language", Named(&dwarf::LANGUAGES), 0).always(), node("file", 1, 0).always(), text("producer", 2),
            slot("isOptimized", Bool, 3), text("flags", 4), number("runtimeVersion", 5).always(), text("splitDebugFilename", 6),
            number("emissionKind", 7).always(), node("enums", 8, 1), node("retainedTypes", 9, 2), node("subprograms", 10, 3),
            node("globals", 11, 4), node("imports", 12, 5), number("dwoId", 13),
        ]),
        &kind("DISubprogram", 21, &[
            text("name", 1), text("linkageName", 2), node("scope", 0, 1).always(), node("file", 3, 0), number("line", 4),
            node("type", 5, 2), slot("isLocal", Bool, 6), slot("isDefinition", Bool, 7), number("scopeLine", 8),
            node("containingType", 9, 3), slot("virtuality", Named(&dwarf::VIRTUALITIES), 10), number("virtualIndex", 11),
            slot("flags", Flags, 12), slot("isOptimized", Bool, 13), node("function", 14, 4), node("templateParams", 15, 5),
            node("declaration", 16, 6), node("variables", 17, 7),
        ]),
        &kind("DILexicalBlock", 22, &[node("scope", 0, 1).always(), node("file", 1, 0), number("line", 2), number("column", 3)]),
        &kind("DILexicalBlockFile", 23, &[node("scope", 0, 1).always(), node("file", 1, 0), number("discriminator", 2).always()]),
        &kind("DINamespace", 24, &[text("name", 2), node("scope", 0, 1).always(), node("file", 1, 0), number("line", 3)]),
        &kind("DITemplateTypeParameter", 25, &[text("name", 0), node("type", 1, 0).always()]),
        &kind("DITemplateValueParameter", 26, &[TAG.unless(0x30), text("name", 1), node("type", 2, 0), node("value", 3, 1).always()]),
        &kind("DIGlobalVariable", 27, &[
            text("name", 1), text("linkageName", 2), node("scope", 0, 0).always(), node("file", 3, 1), number("line", 4),
            node("type", 5, 2), slot("isLocal", Bool, 6), slot("isDefinition", Bool, 7), node("variable", 8, 3),
            node("declaration", 9, 4),
        ]),
        &kind("DILocalVariable", 28, &[
            TAG, text("name", 2), number("arg", 6), node("scope", 1, 0).always(), node("file", 3, 1), number("line", 4),
            node("type", 5, 2), slot("flags", Flags, 7),
        ]),
        &kind("DIObjCProperty", 30, &[
            text("name", 0), node("file", 1, 0), number("line", 2), text("setter", 4), text("getter", 3),
            number("attributes", 5), node("type", 6, 1),
        ]),
        &kind("DIImportedEntity", 31, &[TAG, text("name", 4), node("scope", 1, 0).always(), node("entity", 2, 1), number("line", 3)]),
        &kind("DIModule", 32, &[
            node("scope", 0, 0).always(), text("name", 1), text("configMacros", 2), text("includePath", 3), text("isysroot", 4),
        ]),
    ]
};

/// Metadata that may be absent, for reading what a module says of itself. What is missing or malformed reads as absent.
#[derive(Clone, Copy)]
pub struct View<'a> {
    module: &'a Module,
    pub id: Option<MetadataId>,
}

impl Module {
    pub fn view(&self, id: Option<MetadataId>) -> View<'_> {
        View { module: self, id }
    }

    /// The operands of the named metadata `name`.
    pub fn named(&self, name: &str) -> impl Iterator<Item = View<'_>> {
        let named = self.named_metadata.iter().find(|named| named.0 == name.as_bytes());
        named.into_iter().flat_map(|named| &named.1).map(|&id| self.view(Some(id)))
    }
}

impl<'a> View<'a> {
    fn get(self) -> Option<&'a Metadata> {
        self.module.metadata.values().get(self.id?.index())
    }

    pub fn node(self) -> Option<&'a Node> {
        if let Metadata::Node(node) = self.get()? { Some(node) } else { None }
    }

    /// The name of a debug node's kind.
    pub fn kind(self) -> &'static str {
        self.node().map_or("", |node| node.kind.name)
    }

    pub fn value(self) -> Option<Value> {
        if let Metadata::Value(value) = self.get()? { Some(*value) } else { None }
    }

    pub fn word(self) -> Option<u32> {
        self.module.integer(self.value()?).map(|number| number as u32)
    }

    pub fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(if let Some(Metadata::Text(text)) = self.get() { text } else { &[] })
    }

    /// The elements of a tuple.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        let list = self.node().filter(|node| node.kind.code == TUPLE.code).map_or(&[][..], Node::list);
        list.iter().map(move |&field| self.module.view(reference(field)))
    }

    pub fn at(self, index: usize) -> Self {
        self.elements().nth(index).unwrap_or(self.module.view(None))
    }

    /// In a tuple of tags and values: the value of `tag`.
    pub fn tagged(self, tag: u32) -> Self {
        let position = self.elements().step_by(2).position(|it| it.word() == Some(tag));
        position.map_or(self.module.view(None), |position| self.at(2 * position + 1))
    }

    fn slot(self, name: &str) -> Option<(Field, u64)> {
        let node = self.node()?;
        node.kind.slots.iter().find(|slot| slot.name == name).map(|slot| (slot.field, node.fields[slot.position]))
    }

    /// The field `name` of a debug node, or 0.
    pub fn number(self, name: &str) -> u64 {
        self.slot(name).map_or(0, |(_, value)| value)
    }

    /// What the field `name` of a debug node refers to.
    pub fn follow(self, name: &str) -> Self {
        self.module
            .view(self.slot(name).filter(|(field, _)| field.is_reference()).and_then(|(_, value)| reference(value)))
    }

    /// The subprogram that a scope is, or lies in.
    pub fn subprogram(self) -> Self {
        let outwards = std::iter::successors(Some(self), |scope| Some(scope.follow("scope")));
        let mut outwards = outwards.take(chiaro_base::limits::NESTING * 4);
        outwards.find(|scope| !scope.kind().starts_with("DILexical")).unwrap_or(self.module.view(None))
    }
}
