//! The text of one file.

use std::borrow::Cow;
use std::sync::OnceLock;

/// A file's name and text. Immutable, so the compiles of a batch can share it.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    /// Built on first use: a compile without diagnostics or debug information never needs it.
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    /// Honours a byte-order mark, and replaces bytes that are not UTF-8, which real shaders have in comments.
    pub fn decode(name: impl Into<String>, bytes: &[u8]) -> Self {
        let text: Cow<'_, str> = encoding_rs::UTF_8.decode(bytes).0;
        Self::new(name, text)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// The offset at which `line`, counted from 1, starts.
    pub fn line_start(&self, line: u32) -> u32 {
        self.line_starts()[line as usize - 1]
    }

    /// The text of `line`, counted from 1, without its terminator.
    pub fn line_text(&self, line: u32) -> &str {
        let end = self.line_starts().get(line as usize).map_or(self.text.len(), |&next| next as usize);
        self.text[self.line_start(line) as usize..end].trim_end_matches(['\r', '\n'])
    }

    /// GLSL 4.60 §3.1: a line ends with a line feed, a carriage return, or the two together.
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(ends_line);
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_counts_once() {
        let source = Source::new("a", "a\nb\r\nc\rd");
        assert_eq!([0, 2, 4, 5, 7].map(|offset| source.line_of(offset)), [1, 2, 2, 3, 4]);
        assert_eq!([2, 4].map(|line| source.line_text(line)), ["b", "d"]);
    }

    #[test]
    fn a_byte_order_mark_chooses_the_encoding() {
        assert_eq!(Source::decode("a", b"\xEF\xBB\xBFx").text(), "x");
        assert_eq!(Source::decode("a", b"\xFF\xFEx\0").text(), "x");
    }
}
