//! What each word of an instruction is, by the grammar.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::binary::{Fault, Instruction, ReadError, read_string};
use crate::grammar::{Category, Count, Entry, ExtendedSet, OperandShape};
use crate::{FPEncoding, NumberType, Op, OperandKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Never a pair. The literals of `OpSwitch` are [`OperandKind::LiteralContextDependentNumber`].
    pub kind: OperandKind,
    /// Its part of [`Instruction::operands`].
    pub words: Range<usize>,
}

#[derive(Clone, Copy)]
struct Import {
    set: Option<&'static ExtendedSet>,
    /// Every operand is an id, even in instructions that we do not know.
    is_non_semantic: bool,
}

/// Splits instructions into operands. It must see a module's instructions in order, since the width of a literal and
/// the operands of an extended instruction depend on earlier ones.
#[derive(Default)]
pub struct Walker {
    /// Scalar numeric types, and the values that have one, by id.
    numbers: FxHashMap<u32, NumberType>,
    imports: FxHashMap<u32, Import>,
    /// The operands to come, last first.
    expected: Vec<OperandShape>,
}

impl Walker {
    /// Replaces `operands` with those of `instruction`. After an error, the next instruction can still be walked.
    pub fn walk(&mut self, instruction: Instruction<'_>, operands: &mut Vec<Operand>) -> Result<(), ReadError> {
        let Instruction { op, operands: words, index } = instruction;
        operands.clear();
        let entry = op.entry().ok_or(Fault::Unknown { kind: "opcode", number: op.into() }.at_word(index))?;
        self.begin(entry);
        self.observe(entry, words);
        let mut at = 0;
        while at < words.len() {
            let here = |fault: Fault| fault.at_word(index + 1 + at);
            let kind = self.next_kind().ok_or_else(|| here(Fault::ExtraOperand(op)))?;
            let count = match kind {
                OperandKind::LiteralString => read_string(&words[at..]).ok_or_else(|| here(Fault::String))?.1,
                OperandKind::LiteralContextDependentNumber => {
                    self.literal_type(words).ok_or_else(|| here(Fault::LiteralType))?.words()
                }
                _ => 1,
            };
            let so_far = words.get(..at + count).ok_or_else(|| here(Fault::MissingOperand(op)))?;
            self.follow(kind, so_far).map_err(here)?;
            operands.push(Operand { kind, words: at..at + count });
            at += count;
        }
        if self.missing_kind().is_some() { Err(Fault::MissingOperand(op).at_word(index)) } else { Ok(()) }
    }

    /// The type of the literals of an `OpConstant`, `OpSpecConstant` or `OpSwitch` that has these operands.
    pub fn literal_type(&self, operands: &[u32]) -> Option<NumberType> {
        self.numbers.get(operands.first()?).copied()
    }

    /// The set that the `OpExtInstImport` with this id names.
    pub fn extended_set(&self, id: u32) -> Option<&'static ExtendedSet> {
        self.imports.get(&id)?.set
    }

    pub(crate) fn begin(&mut self, instruction: &Entry) {
        self.expected.clear();
        self.expect(instruction.operands());
    }

    fn expect(&mut self, shapes: &[OperandShape]) {
        self.expected.extend(shapes.iter().rev());
    }

    /// The kind of the next operand, given that there is one.
    pub(crate) fn next_kind(&mut self) -> Option<OperandKind> {
        use OperandKind::*;
        let shape = *self.expected.last()?;
        if shape.count != Count::Any {
            self.expected.pop();
        }
        let (first, second) = match shape.kind {
            PairLiteralIntegerIdRef => (LiteralContextDependentNumber, IdRef),
            PairIdRefLiteralInteger => (IdRef, LiteralInteger),
            PairIdRefIdRef => (IdRef, IdRef),
            kind => return Some(kind),
        };
        self.expected.push(OperandShape { kind: second, count: Count::One });
        Some(first)
    }

    /// The kind of the next operand, if there has to be one.
    pub(crate) fn missing_kind(&self) -> Option<OperandKind> {
        self.expected.iter().rev().find(|shape| shape.count == Count::One).map(|shape| shape.kind)
    }

    /// Expects whatever the last of `words`, an operand of this `kind`, brings with it.
    pub(crate) fn follow(&mut self, kind: OperandKind, words: &[u32]) -> Result<(), Fault> {
        let Some(&number) = words.last() else { return Ok(()) };
        let unknown = |kind| Fault::Unknown { kind, number };
        match (kind, kind.category()) {
            (OperandKind::LiteralExtInstInteger, _) => {
                let import = words.iter().nth_back(1).and_then(|set| self.imports.get(set));
                match import.and_then(|import| import.set?.instruction(number)) {
                    Some(entry) => self.expect(entry.operands()),
                    None if import.is_some_and(|import| import.is_non_semantic) => {}
                    None => return Err(unknown("extended instruction")),
                }
            }
            (OperandKind::LiteralSpecConstantOpInteger, _) => {
                let entry =
                    u16::try_from(number).ok().and_then(|number| Op(number).entry()).ok_or(unknown("opcode"))?;
                self.expected.clear();
                self.expect(entry.operands().get(2..).unwrap_or_default());
            }
            (_, Category::ValueEnum) => self.expect(kind.enumerant(number).ok_or(unknown(kind.name()))?.operands()),
            (_, Category::BitEnum) => {
                for bit in bits(number).rev() {
                    self.expect(kind.enumerant(bit).ok_or(unknown(kind.name()))?.operands());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Notes what later instructions may depend on.
    pub(crate) fn observe(&mut self, instruction: &Entry, operands: &[u32]) {
        let has_type = instruction.operands().first().is_some_and(|shape| shape.kind == OperandKind::IdResultType);
        let (id, number) = match (Op(instruction.number() as u16), operands) {
            (Op::TypeInt, &[id, width, signed]) => (id, NumberType::integer(width, signed != 0)),
            (Op::TypeFloat, &[id, width, ref encoding @ ..]) => {
                (id, NumberType::float(width, encoding.first().copied().map(FPEncoding)))
            }
            (Op::ExtInstImport, &[id, ref name @ ..]) => {
                let name = read_string(name).unwrap_or_default().0;
                let import =
                    Import { set: ExtendedSet::named(&name), is_non_semantic: name.starts_with("NonSemantic.") };
                self.imports.insert(id, import);
                return;
            }
            (_, &[_, id, ..]) if has_type => (id, self.literal_type(operands)),
            _ => return,
        };
        self.numbers.extend(number.map(|number| (id, number)));
    }
}

/// The set bits of `mask`, lowest first.
pub(crate) fn bits(mask: u32) -> impl DoubleEndedIterator<Item = u32> {
    (0..u32::BITS).map(|shift| 1 << shift).filter(move |bit| mask & bit != 0)
}
