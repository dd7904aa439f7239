//! The text that spirv-dis writes, as a module.
//!
//! An id that is spelt as a number keeps it. The comments `; Version:` and `; Bound:` at the top set the header.

use std::collections::{HashMap, HashSet};

use crate::binary::string_words;
use crate::grammar::{self, Category, Entry};
use crate::operand::Walker;
use crate::{MAGIC, NumberType, OperandKind, Version};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct TextError {
    /// The bytes of the text that are at fault.
    pub range: std::ops::Range<usize>,
    pub message: String,
}

type Result<T = ()> = std::result::Result<T, TextError>;

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    offset: usize,
}

impl Word<'_> {
    fn error(self, message: impl Into<String>) -> TextError {
        TextError { range: self.offset..self.offset + self.text.len(), message: message.into() }
    }

    fn expected(self, what: &str) -> TextError {
        self.error(format!("expected {what}, found `{}`", self.text))
    }

    fn numeric_id(self) -> Option<u32> {
        let digits = self.text.strip_prefix('%').filter(|digits| !digits.starts_with(['0', '+']))?;
        digits.parse().ok().filter(|&id| id < u32::MAX)
    }
}

pub fn assemble(text: &str) -> Result<Vec<u32>> {
    let words = split(text)?;
    let header = |key: &str| {
        text.lines()
            .flat_map(|line| line.split('\r'))
            .map_while(|line| line.strip_prefix(';'))
            .find_map(|line| line.strip_prefix(key))
    };
    let minor = header(" Version: 1.").and_then(|minor| minor.trim().parse().ok());
    let version = minor.map_or(Version::V1_6, |minor| Version { minor });
    let mut assembler = Assembler {
        module: vec![MAGIC, version.word(), 0, 0, 0],
        numeric_ids: words.iter().filter_map(|word| word.numeric_id()).collect(),
        opcodes: grammar::instructions()
            .iter()
            .flat_map(|entry| spellings(entry).map(move |name| (name, entry)))
            .collect(),
        ..Assembler::default()
    };
    let mut rest = &words[..];
    while !rest.is_empty() {
        let head = if has_result(rest) { 3 } else { 1 };
        let end = (head..rest.len()).find(|&index| starts_instruction(&rest[index..])).unwrap_or(rest.len());
        assembler.instruction(&rest[..end])?;
        rest = &rest[end..];
    }
    let highest = assembler.numeric_ids.iter().fold(assembler.last_named_id, |highest, &id| highest.max(id));
    assembler.module[3] = header(" Bound: ").and_then(|bound| bound.trim().parse().ok()).unwrap_or(0).max(highest + 1);
    Ok(assembler.module)
}

fn split(text: &str) -> Result<Vec<Word<'_>>> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let offset = text.len() - rest.len();
        let length = if rest.starts_with(';') {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else if rest.starts_with('"') {
            let mut is_escaped = true;
            let closes = |byte| {
                let is_plain = !is_escaped;
                is_escaped = is_plain && byte == b'\\';
                is_plain && byte == b'"'
            };
            let open = Word { text: "\"", offset };
            rest.bytes().position(closes).ok_or_else(|| open.error("this string has no closing `\"`"))? + 1
        } else {
            rest.find(|character: char| character.is_whitespace() || character == ';').unwrap_or(rest.len())
        };
        if !rest.starts_with(';') {
            words.push(Word { text: &rest[..length], offset });
        }
        rest = rest[length..].trim_start();
    }
    Ok(words)
}

fn has_result(words: &[Word<'_>]) -> bool {
    matches!(words, [id, Word { text: "=", .. }, ..] if id.text.starts_with('%'))
}

fn starts_instruction(words: &[Word<'_>]) -> bool {
    has_result(words) || matches!(words[0].text.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
}

fn spellings(entry: &Entry) -> impl Iterator<Item = &'static str> + use<> {
    entry.aliases().chain([entry.name()])
}

fn number_named(entries: &[Entry], name: &str) -> Option<u32> {
    entries.iter().find(|entry| spellings(entry).any(|spelling| spelling == name)).map(Entry::number)
}

fn plain_number(text: &str) -> Option<u32> {
    NumberType::WORD.parse(text)?.next()
}

#[derive(Default)]
struct Assembler<'a> {
    module: Vec<u32>,
    /// The operands of the instruction being assembled.
    operands: Vec<u32>,
    walker: Walker,
    opcodes: HashMap<&'static str, &'static Entry>,
    numeric_ids: HashSet<u32>,
    named_ids: HashMap<&'a str, u32>,
    last_named_id: u32,
}

impl<'a> Assembler<'a> {
    fn instruction(&mut self, words: &[Word<'a>]) -> Result {
        self.operands.clear();
        let (mut result, mut rest) = if has_result(words) { (Some(words[0]), &words[2..]) } else { (None, words) };
        let opcode = *rest.split_off_first().ok_or_else(|| words[0].error("an opcode must follow this id"))?;
        if result.is_none() && (opcode.text.starts_with('!') || opcode.text.starts_with("OpUnknown(")) {
            return self.raw_instruction(opcode, rest);
        }
        let entry = *self.opcodes.get(opcode.text).ok_or_else(|| opcode.expected("an opcode"))?;
        if result.is_some() != entry.operands().iter().any(|shape| shape.kind == OperandKind::IdResult) {
            let fault = if result.is_some() { "has no result" } else { "needs `%id =` before it" };
            return Err(opcode.error(format!("{} {fault}", opcode.text)));
        }
        self.walker.begin(entry);
        loop {
            if let Some(id) = result.take_if(|_| self.walker.missing_kind() == Some(OperandKind::IdResult)) {
                self.operand(id)?;
            }
            match (rest.split_off_first(), self.walker.missing_kind()) {
                // From a raw word on, the grammar no longer applies.
                (Some(word), _) if word.text.starts_with('!') => {
                    [word].into_iter().chain(&result).chain(rest).try_for_each(|&word| self.untyped(word))?;
                    break;
                }
                (Some(&word), _) => self.operand(word)?,
                (None, Some(kind)) => {
                    return Err(opcode.error(format!("{} lacks an operand: {}", opcode.text, kind.name())));
                }
                (None, None) => break,
            }
        }
        let count = u16::try_from(self.operands.len() + 1);
        let count = count.map_err(|_| opcode.error("the instruction is longer than the limit of 65,535 words"))?;
        self.walker.observe(entry, &self.operands);
        self.module.push(u32::from(count) << 16 | entry.number());
        self.module.append(&mut self.operands);
        Ok(())
    }

    /// `!FIRST-WORD ...` or `OpUnknown(OPCODE, WORD-COUNT) ...`.
    fn raw_instruction(&mut self, first: Word<'a>, mut rest: &[Word<'a>]) -> Result {
        match first.text.strip_prefix("OpUnknown(") {
            Some(start) => {
                let end = if start.ends_with(')') { "" } else { rest.split_off_first().map_or("", |word| word.text) };
                let half = |text: &str| u16::try_from(plain_number(text)?).ok().map(u32::from);
                let both = format!("{start}{end}");
                let halves = both.strip_suffix(')').and_then(|both| both.split_once(','));
                let word = halves.and_then(|(opcode, count)| Some(half(count)? << 16 | half(opcode)?));
                self.operands.push(word.ok_or_else(|| first.expected("`OpUnknown(OPCODE, WORD-COUNT)`"))?);
            }
            None => self.untyped(first)?,
        }
        rest.iter().try_for_each(|&word| self.untyped(word))?;
        self.module.append(&mut self.operands);
        Ok(())
    }

    fn operand(&mut self, word: Word<'a>) -> Result {
        let kind = self.walker.next_kind().ok_or_else(|| word.expected("the next instruction"))?;
        let number = match (kind, kind.category()) {
            (_, Category::Id) => return self.id(word),
            (OperandKind::LiteralString, _) => return self.string(word),
            (OperandKind::LiteralFloat, _) => return self.number(word, NumberType::FLOAT),
            (OperandKind::LiteralContextDependentNumber, _) => {
                let number = self.walker.literal_type(&self.operands);
                return self.number(word, number.ok_or_else(|| word.error("this literal has no scalar numeric type"))?);
            }
            (OperandKind::LiteralExtInstInteger, _) => {
                let set = self.operands.last().and_then(|&id| self.walker.extended_set(id));
                set.and_then(|set| number_named(set.instructions(), word.text))
            }
            (OperandKind::LiteralSpecConstantOpInteger, _) => {
                self.opcodes.get(format!("Op{}", word.text).as_str()).map(|entry| entry.number())
            }
            (_, Category::BitEnum) => {
                word.text.split('|').try_fold(0, |mask, name| Some(mask | number_named(kind.enumerants(), name)?))
            }
            _ => number_named(kind.enumerants(), word.text),
        };
        let number = number.or_else(|| plain_number(word.text));
        self.operands.push(number.ok_or_else(|| word.expected(&format!("an operand of kind {}", kind.name())))?);
        self.walker.follow(kind, &self.operands).map_err(|fault| word.error(fault.to_string()))
    }

    /// An operand that only its spelling explains.
    fn untyped(&mut self, word: Word<'a>) -> Result {
        match word.text.as_bytes()[0] {
            b'%' => self.id(word),
            b'"' => self.string(word),
            b'!' => self.number(Word { text: &word.text[1..], offset: word.offset + 1 }, NumberType::WORD),
            _ => {
                let mut types = [Some(NumberType::WORD), NumberType::integer(32, true)].into_iter().flatten();
                self.number(word, types.find(|number| number.parse(word.text).is_some()).unwrap_or(NumberType::FLOAT))
            }
        }
    }

    fn id(&mut self, word: Word<'a>) -> Result {
        if !word.text.starts_with('%') || word.text.len() == 1 {
            return Err(word.expected("an id"));
        }
        let fresh = || {
            self.last_named_id += 1;
            while self.numeric_ids.contains(&self.last_named_id) {
                self.last_named_id += 1;
            }
            self.last_named_id
        };
        self.operands.push(word.numeric_id().unwrap_or_else(|| *self.named_ids.entry(word.text).or_insert_with(fresh)));
        Ok(())
    }

    fn string(&mut self, word: Word<'a>) -> Result {
        let inner = word.text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        let mut characters =
            inner.filter(|text| !text.contains('\0')).ok_or_else(|| word.expected("a string"))?.chars();
        let unescape = || characters.next().and_then(|next| if next == '\\' { characters.next() } else { Some(next) });
        self.operands.extend(string_words(&std::iter::from_fn(unescape).collect::<String>()));
        Ok(())
    }

    fn number(&mut self, word: Word<'a>, number: NumberType) -> Result {
        self.operands.extend(number.parse(word.text).ok_or_else(|| word.expected("a number that fits its type"))?);
        Ok(())
    }
}
