//! The calls of a shader that is not SPIR-V, kept as a module of strings that the decoder reads like any other.

use super::ArgumentType;
use super::calls::{Call, Value};
use crate::{MAGIC, Op};

#[derive(Default)]
pub struct Catalog {
    /// The id of each is its position, from 1.
    strings: Vec<String>,
    calls: u32,
}

impl Catalog {
    /// The id of a new string.
    pub fn string(&mut self, text: &str) -> u32 {
        self.strings.push(text.into());
        self.strings.len() as u32
    }

    /// Notes a call, and gives its ordinal and the id of its format. An argument that is a string comes with its id.
    pub fn call(&mut self, format: &str, arguments: &[(u32, ArgumentType)], line: Option<(&str, u32)>) -> (u32, u32) {
        let values = arguments.iter().map(|&(id, ty)| Value { id, ty, paths: Vec::new(), component_type: 0 }).collect();
        let call =
            Call { format: self.string(format), values, line: line.map(|(file, line)| (self.string(file), line)) };
        self.calls += 1;
        self.string(&call.note(self.calls));
        (self.calls, call.format)
    }

    /// `None` if there are no calls.
    pub fn module(&self) -> Option<Vec<u32>> {
        let mut words = vec![MAGIC, 1 << 16, 0, self.strings.len() as u32 + 1, 0];
        for (id, text) in (1..).zip(&self.strings) {
            let mut bytes = text.as_bytes().to_vec();
            bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
            words.extend([(2 + bytes.len() as u32 / 4) << 16 | u32::from(Op::String.0), id]);
            words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        }
        (self.calls > 0).then_some(words)
    }
}
