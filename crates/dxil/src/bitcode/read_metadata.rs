//! Reading metadata, and what attaches it to instructions.

use super::metadata_code::*;
use super::read::{Read, Reader};
use super::stream_reader::Record;
use crate::metadata::{self, Field, KINDS, LOCATION, Node, TUPLE};
use crate::{Instruction, Metadata, MetadataId};

impl Reader<'_> {
    pub fn metadata_block(&mut self) -> Read {
        let mut name = Vec::new();
        while let Some((code, mut record)) = self.stream.record()? {
            let metadata = match code {
                NAME => {
                    name = record.text();
                    continue;
                }
                NAMED => {
                    let nodes = record.rest().into_iter().map(|number| self.metadata_id(number)).collect();
                    self.module.named_metadata.push((std::mem::take(&mut name), nodes));
                    continue;
                }
                KIND => {
                    self.attachment_kind(record.next()?, record.text());
                    continue;
                }
                TEXT => Metadata::Text(record.text()),
                VALUE => Metadata::Value(self.absolute(record.next().and(record.next())?)),
                _ => Metadata::Node(self.node(code, &mut record)?),
            };
            let id = self.module.metadata.push(metadata);
            self.metadata.push(id);
            if let Metadata::Node(Node { kind, distinct: false, fields }) = &self.module.metadata[id]
                && kind.code == LOCATION.code
            {
                self.locations.insert(fields.clone(), id);
            }
        }
        Ok(())
    }

    /// A later number is a later node of this block. Whether that comes is checked in the end.
    pub fn metadata_id(&self, number: u64) -> MetadataId {
        let later = || number.saturating_add((self.module.metadata.len() - self.metadata.len()) as u64);
        let known = self.metadata.get(number as usize).copied();
        known.unwrap_or_else(|| MetadataId::new(later().min(u64::from(u32::MAX - 1)) as usize))
    }

    fn reference(&self, field: u64) -> u64 {
        field.checked_sub(1).map_or(0, |number| metadata::field(self.metadata_id(number)))
    }

    fn attachment_kind(&mut self, number: u64, name: Vec<u8>) {
        let kinds = &mut self.module.attachment_kinds;
        let index = kinds.iter().position(|known| *known == name).unwrap_or(kinds.len());
        kinds.extend((index == kinds.len()).then_some(name));
        self.attachment_kinds.insert(number, index as u32);
    }

    fn node(&self, code: u32, record: &mut Record) -> Read<Node> {
        let (kind, distinct) = match KINDS.iter().find(|kind| kind.code == code) {
            _ if code == DISTINCT_TUPLE || code == TUPLE.code => (TUPLE, code == DISTINCT_TUPLE),
            kind => (*kind.ok_or("this kind of metadata is not of LLVM 3.7")?, record.flag()?),
        };
        let mut node = Node { kind, distinct, fields: record.rest() };
        if node.fields.len() < kind.slots.len() || kind.list.is_none() {
            node.fields.resize(kind.slots.len(), 0);
        }
        // A location always has a scope, so its record does not add one to the number.
        if kind.code == LOCATION.code {
            node.fields[2] = node.fields[2].saturating_add(1);
        }
        for position in 0..node.fields.len() {
            let value = node.fields[position];
            node.fields[position] = match node.field_kind(position) {
                Field::Text | Field::Reference => self.reference(value),
                Field::Rotated if value & 1 != 0 => !(value >> 1),
                Field::Rotated => value >> 1,
                _ => value,
            };
        }
        Ok(node)
    }

    /// The location that follows an instruction.
    pub fn location(&mut self, record: &mut Record) -> Read<MetadataId> {
        let (line, column, scope) = (record.next()?, record.next()?, record.next()?);
        if scope == 0 {
            return Err("a location has no scope");
        }
        let fields = vec![line, column, self.reference(scope), self.reference(record.next()?)];
        let add = |fields: &Vec<u64>| {
            self.module.metadata.push(Metadata::Node(Node { kind: LOCATION, distinct: false, fields: fields.clone() }))
        };
        Ok(*self.locations.entry(fields).or_insert_with_key(add))
    }

    pub fn attachment_block(&mut self, instructions: &mut [Instruction]) -> Read {
        while let Some((_, mut record)) = self.stream.record()? {
            if record.left() % 2 == 0 {
                return Err("metadata on a function is not supported");
            }
            let instruction =
                instructions.get_mut(record.next()? as usize).ok_or("metadata is attached to no instruction")?;
            while record.left() > 0 {
                let kind = *self.attachment_kinds.get(&record.next()?).ok_or("an attachment's kind is not defined")?;
                instruction.attachments.push((kind, self.metadata_id(record.next()?)));
            }
            instruction.attachments.sort_by_key(|&(kind, _)| kind);
        }
        Ok(())
    }
}
