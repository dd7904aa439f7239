//! Source files, and the lines, scopes and records of instructions.

use std::sync::Arc;

use chiaro_base::Source;
use chiaro_spirv::{DebugInfo, DebugOperation, Op, SourceLanguage};
use rustc_hash::FxHashMap;

use super::Reader;
use super::describe::as_debug;
use super::parse::{Raw, bytes, text};
use crate::debug::{File, FileId, Format, Home, Location, LocationId, Position, Range, Record, State};
use crate::{Id, ends_block};

/// The location in force at a point of a function.
#[derive(Default)]
pub(super) struct Cursor {
    current: Location,
    /// The last one to have entered the module.
    stored: Option<(Location, LocationId)>,
    /// Lines and scopes end with their block.
    block_has_ended: bool,
}

/// The text that the lines refer to. For SPIR-V 1.0, glslang puts comments and `#line 1` before the user's.
fn users_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let after_preamble = text.starts_with("// OpModuleProcessed").then(|| text.split_once("#line 1\n")).flatten();
    after_preamble.map_or(&*text, |(_, rest)| rest).into()
}

impl Reader<'_> {
    /// Finds the files, with the main one first, and the language.
    pub(super) fn files(&mut self) {
        let parsed = self.parsed;
        // The number that instructions use for a file, the string that names it, and its text.
        let mut mentions: Vec<(u32, u32, Vec<u8>)> = Vec::new();
        let (debug, mut main) = (&mut self.module.debug, None);
        for raw in &parsed.instructions {
            let last_file = mentions.last().map(|last| last.0);
            let mut extend = |more: &mut dyn Iterator<Item = u8>| mentions.last_mut().map(|last| last.2.extend(more));
            match (raw.op, raw.words, as_debug(raw)) {
                (Op::Source, &[language, version, ref rest @ ..], _) => {
                    debug.language.get_or_insert((SourceLanguage(language), version));
                    if let &[file, ref text @ ..] = rest {
                        mentions.push((file, file, bytes(text).collect()));
                    }
                }
                (Op::SourceContinued, text, _) => drop(extend(&mut bytes(text))),
                (Op::SourceExtension, name, _) => debug.language_extensions.push(text(name)),
                (Op::Line, &[file, ..], _) if last_file != Some(file) => {
                    mentions.push((file, file, Vec::new()));
                }
                (.., Some((DebugInfo::DebugSource, &[name, ref text @ ..]))) => {
                    let text = text.iter().flat_map(|&text| parsed.string_bytes(text)).collect();
                    mentions.push((raw.result.unwrap_or(0), name, text));
                }
                (.., Some((DebugInfo::DebugSourceContinued, &[text]))) => drop(extend(&mut parsed.string_bytes(text))),
                (.., Some((DebugInfo::DebugCompilationUnit, &[_, _, source, language]))) if main.is_none() => {
                    main = Some(source);
                    debug.language.get_or_insert((SourceLanguage(parsed.constant(language).unwrap_or(0)), 0));
                }
                _ => {}
            }
        }
        mentions.sort_by_key(|mention| Some(mention.0) != main);
        let mut by_name: FxHashMap<String, FileId> = FxHashMap::default();
        for (number, name, text) in mentions {
            let new_file = |name: &String| debug.files.push(File { name: name.clone(), source: None });
            let id = *by_name.entry(parsed.string(name)).or_insert_with_key(new_file);
            let file = &mut debug.files[id];
            if file.source.is_none() && !text.is_empty() {
                file.source = Some(Arc::new(Source::new(file.name.clone(), users_text(&text))));
            }
            self.described.files.insert(number, id);
        }
        debug.format = (!debug.files.is_empty()).then_some(if main.is_some() { Format::Full } else { Format::Lines });
    }

    /// A column past the end of its line is cut. A line past the end of the text shows that the lines do not count in
    /// that text, as after `#line`, so the text is left out.
    pub(super) fn position(&mut self, file: u32, line: u32, mut column: u32) -> Option<Position> {
        let file = *self.described.files.get(&file).filter(|_| line > 0)?;
        let source = &mut self.module.debug.files[file].source;
        source.take_if(|source| line > source.line_of(u32::MAX));
        if let Some(source) = source {
            column = column.min(source.line_text(line).len() as u32 + 1);
        }
        Some(Position { file, line, column })
    }

    fn range(&mut self, file: u32, [line, end_line, column, end_column]: [u32; 4]) -> Option<Range> {
        let start = self.position(file, line, column)?;
        let end = self.position(file, end_line, end_column).map(|end| (end.line, end.column));
        let (end_line, end_column) = end.unwrap_or_default().max((start.line, start.column));
        Some(Range { start, end_line, end_column })
    }

    /// A range from column 0 to a real column of the same line is how [`Location::made_for`] is written.
    fn move_to(&mut self, location: &mut Location, file: u32, numbers: [u32; 4]) {
        (location.range, location.made_for) = match numbers {
            [line, end_line, 0, column] if line == end_line && column > 0 => (None, self.position(file, line, column)),
            _ => (self.range(file, numbers), None),
        };
    }

    /// Applies what `raw` says about the location of itself and what follows.
    pub(super) fn follow(&mut self, cursor: &mut Cursor, raw: &Raw<'_>) {
        if std::mem::replace(&mut cursor.block_has_ended, ends_block(raw.op)) {
            cursor.current = Location::default();
        }
        let current = &mut cursor.current;
        match (raw.op, raw.words, as_debug(raw)) {
            (Op::Line, &[file, line, column], _) => self.move_to(current, file, [line, line, column, column]),
            (Op::NoLine, ..) | (.., Some((DebugInfo::DebugNoLine, _))) => *current = current.without_line(),
            (.., Some((DebugInfo::DebugLine, &[file, line, end_line, column, end_column]))) => {
                let numbers = [line, end_line, column, end_column].map(|number| self.word(number));
                self.move_to(current, file, numbers);
            }
            (.., Some((DebugInfo::DebugScope, [scope, inlined_at @ ..]))) => {
                current.scope = self.described.scopes.get(scope).copied();
                let site = inlined_at.first().filter(|_| current.scope.is_some());
                current.inlined_at = site.and_then(|site| self.described.inlinings.get(site)).copied();
            }
            (.., Some((DebugInfo::DebugNoScope, _))) => (current.scope, current.inlined_at) = (None, None),
            _ => {}
        }
    }

    pub(super) fn location(&mut self, cursor: &mut Cursor) -> LocationId {
        match cursor.stored {
            _ if cursor.current == Location::default() => LocationId::NONE,
            Some((location, id)) if location == cursor.current => id,
            _ => cursor.stored.insert((cursor.current, self.module.debug.locations.push(cursor.current))).1,
        }
    }

    /// The record that `raw` makes, if it is a `DebugDeclare` or a `DebugValue`.
    pub(super) fn record(&mut self, cursor: &Cursor, raw: &Raw<'_>) -> Option<Id> {
        let (kind @ (DebugInfo::DebugDeclare | DebugInfo::DebugValue), [variable, value, expression, indices @ ..]) =
            as_debug(raw)?
        else {
            return None;
        };
        let variable = *self.described.variables.get(variable)?;
        let Home::Local { scope, .. } = self.module.debug.variables[variable].home else { return None };
        let operations = self.debug_instruction(*expression).map_or(&[][..], |(_, operations)| operations);
        let is_dereference = |&operation: &u32| {
            let code = self.debug_instruction(operation).and_then(|(_, operands)| operands.first());
            code.is_some_and(|&code| self.parsed.constant(code) == Some(DebugOperation::Deref.0))
        };
        let in_memory = match operations {
            [] => Some(kind == DebugInfo::DebugDeclare),
            [only] if kind == DebugInfo::DebugValue && is_dereference(only) => Some(true),
            _ => None,
        };
        let path: Option<Vec<u32>> = indices.iter().map(|&index| self.parsed.constant(index)).collect();
        let value = self.ids.get(value).filter(|_| path.is_some()).map(|&id| (id, self.module[id]));
        let state = match (in_memory, value) {
            (Some(true), Some((id, value))) if matches!(value.op, Op::Variable | Op::FunctionParameter) => {
                State::Memory(id)
            }
            (Some(false), Some((id, value))) if value.ty.is_some() && value.op != Op::Undef => State::Value(id),
            _ => State::Unavailable,
        };
        let debug = &mut self.module.debug;
        let location = debug.locations.push(Location { scope: cursor.current.scope.or(Some(scope)), ..cursor.current });
        let path = debug.paths.push(path.unwrap_or_default());
        Some(self.module.add_record(Record { variable, path, inlined_at: cursor.current.inlined_at, state }, location))
    }
}
