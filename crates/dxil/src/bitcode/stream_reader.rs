//! The bitstream: nested blocks of records, which abbreviations pack.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{abbreviation, block};
use crate::error::Fault;

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Array,
    Character,
    Blob,
}

type Abbreviation = Rc<[Encoding]>;

struct Scope {
    width: u32,
    abbreviations: Vec<Abbreviation>,
}

pub(super) enum Entry {
    /// The caller goes on with [`Stream::enter`] or [`Stream::skip`].
    Block(u32),
    Record(u32, Record),
    End,
}

/// The fields of a record that are still to be read.
pub(super) struct Record(std::vec::IntoIter<u64>);

impl Record {
    pub fn next(&mut self) -> Result<u64, Fault> {
        self.0.next().ok_or("a record is too short")
    }

    /// A field that older writers leave out.
    pub fn optional(&mut self) -> u64 {
        self.0.next().unwrap_or(0)
    }

    pub fn narrow<T: TryFrom<u64>>(&mut self) -> Result<T, Fault> {
        self.next()?.try_into().map_err(|_| "a field of a record is out of range")
    }

    pub fn flag(&mut self) -> Result<bool, Fault> {
        self.next().map(|field| field != 0)
    }

    pub fn alignment(&mut self) -> Result<u32, Fault> {
        Ok((1u64 << (self.next()? & 0x1f) >> 1) as u32)
    }

    pub fn left(&self) -> usize {
        self.0.len()
    }

    pub fn rest(&mut self) -> Vec<u64> {
        self.0.by_ref().collect()
    }

    pub fn text(&mut self) -> Vec<u8> {
        self.0.by_ref().map(|field| field as u8).collect()
    }

    pub fn terminated_text(&mut self) -> Vec<u8> {
        self.0.by_ref().take_while(|&field| field != 0).map(|field| field as u8).collect()
    }
}

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    scope: Scope,
    outer: Vec<Scope>,
    /// What the block of information defines for each kind of block.
    shared: FxHashMap<u32, Vec<Abbreviation>>,
    /// Literals take no bits, so this bounds how many fields a small file can ask for.
    fields_left: usize,
}

const ENDS_EARLY: Fault = "the bitcode ends early";

impl<'a> Stream<'a> {
    /// Starts after the magic number.
    pub fn new(bytes: &'a [u8]) -> Self {
        let scope = Scope { width: 2, abbreviations: Vec::new() };
        Self {
            bytes,
            position: 32,
            scope,
            outer: Vec::new(),
            shared: FxHashMap::default(),
            fields_left: bytes.len() * 16,
        }
    }

    pub fn byte_offset(&self) -> usize {
        self.position / 8
    }

    pub fn bits_left(&self) -> usize {
        (self.bytes.len() * 8).saturating_sub(self.position)
    }

    fn fixed(&mut self, width: u32) -> Result<u64, Fault> {
        if width as usize > self.bits_left() {
            return Err(ENDS_EARLY);
        }
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let window = match rest.first_chunk() {
            Some(&whole) => u64::from_le_bytes(whole),
            None => rest.iter().rev().fold(0, |window, &byte| window << 8 | u64::from(byte)),
        };
        let value = window >> (self.position % 8) & ((1 << width) - 1);
        self.position += width as usize;
        Ok(value)
    }

    fn variable(&mut self, width: u32) -> Result<u64, Fault> {
        let (more, mut value) = (1 << (width - 1), 0);
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
        }
        Err("a number has more than 64 bits")
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    pub fn next(&mut self) -> Result<Entry, Fault> {
        loop {
            match self.next_or_definition()? {
                Err(defined) => self.scope.abbreviations.push(defined),
                Ok(Entry::Block(block::INFO)) => self.information()?,
                Ok(entry) => return Ok(entry),
            }
        }
    }

    /// The next record of a block that holds nothing else, or `None` at its end.
    pub fn record(&mut self) -> Result<Option<(u32, Record)>, Fault> {
        loop {
            match self.next()? {
                Entry::Block(_) => self.skip()?,
                Entry::Record(code, record) => return Ok(Some((code, record))),
                Entry::End => return Ok(None),
            }
        }
    }

    fn next_or_definition(&mut self) -> Result<Result<Entry, Abbreviation>, Fault> {
        let fields = match self.fixed(self.scope.width)? as u32 {
            abbreviation::END_BLOCK => {
                self.align();
                self.scope = self.outer.pop().ok_or("a block ends that never began")?;
                return Ok(Ok(Entry::End));
            }
            abbreviation::ENTER_BLOCK => return Ok(Ok(Entry::Block(self.variable(8)? as u32))),
            abbreviation::DEFINE => return self.definition().map(Err),
            abbreviation::NONE => self.fields(&[Encoding::Variable(6), Encoding::Array, Encoding::Variable(6)])?,
            number => {
                let known = self.scope.abbreviations.get(number as usize - 4).cloned();
                self.fields(&known.ok_or("a record uses an abbreviation that is not defined")?)?
            }
        };
        let mut record = Record(fields.into_iter());
        Ok(Ok(Entry::Record(record.narrow()?, record)))
    }

    /// The width of the block's abbreviations, and its length in bits.
    fn block_header(&mut self) -> Result<(u32, usize), Fault> {
        let width = self.variable(4)?;
        self.align();
        let length = self.fixed(32)? as usize * 32;
        match width {
            2..=32 if length <= self.bits_left() => Ok((width as u32, length)),
            2..=32 => Err(ENDS_EARLY),
            _ => Err("a block's abbreviations have an impossible width"),
        }
    }

    pub fn enter(&mut self, block: u32) -> Result<(), Fault> {
        let scope = Scope {
            width: self.block_header()?.0,
            abbreviations: self.shared.get(&block).cloned().unwrap_or_default(),
        };
        self.outer.push(std::mem::replace(&mut self.scope, scope));
        Ok(())
    }

    pub fn skip(&mut self) -> Result<(), Fault> {
        self.position += self.block_header().map(|(_, length)| length)?;
        Ok(())
    }

    fn information(&mut self) -> Result<(), Fault> {
        const SET_BLOCK: u32 = 1;
        self.enter(block::INFO)?;
        let mut subject = block::INFO;
        loop {
            match self.next_or_definition()? {
                Err(defined) => self.shared.entry(subject).or_default().push(defined),
                Ok(Entry::Record(SET_BLOCK, mut record)) => subject = record.narrow()?,
                Ok(Entry::Record(..)) => {}
                Ok(Entry::Block(_)) => self.skip()?,
                Ok(Entry::End) => return Ok(()),
            }
        }
    }

    fn definition(&mut self) -> Result<Abbreviation, Fault> {
        let encoding = |this: &mut Self| {
            if this.fixed(1)? == 1 {
                return this.variable(8).map(Encoding::Literal);
            }
            let kind = this.fixed(3)?;
            Ok(match (kind, if matches!(kind, 1 | 2) { this.variable(5)? } else { 0 }) {
                (1 | 2, 0) => Encoding::Literal(0),
                (1, width @ ..=32) => Encoding::Fixed(width as u32),
                (2, width @ 2..=32) => Encoding::Variable(width as u32),
                (3, _) => Encoding::Array,
                (4, _) => Encoding::Character,
                (5, _) => Encoding::Blob,
                _ => return Err("an abbreviation has an unknown encoding"),
            })
        };
        let mut encodings = Vec::new();
        for _ in 0..self.variable(5)? {
            encodings.push(encoding(self)?);
        }
        Ok(encodings.into())
    }

    fn fields(&mut self, mut encodings: &[Encoding]) -> Result<Vec<u64>, Fault> {
        let mut fields = Vec::new();
        while let [first, rest @ ..] = encodings {
            let (count, each) = match (first, rest) {
                (Encoding::Array, &[each]) => (self.variable(6)?, each),
                (Encoding::Blob, []) => (self.variable(6).inspect(|_| self.align())?, Encoding::Fixed(8)),
                _ => (1, *first),
            };
            self.fields_left =
                self.fields_left.checked_sub(count as usize).ok_or("a record is longer than the file")?;
            for _ in 0..count {
                fields.push(self.scalar(each)?);
            }
            match first {
                Encoding::Array => break,
                Encoding::Blob => self.align(),
                _ => {}
            }
            encodings = rest;
        }
        Ok(fields)
    }

    fn scalar(&mut self, encoding: Encoding) -> Result<u64, Fault> {
        const CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Encoding::Literal(value) => Ok(value),
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable(width) => self.variable(width),
            Encoding::Character => self.fixed(6).map(|index| CHARACTERS[index as usize].into()),
            Encoding::Array | Encoding::Blob => Err("an abbreviation has an array before its end"),
        }
    }
}
