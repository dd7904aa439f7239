//! Words as instructions whose ids are still numbers.

use std::ops::Range;

use chiaro_spirv::binary::{self, Fault};
use chiaro_spirv::grammar::Category;
use chiaro_spirv::operand::Walker;
use chiaro_spirv::{Op, OperandKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ReadError;

/// What the operands of an extended instruction mean to the reader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It enters the module as an instruction, or says something about the whole module.
    Code,
    /// Of `NonSemantic.Shader.DebugInfo`: it becomes typed data.
    Debug,
    /// Of the superseded `OpenCL.DebugInfo.100`, whose modules give their lines by `OpLine`.
    Dropped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Id,
    Literal,
    /// Part of an instruction that the grammar does not cover.
    Unknown,
}

pub struct Raw<'a> {
    pub op: Op,
    pub role: Role,
    pub ty: Option<u32>,
    pub result: Option<u32>,
    /// Without the result and its type.
    pub words: &'a [u32],
    /// Where `words` lie in the module.
    span: Range<usize>,
    /// In bytes.
    pub offset: usize,
}

impl Raw<'_> {
    pub fn error(&self, problem: impl std::fmt::Display) -> ReadError {
        ReadError { offset: self.offset, message: format!("{problem}, in {:?}", self.op) }
    }
}

pub struct Parsed<'a> {
    pub instructions: Vec<Raw<'a>>,
    /// Of each word of the module.
    kinds: Vec<Kind>,
    /// The index of the instruction that defines each number.
    definitions: FxHashMap<u32, usize>,
}

impl<'a> Parsed<'a> {
    pub fn new(module: binary::Module<'a>, word_count: usize) -> Result<Self, ReadError> {
        let count = module.instructions().count();
        let (instructions, definitions) =
            (Vec::with_capacity(count), FxHashMap::with_capacity_and_hasher(count, FxBuildHasher));
        let mut parsed = Self { instructions, kinds: vec![Kind::Literal; word_count], definitions };
        let (mut walker, mut operands) = (Walker::default(), Vec::new());
        for instruction in module.instructions() {
            let binary::Instruction { op, operands: words, index } = instruction;
            let outcome = walker.walk(instruction, &mut operands);
            let kinds = &mut parsed.kinds[index + 1..][..words.len()];
            for operand in operands.iter().filter(|operand| operand.kind.category() == Category::Id) {
                kinds[operand.words.start] = Kind::Id;
            }
            if let Err(error) = outcome {
                let at = (error.offset / 4).saturating_sub(index + 1);
                match (&error.fault, op) {
                    // Embedded source need not be UTF-8, and may be cut inside a character.
                    (Fault::String, Op::String | Op::Source | Op::SourceContinued) => {}
                    // The core grammar says that the operands of every extended instruction are ids.
                    (Fault::Unknown { .. }, Op::ExtInst) if at == 3 => kinds[at + 1..].fill(Kind::Id),
                    (Fault::Unknown { .. }, Op::Decorate | Op::MemberDecorate | Op::ExecutionMode | Op::Source) => {}
                    (Fault::Unknown { .. }, _) if op.entry().is_none() => kinds.fill(Kind::Unknown),
                    (Fault::Unknown { .. }, _) => kinds[at + 1..].fill(Kind::Unknown),
                    _ => return Err(error.into()),
                }
            }
            let has = |kind| operands.iter().take(2).any(|operand| operand.kind == kind);
            let (has_type, has_result) = match op.entry() {
                Some(_) => (has(OperandKind::IdResultType), has(OperandKind::IdResult)),
                None => parsed.guess_result(words),
            };
            let head = usize::from(has_type) + usize::from(has_result);
            let (ty, result) = (has_type.then(|| words[0]), has_result.then(|| words[head - 1]));
            let span = index + 1 + head..index + 1 + words.len();
            let role = parsed.role(op, &words[head..]);
            parsed.push(Raw { op, role, ty, result, words: &words[head..], span, offset: index * 4 })?;
        }
        Ok(parsed)
    }

    fn push(&mut self, raw: Raw<'a>) -> Result<(), ReadError> {
        if let Some(result) = raw.result
            && let Some(earlier) = self.definitions.insert(result, self.instructions.len())
        {
            // What an unknown instruction seemed to define was an operand.
            let earlier = &mut self.instructions[earlier];
            if earlier.op.entry().is_some() {
                return Err(raw.error(format_args!("%{result} is defined twice")));
            }
            (earlier.ty, earlier.result) = (None, None);
        }
        self.instructions.push(raw);
        Ok(())
    }

    /// Whether an unknown instruction starts with a result type, and whether it has a result.
    fn guess_result(&self, words: &[u32]) -> (bool, bool) {
        let is_type = |number| self.definition(number).is_some_and(|raw| raw.ty.is_none() && raw.op != Op::Label);
        match *words {
            [ty, result, ..] if is_type(ty) && self.definition(result).is_none() => (true, true),
            [result, ..] => (false, self.definition(result).is_none()),
            [] => (false, false),
        }
    }

    fn role(&self, op: Op, words: &[u32]) -> Role {
        match (op, words) {
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[set, ..]) => {
                self.definition(set).map_or(Role::Code, |import| import.role)
            }
            (Op::ExtInstImport, _) => match &*text(words) {
                name if name.starts_with("NonSemantic.Shader.DebugInfo.") => Role::Debug,
                "OpenCL.DebugInfo.100" | "DebugInfo" => Role::Dropped,
                _ => Role::Code,
            },
            _ => Role::Code,
        }
    }

    pub fn definition(&self, number: u32) -> Option<&Raw<'a>> {
        self.definitions.get(&number).map(|&index| &self.instructions[index])
    }

    pub fn operands(&self, raw: &Raw<'a>) -> impl Iterator<Item = (Kind, u32)> + Clone {
        self.kinds[raw.span.clone()].iter().copied().zip(raw.words.iter().copied())
    }

    /// The bytes of an `OpString`, or none.
    pub fn string_bytes(&self, number: u32) -> impl Iterator<Item = u8> {
        bytes(self.definition(number).filter(|raw| raw.op == Op::String).map_or(&[], |raw| raw.words))
    }

    pub fn string(&self, number: u32) -> String {
        String::from_utf8_lossy(&self.string_bytes(number).collect::<Vec<_>>()).into_owned()
    }

    /// The value of an integer or boolean constant.
    pub fn constant(&self, number: u32) -> Option<u32> {
        let raw = self.definition(number)?;
        match (raw.op, raw.words) {
            (Op::Constant, &[word] | &[word, 0]) => Some(word),
            (Op::ConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::ConstantNull, _) => Some(0),
            _ => None,
        }
    }
}

/// The bytes of the literal string that `words` start with.
pub fn bytes(words: &[u32]) -> impl Iterator<Item = u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}

pub fn text(words: &[u32]) -> String {
    String::from_utf8_lossy(&bytes(words).collect::<Vec<_>>()).into_owned()
}
