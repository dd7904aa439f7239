//! Diagnostics for people to read.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Location, Severity};

/// Bytes that are shown on each side of a place, and of the place itself. Generated code has lines of megabytes.
const REACH: usize = 200;

/// The part of one line that is shown.
struct Excerpt<'a> {
    text: &'a str,
    marked: Range<usize>,
    /// It starts where its line does.
    is_whole: bool,
}

impl Location {
    fn excerpt(&self) -> Excerpt<'_> {
        let text = self.source.text();
        let at = text.floor_char_boundary(self.range.start);
        let before = &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at];
        let after = &text[at..text.floor_char_boundary(at + 2 * REACH)];
        let start = at - before.len() + before.rfind(['\n', '\r']).map_or(0, |index| index + 1);
        let end = at + after.find(['\n', '\r']).unwrap_or(after.len());
        let marked = at - start..text.floor_char_boundary(self.range.end).clamp(at, end) - start;
        Excerpt { text: &text[start..end], is_whole: marked.start + 1 == self.column as usize, marked }
    }

    /// Two lines: the source's, and carets under the place.
    pub fn underlined(&self) -> String {
        let Excerpt { text, marked, .. } = self.excerpt();
        let shown = text.replace(|character: char| character.is_control() && character != '\t', " ");
        let indent: String =
            text[..marked.start].chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
        format!("{shown}\n{indent}{}", "^".repeat(text[marked].chars().count().max(1)))
    }

    fn add_to<'a>(&'a self, group: Group<'a>, annotate: impl FnOnce(Range<usize>) -> Annotation<'a>) -> Group<'a> {
        let Excerpt { text, marked, is_whole } = self.excerpt();
        let snippet = Snippet::source(text).line_start(self.line as usize).annotation(annotate(marked));
        if is_whole {
            return group.element(snippet.path(&self.file));
        }
        group
            .element(Origin::path(&self.file).line(self.line as usize).char_column(self.column as usize))
            .element(snippet)
    }
}

impl Diagnostic {
    /// The message, with the source lines that it is about. `colour` adds ANSI escapes.
    pub fn render(&self, colour: bool) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.code));
        if let Some(location) = &self.location {
            group = location.add_to(group, |range| AnnotationKind::Primary.span(range));
        }
        for label in &self.labels {
            group = label.location.add_to(group, |range| AnnotationKind::Context.span(range).label(&label.message));
        }
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}
