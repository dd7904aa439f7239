//! Internal to chiaro: sources, spans, diagnostics, symbols, arenas and limits.
//!
//! This crate knows no shading language and no target, and does no I/O.

mod arena;
mod diagnostic;
pub mod limits;
mod source;
mod source_map;
mod span;
mod symbol;

pub use arena::{Arena, Id, IdMap, List, Pool};
pub use diagnostic::{Diagnostic, DiagnosticBuilder, Diagnostics, Label, Reported, Rule, Severity};
pub use source::Source;
pub use source_map::{FileId, LineMarker, Location, MacroStep, PresumedLocation, SourceMap};
pub use span::{Origin, Span};
pub use symbol::{Interner, Symbol};

/// The state that every stage of one compile shares. One compile is one thread, so nothing here locks.
#[derive(Default)]
pub struct Session {
    pub sources: SourceMap,
    pub symbols: Interner,
    pub diagnostics: Diagnostics,
}

impl Session {
    /// Starts an error. Nothing is recorded until [`DiagnosticBuilder::emit`].
    pub fn error(
        &mut self,
        code: impl Into<&'static Rule>,
        span: Span,
        message: impl Into<String>,
    ) -> DiagnosticBuilder<'_> {
        self.diagnostics.start(Severity::Error, code.into(), span, message.into())
    }

    /// Starts a warning. Nothing is recorded until [`DiagnosticBuilder::emit`].
    pub fn warning(
        &mut self,
        code: impl Into<&'static Rule>,
        span: Span,
        message: impl Into<String>,
    ) -> DiagnosticBuilder<'_> {
        self.diagnostics.start(Severity::Warning, code.into(), span, message.into())
    }
}
