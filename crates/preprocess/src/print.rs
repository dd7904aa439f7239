//! The preprocessed text (`-E`). It compiles to the same code, with the same lines and file names.

use std::fmt::Write;
use std::ops::Range;

use chiaro_base::{Location, PresumedLocation, Session};

use crate::directive::quote;
use crate::{Dialect, Directive, DirectiveKind, Preceding, Preprocessor, Rules, Token, TokenFlags, TokenKind, scan};

/// Runs `preprocessor` to its end. Errors go to the session as usual.
pub fn print(session: &mut Session, preprocessor: &mut Preprocessor<'_>, dialect: &mut dyn Dialect) -> String {
    let mut printer = Printer { dialect, text: String::new(), last: None, last_token: 0..0, is_line_used: false };
    loop {
        let token = preprocessor.next(session, &mut printer);
        if token.kind == TokenKind::End {
            break;
        }
        printer.move_to(session, token.span.start, false);
        printer.write(session, token);
    }
    printer.end_line();
    printer.text
}

/// Stands between the preprocessor and the dialect, to hear the directives that the output keeps.
struct Printer<'a> {
    dialect: &'a mut dyn Dialect,
    text: String,
    /// The furthest place printed, and what a reader of the output calls its line.
    last: Option<(Location, PresumedLocation)>,
    /// Where in `text` the last token is.
    last_token: Range<usize>,
    is_line_used: bool,
}

impl Dialect for Printer<'_> {
    fn rules(&self) -> Rules {
        self.dialect.rules()
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        self.dialect.predefined(name)
    }

    fn directive(&mut self, session: &mut Session, directive: Directive<'_>) {
        // No `#line` may come before `#version`.
        let is_first = directive.kind == DirectiveKind::Version && directive.preceded_by != Preceding::Code;
        if !is_first {
            self.move_to(session, directive.span.start, true);
        }
        self.text.push_str(match directive.kind {
            DirectiveKind::Version => "#version ",
            DirectiveKind::Extension => "#extension ",
            DirectiveKind::Pragma => "#pragma ",
        });
        for &token in directive.tokens {
            self.write(session, token);
        }
        self.is_line_used = true;
        self.end_line();
        self.dialect.directive(session, directive);
    }
}

impl Printer<'_> {
    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_line_used) {
            self.text.push('\n');
            if let Some((_, presumed)) = &mut self.last {
                presumed.line = presumed.line.saturating_add(1);
            }
        }
    }

    /// Brings the output to the line of `position`.
    fn move_to(&mut self, session: &Session, position: u32, needs_own_line: bool) {
        let Some(location) = session.sources.locate(position) else { return };
        // A macro's body steps back to the start of an invocation that may have spanned lines.
        let is_behind = |(last, _): (Location, _)| last.file == location.file && location.line <= last.line;
        if self.is_line_used && !needs_own_line && self.last.is_some_and(is_behind) {
            return;
        }
        self.end_line();
        let presumed = session.sources.presume(location);
        match self.blank_lines_to(location, presumed) {
            Some(count) => self.text.extend(std::iter::repeat_n('\n', count as usize)),
            None => self.write_line_directive(session, location, presumed),
        }
        self.last = Some((location, presumed));
        if !needs_own_line {
            let line = session.sources.source(location.file).line_text(location.line);
            self.text.extend(line.chars().take_while(|character| matches!(character, ' ' | '\t')));
        }
    }

    /// How many blank lines lead to `presumed`, unless that takes a `#line`.
    fn blank_lines_to(&self, location: Location, presumed: PresumedLocation) -> Option<u32> {
        let Some((last, current)) = self.last else {
            let is_plain = !self.rules().line_names && presumed.line == location.line && presumed.string_number == 0;
            return location.line.checked_sub(1 + u32::from(!self.text.is_empty())).filter(|_| is_plain);
        };
        let is_same_file =
            last.file == location.file && PresumedLocation { line: presumed.line, ..current } == presumed;
        presumed.line.checked_sub(current.line).filter(|&count| is_same_file && count <= location.line - last.line)
    }

    fn write_line_directive(&mut self, session: &Session, location: Location, presumed: PresumedLocation) {
        let rules = self.rules();
        if self.last.is_none() && rules.line_names {
            // The dialect allows names unasked, but whoever reads the output may not.
            self.text.push_str("#extension GL_GOOGLE_include_directive : enable\n");
        }
        let line = presumed.line.saturating_sub(u32::from(!rules.line_names_next));
        let name = presumed.name.map_or(session.sources.source(location.file).name(), |name| &session.symbols[name]);
        _ = match rules.line_names && (presumed.name.is_some() || presumed.string_number == 0) {
            true => writeln!(self.text, "#line {line} {}", quote(name)),
            false => writeln!(self.text, "#line {line} {}", presumed.string_number),
        };
    }

    fn write(&mut self, session: &Session, token: Token) {
        let mut start = self.text.len();
        self.text.push_str(token.spelling(&session.symbols));
        if self.is_line_used && (token.flags.contains(TokenFlags::SPACED) || self.has_merged()) {
            self.text.insert(start, ' ');
            start += 1;
        }
        self.last_token = start..self.text.len();
        self.is_line_used = true;
    }

    /// Whether the last token would read differently with the text that now follows it.
    fn has_merged(&self) -> bool {
        let text = &self.text.as_bytes()[self.last_token.start..];
        matches!(text, [b'/', b'/' | b'*', ..]) || scan::token(text).1 != self.last_token.len()
    }
}
