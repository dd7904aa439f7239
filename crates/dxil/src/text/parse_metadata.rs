//! Parsing metadata.

use super::lexer::{Name, Token};
use super::parse::Parser;
use crate::metadata::{EXPRESSION, Field, KINDS, Kind, Node, TUPLE, field};
use crate::{Metadata, MetadataId, Result, dwarf};

pub(super) const EMPTY_TUPLE: Metadata = Metadata::Node(Node { kind: TUPLE, distinct: false, fields: Vec::new() });

impl Parser<'_> {
    pub fn metadata_definition(&mut self) -> Result<()> {
        match self.take() {
            Token::Metadata(Name::Number(number)) if let Some(&id) = self.nodes.get(&number) => {
                self.module.metadata[id] = Metadata::Node(self.expect("=")?.node()?);
            }
            Token::Metadata(Name::Text(name)) => {
                let nodes = self.expect("=")?.expect("!")?.expect("{")?.list("}", Self::required_metadata)?;
                self.module.named_metadata.push((name, nodes));
            }
            _ => return self.fail("expected a definition"),
        }
        Ok(())
    }

    pub fn required_metadata(&mut self) -> Result<MetadataId> {
        let metadata = match (self.peek().clone(), self.ahead(1)) {
            (Token::Metadata(Name::Number(number)), _) => {
                self.position += 1;
                return self
                    .nodes
                    .get(&number)
                    .map_or_else(|| self.fail(format!("`!{number}` is not defined")), |&id| Ok(id));
            }
            (Token::Word("!"), Token::Quoted(_)) => {
                let text = self.expect("!")?.quoted()?;
                return Ok(self.text(text));
            }
            (Token::Word("!" | "distinct") | Token::Metadata(_), _) => Metadata::Node(self.node()?),
            _ => Metadata::Value(self.nested(Self::typed)?.0),
        };
        Ok(self.module.metadata.push(metadata))
    }

    fn text(&mut self, text: Vec<u8>) -> MetadataId {
        *self.texts.entry(text).or_insert_with_key(|text| self.module.metadata.push(Metadata::Text(text.clone())))
    }

    fn reference(&mut self) -> Result<u64> {
        if self.eat("null") { Ok(0) } else { self.required_metadata().map(field) }
    }

    fn node(&mut self) -> Result<Node> {
        let distinct = self.eat("distinct");
        let kind = match self.take() {
            Token::Word("!") => {
                return Ok(Node { kind: TUPLE, distinct, fields: self.expect("{")?.list("}", Self::reference)? });
            }
            Token::Metadata(Name::Text(name)) => KINDS.iter().find(|kind| kind.name.as_bytes() == name),
            _ => None,
        };
        let Some(&kind) = kind else { return self.fail("expected a tuple, or a debug node of LLVM 3.7") };
        self.expect("(")?;
        if kind.code == EXPRESSION.code {
            return Ok(Node {
                kind,
                distinct,
                fields: self.list(")", |this| this.field(Field::Named(&dwarf::OPERATIONS)))?,
            });
        }
        let mut fields = vec![0; kind.slots.len()];
        kind.slots
            .iter()
            .for_each(|slot| fields[slot.position] = slot.silent.unwrap_or(u64::from(slot.name == "isDefinition")));
        self.list(")", |this| this.named_field(kind, &mut fields))?;
        let node = Node { kind, distinct, fields };
        if kind.name == "DILocation" && node.fields[2] == 0 { self.fail("a location needs a scope") } else { Ok(node) }
    }

    fn named_field(&mut self, kind: &Kind, fields: &mut Vec<u64>) -> Result<()> {
        let Token::Label(Name::Text(name)) = self.take() else { return self.fail("expected the name of a field") };
        match kind.slots.iter().find(|slot| slot.name.as_bytes() == name) {
            Some(slot) => fields[slot.position] = self.field(slot.field)?,
            None if name == b"operands" && kind.list.is_some() => {
                fields.extend(self.expect("{")?.list("}", Self::reference)?)
            }
            None => return self.fail(format!("`{}` has no field `{}`", kind.name, String::from_utf8_lossy(&name))),
        }
        Ok(())
    }

    fn field(&mut self, kind: Field) -> Result<u64> {
        match kind {
            Field::Number => self.number(),
            Field::Signed | Field::Rotated => self.number::<i64>().map(|number| number as u64),
            Field::Bool => self.word("`true` or `false`", |word| word.parse::<bool>().ok().map(u64::from)),
            Field::Named(family) => {
                self.word("a name of DWARF's, or a number", |word| family.number(word).or(word.parse().ok()))
            }
            Field::Reference => self.reference(),
            Field::Text => self.quoted().map(|text| if text.is_empty() { 0 } else { field(self.text(text)) }),
            Field::Flags => {
                let mut flags = self.field(Field::Named(&dwarf::FLAGS))?;
                while self.eat("|") {
                    flags |= self.field(Field::Named(&dwarf::FLAGS))?;
                }
                Ok(flags)
            }
        }
    }
}
