//! Files, lines and columns.

use std::sync::Arc;

use chiaro_base::{FileId, Source};
use chiaro_ir::debug::{self, File, Format, Location, LocationId, Position, Range};

use crate::DebugLevel;
use crate::lowerer::Lowerer;

impl Lowerer<'_> {
    pub fn describe_sources(&mut self) {
        let source = &self.hir.source;
        self.ir.debug.format = match self.options.debug {
            DebugLevel::Stripped => return,
            DebugLevel::Names => None,
            DebugLevel::Lines => Some(Format::Lines),
            DebugLevel::Full { .. } => Some(Format::Full),
        };
        self.ir.debug.language = Some((source.language, source.version));
        self.ir.debug.language_extensions = source.extensions.iter().map(|&name| name.into()).collect();
        if self.ir.debug.format.is_some() {
            // Headers that only define macros come too, so that the shader can be rebuilt from its module.
            let sources = &self.session.sources;
            let headers = sources.files().filter(|&file| !sources.included_at(file).is_none());
            let files: Vec<_> = source.file.or(sources.files().next()).into_iter().chain(headers).collect();
            for file in files {
                self.file(file);
            }
        }
    }

    fn embeds_source(&self) -> bool {
        self.options.debug != DebugLevel::Full { embed_source: false }
    }

    fn file(&mut self, file: FileId) -> debug::FileId {
        self.debug.files[file].unwrap_or_else(|| {
            let source = self.session.sources.source(file).clone();
            let described = self.file_named(source.name().into(), Some(source).filter(|_| self.embeds_source()));
            *self.debug.files[file].insert(described)
        })
    }

    fn file_named(&mut self, name: Box<str>, source: Option<Arc<Source>>) -> debug::FileId {
        let entry = self.debug.files_by_name.entry((name, source.is_some()));
        *entry.or_insert_with_key(|(name, _)| self.ir.debug.files.push(File { name: name.to_string(), source }))
    }

    /// A line must agree with the text that a debugger shows for its file. So `#line` is followed where it names
    /// another file, or where no text is embedded; otherwise the line is the one in the embedded text.
    pub(super) fn position(&mut self, position: u32) -> Option<Position> {
        let sources = &self.session.sources;
        let physical = sources.locate(position)?;
        let presumed = sources.presume(physical);
        let name = presumed
            .name
            .map(|name| &self.session.symbols[name])
            .filter(|&name| name != sources.source(physical.file).name());
        let (file, line) = match name {
            Some(name) => (self.file_named(name.into(), None), presumed.line),
            None if self.embeds_source() => (self.file(physical.file), physical.line),
            None => (self.file(physical.file), presumed.line),
        };
        Some(Position { file, line: line.max(1), column: physical.column })
    }

    /// The location of the instructions being emitted.
    #[inline]
    pub fn location(&mut self) -> LocationId {
        match self.debug.latest {
            _ if self.ir.debug.format.is_none() => LocationId::NONE,
            Some((span, scope, location)) if (span, scope) == (self.span, self.debug.scope) => location,
            _ => self.new_location(),
        }
    }

    fn new_location(&mut self) -> LocationId {
        let (span, scope) = (self.span, self.debug.scope);
        let range = self.position(span.start).map(|start| {
            // An expression can end in another file, or past a `#line`.
            let follows =
                |end: &Position| end.file == start.file && (end.line, end.column) >= (start.line, start.column);
            let end = self.position(span.end.saturating_sub(1)).filter(follows).unwrap_or(start);
            Range { start, end_line: end.line, end_column: end.column }
        });
        let location = self.ir.debug.locations.push(Location { range, scope, ..Location::default() });
        self.debug.latest = Some((span, scope, location));
        location
    }
}
