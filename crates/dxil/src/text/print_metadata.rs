//! Printing metadata.

use super::print::{Printer, list, when};
use super::spelling::{self, quoted};
use crate::metadata::{EXPRESSION, Field, Node, Slot, TUPLE, reference};
use crate::{Metadata, MetadataId, dwarf};

impl Printer<'_> {
    pub fn metadata(&self, id: Option<MetadataId>) -> String {
        let Some(id) = id else { return "null".into() };
        match &self.module.metadata[id] {
            Metadata::Text(text) => format!("!{}", quoted(text)),
            Metadata::Value(value) => self.typed(*value),
            Metadata::Node(_) => format!("!{}", self.numbering.node_numbers[id].unwrap_or_default()),
        }
    }

    pub fn named_metadata(&self, name: &[u8], nodes: &[MetadataId]) -> String {
        format!("!{} = !{{{}}}", spelling::metadata_name(name), list(nodes.iter().map(|&id| self.metadata(Some(id)))))
    }

    pub fn node_definition(&self, id: MetadataId) -> String {
        let Metadata::Node(node) = &self.module.metadata[id] else { return String::new() };
        format!("{} = {}{}", self.metadata(Some(id)), when(node.distinct, "distinct "), self.node(node))
    }

    pub fn node(&self, node: &Node) -> String {
        let references = || list(node.list().iter().map(|&field| self.metadata(reference(field))));
        if node.kind.code == TUPLE.code {
            return format!("!{{{}}}", references());
        }
        if node.kind.code == EXPRESSION.code {
            return format!("!DIExpression({})", expression(node.list()));
        }
        let is_shown =
            |slot: &&Slot| slot.silent != Some(node.fields[slot.position]) || is_unnumbered_argument(node, slot);
        let field = |slot: &Slot| format!("{}: {}", slot.name, self.field(slot.field, node.fields[slot.position]));
        let operands = (!node.list().is_empty()).then(|| format!("operands: {{{}}}", references()));
        format!("!{}({})", node.kind.name, list(node.kind.slots.iter().filter(is_shown).map(field).chain(operands)))
    }

    fn field(&self, kind: Field, value: u64) -> String {
        match kind {
            Field::Number => value.to_string(),
            Field::Signed | Field::Rotated => (value as i64).to_string(),
            Field::Bool => (value != 0).to_string(),
            Field::Named(family) => family.name(value).unwrap_or_else(|| value.to_string()),
            Field::Flags => flags(value),
            Field::Text if value == 0 => quoted(&[]),
            Field::Text => self.metadata(reference(value)).split_off(1),
            Field::Reference => self.metadata(reference(value)),
        }
    }
}

fn is_unnumbered_argument(node: &Node, slot: &Slot) -> bool {
    slot.name == "arg" && dwarf::TAGS.short_name(node.fields[0]) == Some("arg_variable")
}

fn flags(value: u64) -> String {
    let parts = [value & dwarf::ACCESS_MASK].into_iter().chain((2..64).map(|bit| value & 1 << bit));
    let (mut names, mut unnamed) = (Vec::new(), value);
    for (part, name) in parts.filter_map(|part| Some((part, dwarf::FLAGS.name(part)?))) {
        names.push(name);
        unnamed -= part;
    }
    names.extend((unnamed != 0).then(|| unnamed.to_string()));
    names.join(" | ")
}

/// An expression that is not valid is shown as plain numbers.
fn expression(elements: &[u64]) -> String {
    let (mut words, mut rest) = (Vec::new(), elements);
    while let Some(&operation) = rest.first() {
        let length = match operation {
            dwarf::DEREFERENCE => 1,
            dwarf::PLUS if rest.len() >= 2 => 2,
            dwarf::BIT_PIECE if rest.len() == 3 => 3,
            _ => return list(elements.iter().map(u64::to_string)),
        };
        words.extend(dwarf::OPERATIONS.name(operation).into_iter().chain(rest[1..length].iter().map(u64::to_string)));
        rest = &rest[length..];
    }
    list(words)
}
