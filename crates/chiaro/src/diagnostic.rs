//! Errors and warnings, with their places resolved.

use std::fmt;
use std::ops::Range;

use chiaro_base::{Session, Span};

use crate::Source;

/// How many macros, and how many includes, a diagnostic is traced through.
const LONGEST_CHAIN: usize = 8;
/// Characters in a message, which can quote a name of any length.
const LONGEST_MESSAGE: usize = 1000;

/// Whether a diagnostic fails the compile. It displays as `error` or `warning`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The output is still made.
    Warning,
    /// There is no output.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

/// An error or a warning. It displays as [`render`](Self::render) shows it without colour.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it fails the compile.
    pub severity: Severity,
    /// The stable code of its [`Rule`].
    pub code: &'static str,
    /// One line. Its wording may change between releases.
    pub message: String,
    /// `None` for a fault of the shader as a whole, such as a missing entry point.
    pub location: Option<Location>,
    /// Other places that explain it: related declarations, then the macros and includes that led to it.
    pub labels: Vec<Label>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A remark on a place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Label {
    /// The place.
    pub location: Location,
    /// The remark, in one line.
    pub message: String,
}

/// A stretch of source. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Location {
    /// The file that really holds the text.
    pub source: Source,
    /// The bytes of [`Source::text`].
    pub range: Range<usize>,
    /// The file's name, or the one that `#line` gave it.
    pub file: String,
    /// The source string number that `#line` gave, or 0.
    pub string_number: u32,
    /// Counted from 1, or from where `#line` says.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A rule that diagnostics cite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// Such as `undeclared-name`.
    pub code: &'static str,
    /// What the rule demands.
    pub explanation: &'static str,
    /// A shader that breaks it, if a short one can.
    pub example: Option<&'static str>,
}

/// Every rule.
pub fn rules() -> impl Iterator<Item = Rule> {
    let tables = [
        chiaro_preprocess::RULES,
        chiaro_glsl::RULES,
        #[cfg(feature = "hlsl")]
        chiaro_hlsl::RULES,
        chiaro_lower::RULES,
        #[cfg(feature = "msl")]
        chiaro_msl::RULES,
        crate::pipeline::RULES,
    ];
    tables.into_iter().flatten().map(|rule| Rule {
        code: rule.code,
        explanation: rule.explanation,
        example: Some(rule.example).filter(|example| !example.is_empty()),
    })
}

impl Diagnostic {
    pub(crate) fn resolve(session: &Session, raw: &chiaro_base::Diagnostic, deny_warnings: bool) -> Self {
        let sources = &session.sources;
        let related = raw.labels.iter().map(|label| (label.span, label.message.clone()));
        let macros = sources.macro_history(raw.span).take(LONGEST_CHAIN).map(|step| {
            (Span::new(step.position, step.position), format!("in the expansion of `{}`", &session.symbols[step.name]))
        });
        let includer = |span: &Span| Some(sources.included_at(sources.file_of(span.start)?));
        let includes = std::iter::successors(includer(&raw.span), includer).take(LONGEST_CHAIN);
        let labels = related.chain(macros).chain(includes.map(|span| (span, "included here".into())));
        let label =
            |(span, text): (Span, String)| Some(Label { location: locate(session, span)?, message: one_line(&text) });
        let is_error = deny_warnings || raw.severity == chiaro_base::Severity::Error;
        Self {
            severity: if is_error { Severity::Error } else { Severity::Warning },
            code: raw.rule.code,
            message: one_line(&raw.message),
            location: locate(session, raw.span),
            labels: labels.filter_map(label).collect(),
            help: raw.help.as_deref().map(one_line),
        }
    }
}

fn locate(session: &Session, span: Span) -> Option<Location> {
    let place = session.sources.locate(span.start)?;
    let (source, presumed) = (session.sources.source(place.file), session.sources.presume(place));
    let start = place.offset as usize;
    Some(Location {
        source: Source(source.clone()),
        range: start..start + session.sources.text(span).len(),
        file: presumed.name.map_or(source.name(), |name| &session.symbols[name]).to_owned(),
        string_number: presumed.string_number,
        line: presumed.line,
        column: place.column,
    })
}

/// `text`, which quotes the user's, made fit for a terminal and for tools that read line by line.
fn one_line(text: &str) -> String {
    let mut line = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == LONGEST_MESSAGE => return line + "...",
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}
