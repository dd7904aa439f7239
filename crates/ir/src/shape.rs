//! Matches an instruction's operands with the grammar.

use chiaro_spirv::grammar::{Category, Count, Entry, OperandShape};
use chiaro_spirv::{Op, OperandKind};

use crate::{Id, Module, Operand};

/// An operand whose meaning only the grammar gives.
pub(crate) enum Meaning {
    /// A value, or one bit of a mask.
    Enumerant(OperandKind, &'static Entry),
    Scope(Id),
}

/// Why a walk ended before the operands did.
enum Stop {
    /// What follows has a shape that the grammar does not give.
    Unknown,
    Mismatch(&'static str),
}

/// Reports the enumerants and scopes of `id`, or says how its operands differ from the grammar's.
pub(crate) fn walk(
    module: &Module,
    id: Id,
    entry: &'static Entry,
    visit: impl FnMut(Meaning),
) -> Result<(), &'static str> {
    let mut walker = Walker { rest: module.operands(id), is_switch: module[id].op == Op::Switch, visit };
    match walker.sequence(entry.operands()) {
        Ok(()) if !walker.rest.is_empty() => Err("there are too many operands"),
        Ok(()) | Err(Stop::Unknown) => Ok(()),
        Err(Stop::Mismatch(problem)) => Err(problem),
    }
}

struct Walker<'a, Visit> {
    rest: &'a [Operand],
    is_switch: bool,
    visit: Visit,
}

impl<Visit: FnMut(Meaning)> Walker<'_, Visit> {
    fn sequence(&mut self, shapes: &[OperandShape]) -> Result<(), Stop> {
        for shape in shapes {
            match shape.count {
                Count::One => self.operand(shape.kind)?,
                Count::Optional if self.rest.is_empty() => {}
                Count::Optional => self.operand(shape.kind)?,
                Count::Any => {
                    while !self.rest.is_empty() {
                        self.operand(shape.kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, kind: OperandKind) -> Result<(), Stop> {
        match kind {
            OperandKind::IdResultType | OperandKind::IdResult => {}
            OperandKind::IdRef | OperandKind::IdMemorySemantics => drop(self.id()?),
            OperandKind::IdScope => {
                let scope = self.id()?;
                (self.visit)(Meaning::Scope(scope));
            }
            OperandKind::LiteralString => while self.literal()? >> 24 != 0 {},
            OperandKind::LiteralContextDependentNumber => self.number()?,
            // What follows belongs to another instruction.
            OperandKind::LiteralExtInstInteger | OperandKind::LiteralSpecConstantOpInteger => {
                self.literal()?;
                return Err(Stop::Unknown);
            }
            OperandKind::PairLiteralIntegerIdRef => {
                if self.is_switch { self.number() } else { self.literal().map(drop) }?;
                self.id()?;
            }
            OperandKind::PairIdRefLiteralInteger => drop((self.id()?, self.literal()?)),
            OperandKind::PairIdRefIdRef => drop((self.id()?, self.id()?)),
            _ => {
                let word = self.literal()?;
                match kind.category() {
                    Category::ValueEnum => self.enumerant(kind, word)?,
                    Category::BitEnum => {
                        let mut bits = (0..u32::BITS).map(|bit| 1 << bit).filter(|bit| word & bit != 0);
                        bits.try_for_each(|bit| self.enumerant(kind, bit))?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn enumerant(&mut self, kind: OperandKind, number: u32) -> Result<(), Stop> {
        let entry = kind.enumerant(number).ok_or(Stop::Unknown)?;
        (self.visit)(Meaning::Enumerant(kind, entry));
        self.sequence(entry.operands())
    }

    /// A number of one word or two.
    fn number(&mut self) -> Result<(), Stop> {
        self.literal()?;
        if let [Operand::Literal(_), rest @ ..] = self.rest {
            self.rest = rest;
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Operand, Stop> {
        self.rest.split_off_first().copied().ok_or(Stop::Mismatch("an operand is missing"))
    }

    fn id(&mut self) -> Result<Id, Stop> {
        self.next()?.as_id().ok_or(Stop::Mismatch("a literal stands where an id belongs"))
    }

    fn literal(&mut self) -> Result<u32, Stop> {
        self.next()?.as_literal().ok_or(Stop::Mismatch("an id stands where a literal belongs"))
    }
}
