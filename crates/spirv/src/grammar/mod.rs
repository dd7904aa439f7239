//! Look-ups in the generated grammar tables.

#[rustfmt::skip]
mod tables;

use crate::{Capability, Op, OperandKind, Version};

/// The start and length of a string in `NAMES`.
#[derive(Clone, Copy, Debug)]
struct Name(u32, u8);

impl Name {
    fn text(self) -> &'static str {
        &tables::NAMES[self.0 as usize..][..self.1 as usize]
    }
}

/// The start and length of a run of rows in one of the tables.
#[derive(Clone, Copy, Debug)]
struct Run(u16, u16);

impl Run {
    fn of<T>(self, table: &'static [T]) -> &'static [T] {
        &table[self.0 as usize..][..self.1 as usize]
    }
}

/// How often an operand stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandShape {
    pub kind: OperandKind,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    BitEnum,
    ValueEnum,
    Id,
    Literal,
    /// A pair of other kinds, which its name spells out.
    Composite,
}

/// The minor version of what only an extension provides.
const NEVER: u8 = u8::MAX;

/// An instruction or an enumerant.
#[derive(Debug)]
pub struct Entry {
    name: Name,
    number: u32,
    minor_version: u8,
    operands: Run,
    capabilities: Run,
    extensions: Run,
    aliases: Run,
}

const fn entry(
    name: Name,
    number: u32,
    minor_version: u8,
    operands: Run,
    capabilities: Run,
    extensions: Run,
    aliases: Run,
) -> Entry {
    Entry { name, number, minor_version, operands, capabilities, extensions, aliases }
}

impl Entry {
    pub fn name(&self) -> &'static str {
        self.name.text()
    }

    pub fn aliases(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.aliases.of(&tables::NAME_LISTS).iter().map(|name| name.text())
    }

    /// The opcode or value.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// An instruction's operands, with its result type and result; or the parameters that follow an enumerant.
    pub fn operands(&self) -> &'static [OperandShape] {
        self.operands.of(&tables::OPERANDS)
    }

    /// Any one of these enables the entry. For a capability: those that it implies.
    pub fn capabilities(&self) -> &'static [Capability] {
        self.capabilities.of(&tables::CAPABILITIES)
    }

    /// Any one of these provides the entry before [`core_since`](Self::core_since).
    pub fn extensions(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.extensions.of(&tables::NAME_LISTS).iter().map(|name| name.text())
    }

    /// The first version that has the entry without an extension.
    pub fn core_since(&self) -> Option<Version> {
        (self.minor_version != NEVER).then_some(Version { minor: self.minor_version })
    }
}

fn find(entries: &'static [Entry], number: u32) -> Option<&'static Entry> {
    entries.binary_search_by_key(&number, Entry::number).ok().map(|index| &entries[index])
}

/// The core instructions, in order of opcode.
pub fn instructions() -> &'static [Entry] {
    tables::CORE.of(&tables::ENTRIES)
}

impl Op {
    /// What the grammar says of this instruction.
    pub fn entry(self) -> Option<&'static Entry> {
        // The opcodes of SPIR-V 1.0 are nearly all that a module holds, and are looked up for every instruction.
        const FIRST_OPCODES: usize = 512;
        static POSITIONS: [u16; FIRST_OPCODES] = {
            let (mut positions, mut at) = ([u16::MAX; FIRST_OPCODES], 0);
            while (tables::ENTRIES[tables::CORE.0 as usize + at].number as usize) < FIRST_OPCODES {
                positions[tables::ENTRIES[tables::CORE.0 as usize + at].number as usize] = at as u16;
                at += 1;
            }
            positions
        };
        match POSITIONS.get(usize::from(self.0)) {
            Some(&at) => instructions().get(usize::from(at)),
            None => find(instructions(), self.into()),
        }
    }
}

struct Kind {
    name: Name,
    category: Category,
    enumerants: Run,
}

impl OperandKind {
    pub fn name(self) -> &'static str {
        tables::KINDS[self as usize].name.text()
    }

    pub fn category(self) -> Category {
        tables::KINDS[self as usize].category
    }

    /// In order of value.
    pub fn enumerants(self) -> &'static [Entry] {
        tables::KINDS[self as usize].enumerants.of(&tables::ENTRIES)
    }

    pub fn enumerant(self, number: u32) -> Option<&'static Entry> {
        find(self.enumerants(), number)
    }
}

/// An extended instruction set.
#[derive(Debug)]
pub struct ExtendedSet {
    name: Name,
    instructions: Run,
}

impl ExtendedSet {
    /// The set that `OpExtInstImport` calls `import`. A name that ends in a dot stands for all of its versions.
    pub fn named(import: &str) -> Option<&'static Self> {
        let is_match = |name: &str| name == import || name.ends_with('.') && import.starts_with(name);
        tables::SETS.iter().find(|set| is_match(set.name.text()))
    }

    /// In order of number.
    pub fn instructions(&self) -> &'static [Entry] {
        self.instructions.of(&tables::ENTRIES)
    }

    pub fn instruction(&self, number: u32) -> Option<&'static Entry> {
        find(self.instructions(), number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::GlslStd450;

    #[test]
    fn an_instruction_knows_what_enables_it() {
        let dot = Op::SDotKHR.entry().unwrap();
        assert_eq!((dot.name(), dot.core_since()), ("OpSDot", Some(Version::V1_6)));
        assert_eq!(dot.capabilities(), [Capability::DotProduct]);
        assert_eq!(dot.extensions().collect::<Vec<_>>(), ["SPV_KHR_integer_dot_product"]);
    }

    #[test]
    fn sets_are_found_by_import_name() {
        let fma = ExtendedSet::named("GLSL.std.450").unwrap().instruction(GlslStd450::Fma.0).unwrap();
        assert_eq!((fma.name(), fma.operands().len()), ("Fma", 3));
        assert!(ExtendedSet::named("NonSemantic.Shader.DebugInfo.102").is_some());
        assert!(ExtendedSet::named("GLSL.std.451").is_none());
    }
}
