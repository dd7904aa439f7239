//! Source text, and the lines and scopes of instructions.

use std::borrow::Cow;

use chiaro_spirv::{DebugInfo, Op, SourceLanguage};

use super::{Section, Writer};
use crate::Limit;
use crate::debug::{File, Format, Location, Position, Range};
use crate::instruction::string_words;

/// The bytes of text that fit in any instruction, beside four other words and the terminating zero.
const PIECE_BYTES: usize = (Limit::WORDS.most - 4) * 4 - 1;

/// The location in force at a point of a block.
#[derive(Default)]
pub(super) struct Cursor {
    current: Location,
    after_merge: bool,
}

impl Cursor {
    /// Lines and scopes end with their block.
    pub(super) fn start_block(&mut self) {
        *self = Self::default();
    }

    /// Whether the location may change before the next instruction, which is an `op`. Nothing may stand between a
    /// merge and its branch, or before the phis and variables that start a block.
    pub(super) fn admits(&mut self, op: Op) -> bool {
        let after_merge = std::mem::replace(&mut self.after_merge, matches!(op, Op::SelectionMerge | Op::LoopMerge));
        !after_merge && !matches!(op, Op::Phi | Op::Variable)
    }
}

/// The text of `file`, if it is to be embedded. A literal string cannot hold a zero byte.
pub(super) fn embedded_text(file: &File) -> Option<Cow<'_, str>> {
    let text = file.source.as_ref()?.text();
    Some(if text.contains('\0') { text.replace('\0', " ").into() } else { text.into() })
}

/// Cuts `text` into at least one piece. Each is valid UTF-8 and fits an instruction. Pieces end with a line where
/// they can, for the sake of readers that count the lines of each piece by itself.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        if text.len() <= PIECE_BYTES {
            return Some(text);
        }
        let most = text.floor_char_boundary(PIECE_BYTES);
        let (piece, tail) = text.split_at(text[..most].rfind('\n').map_or(most, |newline| newline + 1));
        rest = Some(tail);
        Some(piece)
    })
}

/// `DebugLine` has no flag against halting. A range that starts at column 0, and ends at a real one, stands for it.
fn written_range(location: Location) -> Option<Range> {
    let before =
        |at: Position| Range { start: Position { column: 0, ..at }, end_line: at.line, end_column: at.column.max(1) };
    location.range.or_else(|| location.made_for.map(before))
}

impl Writer<'_> {
    pub(super) fn sources(&mut self) {
        let debug = &self.module.debug;
        let (language, version) = debug.language.unwrap_or((SourceLanguage::Unknown, 0));
        if debug.format == Some(Format::Lines) {
            for file in debug.files.values() {
                let (name, text) = (self.string(&file.name), embedded_text(file));
                self.described.files.push(name);
                let mut pieces = text.iter().flat_map(|text| pieces(text));
                let first = pieces.next().into_iter().flat_map(string_words);
                self.emit(Section::Sources, Op::Source, [language.0, version, name].into_iter().chain(first));
                pieces.for_each(|piece| self.emit(Section::Sources, Op::SourceContinued, string_words(piece)));
            }
        } else if debug.language.is_some() {
            self.emit(Section::Sources, Op::Source, [language.0, version]);
        }
        for extension in &debug.language_extensions {
            self.emit(Section::Sources, Op::SourceExtension, string_words(extension));
        }
    }

    /// Puts `wanted` in force for the instructions that follow.
    pub(super) fn locate(&mut self, cursor: &mut Cursor, wanted: Location) {
        let current = std::mem::replace(&mut cursor.current, wanted);
        if self.module.debug.format == Some(Format::Lines) {
            let start = |location: Location| location.range.map(|range| range.start);
            match start(wanted) {
                unchanged if unchanged == start(current) => {}
                Some(start) => {
                    let file = self.described.files[start.file.index()];
                    self.emit(Section::Functions, Op::Line, [file, start.line, start.column]);
                }
                None => self.emit(Section::Functions, Op::NoLine, []),
            }
            return;
        }
        match (wanted.scope, wanted.inlined_at) {
            unchanged if unchanged == (current.scope, current.inlined_at) => {}
            (Some(scope), inlined_at) => {
                let inlined_at = inlined_at.map(|inlining| self.described.inlinings[inlining.index()]);
                let operands = [self.described.scopes[scope.index()]].into_iter().chain(inlined_at);
                self.note(DebugInfo::DebugScope, operands);
            }
            (None, _) => self.note(DebugInfo::DebugNoScope, []),
        }
        match written_range(wanted) {
            unchanged if unchanged == written_range(current) => {}
            Some(Range { start, end_line, end_column }) => {
                let numbers = [start.line, end_line, start.column, end_column].map(|number| self.word(number));
                self.note(DebugInfo::DebugLine, [self.described.files[start.file.index()]].into_iter().chain(numbers));
            }
            None => self.note(DebugInfo::DebugNoLine, []),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_between_characters() {
        for padding in 0..4 {
            let text = "x".repeat(padding) + &"𝄞".repeat(150_000);
            let cut: Vec<_> = pieces(&text).collect();
            assert_eq!((cut.len(), cut.concat()), (3, text.clone()));
            assert!(cut.iter().all(|piece| 4 + string_words(piece).count() <= Limit::WORDS.most));
        }
    }

    #[test]
    fn short_lines_stay_whole() {
        let text = "twelve bytes\r\n".repeat(30_000);
        assert_eq!(pieces(&text).map(|piece| piece.ends_with("\r\n")).collect::<Vec<_>>(), [true, true]);
        assert_eq!(pieces("").collect::<Vec<_>>(), [""]);
    }
}
