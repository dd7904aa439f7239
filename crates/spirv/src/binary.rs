//! A module as words (SPIR-V §2.3). Any bytes give instructions or an error with its offset.

use crate::{MAGIC, Op, Version};

pub const HEADER_WORDS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset}: {fault}")]
pub struct ReadError {
    /// In bytes from the start of the module.
    pub offset: usize,
    pub fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("this is not SPIR-V: it does not start with the magic number")]
    Magic,
    #[error("the module ends inside a word")]
    PartialWord,
    #[error("the module ends inside its header")]
    PartialHeader,
    #[error("the version word {0:#010x} is not that of SPIR-V 1.x")]
    Version(u32),
    #[error("an instruction has a word count of 0")]
    EmptyInstruction,
    #[error("{0:?} runs past the end of the module")]
    PartialInstruction(Op),
    #[error("{0:?} lacks an operand")]
    MissingOperand(Op),
    #[error("{0:?} has more operands than it takes")]
    ExtraOperand(Op),
    #[error("a string is not UTF-8 that ends with a zero byte")]
    String,
    #[error("a literal's type is not a known integer or floating-point type")]
    LiteralType,
    /// What follows cannot be told, so the module may well be valid.
    #[error("{kind} {number} is not known")]
    Unknown { kind: &'static str, number: u32 },
}

impl Fault {
    pub(crate) fn at_word(self, index: usize) -> ReadError {
        ReadError { offset: index * 4, fault: self }
    }
}

/// The words of a module that was stored in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, ReadError> {
    let (words, rest) = bytes.as_chunks::<4>();
    let read = match words.first() {
        Some(&first) if first == MAGIC.to_le_bytes() => u32::from_le_bytes,
        Some(&first) if first == MAGIC.to_be_bytes() => u32::from_be_bytes,
        _ => return Err(Fault::Magic.at_word(0)),
    };
    if !rest.is_empty() {
        return Err(Fault::PartialWord.at_word(words.len()));
    }
    Ok(words.iter().copied().map(read).collect())
}

/// A header, and words that are known to divide into instructions.
#[derive(Clone, Copy, Debug)]
pub struct Module<'a> {
    pub version: Version,
    pub generator: u32,
    /// What the header claims: nothing has checked it, so size no table by it.
    pub bound: u32,
    pub schema: u32,
    body: &'a [u32],
}

impl<'a> Module<'a> {
    pub fn read(words: &'a [u32]) -> Result<Self, ReadError> {
        if words.first() != Some(&MAGIC) {
            return Err(Fault::Magic.at_word(0));
        }
        let &[_, version_word, generator, bound, schema, ref body @ ..] = words else {
            return Err(Fault::PartialHeader.at_word(words.len()));
        };
        let version = Version { minor: (version_word >> 8) as u8 };
        if version.word() != version_word {
            return Err(Fault::Version(version_word).at_word(1));
        }
        let mut index = HEADER_WORDS;
        while let Some(&first) = words.get(index) {
            match first as usize >> 16 {
                0 => return Err(Fault::EmptyInstruction.at_word(index)),
                count if count > words.len() - index => {
                    return Err(Fault::PartialInstruction(Op(first as u16)).at_word(index));
                }
                count => index += count,
            }
        }
        Ok(Self { version, generator, bound, schema, body })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let (mut rest, end) = (self.body, HEADER_WORDS + self.body.len());
        std::iter::from_fn(move || {
            let index = end - rest.len();
            let words = rest.split_off(..*rest.first()? as usize >> 16)?;
            Some(Instruction { op: Op(words[0] as u16), operands: &words[1..], index })
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The words after the first.
    pub operands: &'a [u32],
    /// The index of the first word in the module.
    pub index: usize,
}

/// The string that `words` start with, and how many words it takes.
pub fn read_string(words: &[u32]) -> Option<(String, usize)> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    let count = bytes.len() / 4 + 1;
    (count <= words.len()).then_some((String::from_utf8(bytes).ok()?, count))
}

/// The words of a string literal.
pub fn string_words(text: &str) -> impl Iterator<Item = u32> {
    let (whole, rest) = text.as_bytes().as_chunks::<4>();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().copied().chain([last]).map(u32::from_le_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORDS: [u32; 8] = [MAGIC, 0x0001_0300, 0, 1, 0, 0x0002_0011, 1, 0x0001_0000];

    #[test]
    fn both_byte_orders_read_alike() {
        for write in [u32::to_le_bytes, u32::to_be_bytes] {
            assert_eq!(words_from_bytes(WORDS.map(write).as_flattened()).unwrap(), WORDS);
        }
        let found: Vec<_> = Module::read(&WORDS).unwrap().instructions().map(|one| (one.op, one.index)).collect();
        assert_eq!(found, [(Op::Capability, 5), (Op::Nop, 7)]);
    }

    #[test]
    fn faults_have_offsets() {
        let fault = |words: &[u32]| Module::read(words).unwrap_err().to_string();
        assert_eq!(fault(&WORDS[..6]), "at byte 20: OpCapability runs past the end of the module");
        assert_eq!(fault(&WORDS[..3]), "at byte 12: the module ends inside its header");
        assert_eq!(fault(&[&WORDS[..], &[17]].concat()), "at byte 32: an instruction has a word count of 0");
        assert_eq!(words_from_bytes(b"\x03\x02\x23\x07\0"), Err(Fault::PartialWord.at_word(1)));
        assert_eq!(words_from_bytes(b""), Err(Fault::Magic.at_word(0)));
    }
}
