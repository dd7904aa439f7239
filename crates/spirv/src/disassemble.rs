//! A module as the text that spirv-as reads.

use std::fmt::{self, Write};

use crate::binary::{Instruction, Module, ReadError, read_string};
use crate::friendly_names::FriendlyNames;
use crate::grammar::{Category, Entry};
use crate::operand::{Operand, Walker, bits};
use crate::{NumberType, Op, OperandKind};

/// Where opcodes start.
const INDENT: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdStyle {
    /// `%v4float`, where an id has a name or is a type or a constant.
    Friendly,
    /// `%7`.
    Raw,
}

/// An instruction that does not fit the grammar is listed as `OpUnknown` with its words. Those may hold ids, so then
/// all ids keep their numbers.
pub fn disassemble(words: &[u32], style: IdStyle) -> Result<String, ReadError> {
    let module = Module::read(words)?;
    let names = (style == IdStyle::Friendly).then(|| friendly_names(module)).flatten().unwrap_or_default();
    let mut listing = Listing { text: String::with_capacity(words.len() * 12), names, walker: Walker::default() };
    listing.module(module).expect("a string takes any text");
    Ok(listing.text)
}

fn friendly_names(module: Module<'_>) -> Option<FriendlyNames> {
    let (mut names, mut walker, mut operands) = (FriendlyNames::default(), Walker::default(), Vec::new());
    for instruction in module.instructions() {
        walker.walk(instruction, &mut operands).ok()?;
        names.observe(instruction, &walker);
    }
    Some(names)
}

struct Listing {
    text: String,
    names: FriendlyNames,
    walker: Walker,
}

impl Listing {
    fn module(&mut self, module: Module<'_>) -> fmt::Result {
        let Module { version, generator, bound, schema, .. } = module;
        writeln!(
            self.text,
            "; SPIR-V\n; Version: {version}\n; Generator: {}; {}",
            generator >> 16,
            generator & 0xffff
        )?;
        writeln!(self.text, "; Bound: {bound}\n; Schema: {schema}")?;
        let mut operands = Vec::new();
        for instruction in module.instructions() {
            match self.walker.walk(instruction, &mut operands) {
                Ok(()) => self.instruction(instruction, &operands)?,
                Err(error) => {
                    write!(
                        self.text,
                        "{:INDENT$}OpUnknown({}, {})",
                        "",
                        instruction.op.0,
                        instruction.operands.len() + 1
                    )?;
                    instruction.operands.iter().try_for_each(|word| write!(self.text, " {word}"))?;
                    write!(self.text, " ; {}", error.fault)?;
                }
            }
            self.text.push('\n');
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: Instruction<'_>, operands: &[Operand]) -> fmt::Result {
        let line_start = self.text.len();
        if let Some(result) = operands.iter().find(|operand| operand.kind == OperandKind::IdResult) {
            self.id(instruction.operands[result.words.start])?;
            self.text.push_str(" = ");
        }
        let padding = INDENT.saturating_sub(self.text.len() - line_start);
        self.text.insert_str(line_start, &" ".repeat(padding));
        write!(self.text, "{:?}", instruction.op)?;
        for operand in operands.iter().filter(|operand| operand.kind != OperandKind::IdResult) {
            self.text.push(' ');
            self.operand(instruction.operands, operand)?;
        }
        Ok(())
    }

    fn id(&mut self, id: u32) -> fmt::Result {
        match self.names.get(id) {
            Some(name) => write!(self.text, "%{name}"),
            None => write!(self.text, "%{id}"),
        }
    }

    fn operand(&mut self, all: &[u32], operand: &Operand) -> fmt::Result {
        let (kind, words) = (operand.kind, &all[operand.words.clone()]);
        let word = words[0];
        let name = match (kind, kind.category()) {
            (_, Category::Id) => return self.id(word),
            (OperandKind::LiteralString, _) => {
                let text = read_string(words).unwrap_or_default().0;
                return write!(self.text, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
            }
            (OperandKind::LiteralFloat, _) => return self.text.write_str(&NumberType::FLOAT.format(words)),
            (OperandKind::LiteralContextDependentNumber, _) => {
                return self.text.write_str(&self.walker.literal_type(all).unwrap_or(NumberType::WORD).format(words));
            }
            (_, Category::BitEnum) if word != 0 => {
                let names: Vec<_> = bits(word).filter_map(|bit| kind.enumerant(bit)).map(Entry::name).collect();
                return self.text.write_str(&names.join("|"));
            }
            (OperandKind::LiteralExtInstInteger, _) => {
                let set = self.walker.extended_set(all[operand.words.start - 1]);
                set.and_then(|set| set.instruction(word)).map(Entry::name)
            }
            (OperandKind::LiteralSpecConstantOpInteger, _) => Op(word as u16).entry().map(|entry| &entry.name()[2..]),
            _ => kind.enumerant(word).map(Entry::name),
        };
        match name {
            Some(name) => self.text.write_str(name),
            None => write!(self.text, "{word}"),
        }
    }
}
