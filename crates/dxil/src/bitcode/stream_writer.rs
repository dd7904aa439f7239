//! Writing the bitstream. Only text is abbreviated, since nothing else gains much.

use super::{MAGIC, abbreviation};

const WIDTH: u32 = 3;
/// A code, and an array of bytes. Each block defines it before its first use.
const TEXT_ABBREVIATION: u32 = 4;

pub(super) struct Stream {
    bytes: Vec<u8>,
    /// Fewer than eight bits that wait for the rest of their byte.
    pending: u64,
    pending_bits: u32,
    /// For each open block: where its length stands, and whether it has defined the abbreviation.
    open: Vec<(usize, bool)>,
}

impl Stream {
    pub fn new() -> Self {
        Self { bytes: MAGIC.into(), pending: 0, pending_bits: 0, open: Vec::new() }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            (self.pending, self.pending_bits) = (self.pending >> 8, self.pending_bits - 8);
        }
    }

    fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (8 - self.pending_bits) % 8);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    fn start(&mut self, abbreviation: u32) {
        self.fixed(abbreviation.into(), if self.open.is_empty() { 2 } else { WIDTH });
    }

    pub fn enter(&mut self, block: u32) {
        self.start(abbreviation::ENTER_BLOCK);
        self.variable(block.into(), 8);
        self.variable(WIDTH.into(), 4);
        self.align();
        self.open.push((self.bytes.len(), false));
        self.bytes.extend([0; 4]);
    }

    pub fn leave(&mut self) {
        self.start(abbreviation::END_BLOCK);
        self.align();
        let (start, _) = self.open.pop().expect("every block that is left has been entered");
        let words = ((self.bytes.len() - start) / 4 - 1) as u32;
        self.bytes[start..start + 4].copy_from_slice(&words.to_le_bytes());
    }

    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.start(abbreviation::NONE);
        for &number in [code.into(), fields.len() as u64].iter().chain(fields) {
            self.variable(number, 6);
        }
    }

    /// A record of `number`, if there is one, and then of text.
    pub fn text(&mut self, code: u32, number: Option<u64>, text: &[u8]) {
        if let Some(number) = number {
            let fields: Vec<_> = std::iter::once(number).chain(text.iter().map(|&byte| byte.into())).collect();
            return self.record(code, &fields);
        }
        if self.open.last_mut().is_some_and(|block| !std::mem::replace(&mut block.1, true)) {
            self.define_text_abbreviation();
        }
        self.start(TEXT_ABBREVIATION);
        self.fixed(code.into(), 8);
        self.variable(text.len() as u64, 6);
        text.iter().for_each(|&byte| self.fixed(byte.into(), 8));
    }

    fn define_text_abbreviation(&mut self) {
        const BYTE: (u64, Option<u64>) = (1, Some(8));
        const ARRAY: (u64, Option<u64>) = (3, None);
        self.start(abbreviation::DEFINE);
        self.variable(3, 5);
        for (encoding, width) in [BYTE, ARRAY, BYTE] {
            self.fixed(encoding << 1, 4);
            width.into_iter().for_each(|width| self.variable(width, 5));
        }
    }
}
