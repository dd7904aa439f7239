//! Directives: telling them apart, `#line`, `#error`, and those that belong to the language.

use chiaro_base::{LineMarker, PresumedLocation, Session, Span};

use crate::conditional::{Branch, Test};
use crate::preprocessor::Host;
use crate::{Code, Directive, DirectiveKind, Preceding, Preprocessor, Token, TokenFlags, TokenKind};

impl Preprocessor<'_> {
    /// Obeys the directive whose `#` comes next, and reads to the end of its line.
    pub(crate) fn directive(&mut self, host: &mut Host<'_>) {
        let lexer = &mut self.file.lexer;
        let starts_line = lexer.starts_line;
        let hash = lexer.token(host.session);
        if !starts_line {
            host.session.error(Code::MisplacedDirective, hash.span, "a directive must start its line").emit();
            return lexer.discard_line(host.session, |_, _| ());
        }
        let name = if hash.kind == TokenKind::Hash { lexer.next_on_line(host.session) } else { Some(hash) };
        let Some(name) = name else { return };
        let span = hash.span.to(name.span);
        match name.spelling(&host.session.symbols) {
            "define" => self.define(host, span),
            "undef" => self.undefine(host, span),
            "if" => self.open_conditional(host, span, Test::Expression),
            "ifdef" => self.open_conditional(host, span, Test::Defined),
            "ifndef" => self.open_conditional(host, span, Test::Undefined),
            "elif" => self.end_active_group(host, span, Branch::Elif),
            "else" => self.end_active_group(host, span, Branch::Else),
            "endif" => self.end_active_group(host, span, Branch::Endif),
            "include" => self.include(host, span),
            "line" => self.renumber(host, span),
            "error" => self.report(host.session, span, true),
            "warning" if self.rules().is_c => self.report(host.session, span, false),
            "version" => self.delegate(host, span, DirectiveKind::Version),
            "extension" => self.delegate(host, span, DirectiveKind::Extension),
            "pragma" => self.delegate(host, span, DirectiveKind::Pragma),
            other => {
                let message = format!("`#{other}` is not a directive");
                host.session.error(Code::UnknownDirective, span, message).emit();
                self.file.lexer.discard_line(host.session, |_, _| ());
            }
        }
    }

    /// Reads the rest of the directive into `line`.
    pub(crate) fn read_line(&mut self, session: &mut Session) {
        self.line.clear();
        while let Some(token) = self.file.lexer.next_on_line(session) {
            self.line.push(token);
        }
    }

    /// Reads the rest of a directive that should have nothing more.
    pub(crate) fn expect_line_end(&mut self, session: &mut Session, directive: Span) {
        let mut extra: Option<Span> = None;
        self.file.lexer.discard_line(session, |_, token| extra = Some(extra.unwrap_or(token.span).to(token.span)));
        if let Some(extra) = extra {
            report_extra(session, directive, extra);
        }
    }

    /// Reads the name that `directive` needs. Without one, the line is dropped.
    pub(crate) fn expect_name(&mut self, session: &mut Session, directive: Span) -> Option<Token> {
        let token = self.file.lexer.next_on_line(session);
        if token.is_some_and(|token| token.kind == TokenKind::Identifier) {
            return token;
        }
        let message = format!("`{}` needs a macro's name", session.sources.text(directive));
        session.error(Code::MalformedDirective, token.map_or(directive, |token| token.span), message).emit();
        self.file.lexer.discard_line(session, |_, _| ());
        None
    }

    fn report(&mut self, session: &mut Session, directive: Span, is_error: bool) {
        let (mut message, mut span) = (String::from(if is_error { "#error" } else { "#warning" }), directive);
        self.file.lexer.discard_line(session, |session, token| {
            if token.flags.contains(TokenFlags::SPACED) {
                message.push(' ');
            }
            message.push_str(token.spelling(&session.symbols));
            span = span.to(token.span);
        });
        let report = if is_error { Session::error } else { Session::warning };
        report(session, Code::ErrorDirective, span, message).emit();
    }

    fn delegate(&mut self, host: &mut Host<'_>, directive: Span, kind: DirectiveKind) {
        // A pragma may hold anything.
        self.file.lexer.is_quiet = kind == DirectiveKind::Pragma;
        self.read_line(host.session);
        self.file.lexer.is_quiet = false;
        self.delegate_line(host, directive, kind);
    }

    /// Obeys the directive whose tokens are in `line`.
    pub(crate) fn delegate_line(&mut self, host: &mut Host<'_>, directive: Span, kind: DirectiveKind) {
        if kind == DirectiveKind::Pragma
            && matches!(self.line[..], [word] if &host.session.symbols[word.symbol] == "once")
        {
            return self.read_only_once(host.session);
        }
        let span = self.line.last().map_or(directive, |last| directive.to(last.span));
        let preceded_by = self.preceding(host.session, directive);
        host.dialect.directive(host.session, Directive { kind, span, tokens: &self.line, preceded_by });
        self.adopt_rules(host);
        if kind == DirectiveKind::Version {
            self.macros.forget_predefined();
            self.enter_preamble(host.session);
        }
    }

    fn preceding(&self, session: &Session, directive: Span) -> Preceding {
        if self.sources.len() > 1 || directive.start != self.file.first_token {
            return Preceding::Code;
        }
        let before = session.sources.text(Span::new(session.sources.start(self.file.id), directive.start));
        if before.bytes().all(|byte| matches!(byte, b' ' | b'\t')) { Preceding::Nothing } else { Preceding::Blank }
    }

    /// `#line LINE`, `#line LINE STRING-NUMBER` or `#line LINE "NAME"`.
    fn renumber(&mut self, host: &mut Host<'_>, directive: Span) {
        self.read_expanded_line(host);
        let line = std::mem::take(&mut self.line);
        if let Some(presumed) = self.line_operands(host.session, directive, &line) {
            let marker = LineMarker { position: self.file.lexer.next_line_position(), presumed };
            host.session.sources.add_line_marker(self.file.id, marker);
        }
        self.line = line;
    }

    fn line_operands(
        &mut self,
        session: &mut Session,
        directive: Span,
        mut rest: &[Token],
    ) -> Option<PresumedLocation> {
        let mut presumed = session.sources.presume(session.sources.locate(directive.start)?);
        presumed.line = self.line_operand(session, directive, &mut rest)? + u32::from(!self.rules().line_names_next);
        match rest {
            [] => {}
            [name, after @ ..] if name.kind == TokenKind::String => {
                if !self.rules().line_names {
                    session
                        .error(Code::MalformedDirective, name.span, "a file name in `#line` needs an extension")
                        .help("add `#extension GL_GOOGLE_cpp_style_line_directive : require`")
                        .emit();
                }
                let text = unquote(&session.symbols[name.symbol]);
                presumed.name = Some(session.symbols.intern(&text));
                self.file.is_numbered = false;
                rest = after;
            }
            _ => {
                presumed.string_number = self.line_operand(session, directive, &mut rest)?;
                presumed.name = None;
                self.file.is_numbered = true;
            }
        }
        if let Some(extra) = rest.first() {
            report_extra(session, directive, extra.span);
        }
        Some(presumed)
    }

    fn line_operand(&mut self, session: &mut Session, directive: Span, tokens: &mut &[Token]) -> Option<u32> {
        let value = u32::try_from(self.evaluate(session, directive, tokens)?).ok();
        if value.is_none() {
            session.error(Code::MalformedDirective, directive, "the numbers of `#line` cannot be negative").emit();
        }
        value
    }
}

pub(crate) fn report_extra(session: &mut Session, directive: Span, extra: Span) {
    let message = format!("unexpected text at the end of `{}`", session.sources.text(directive));
    session.error(Code::MalformedDirective, extra, message).emit();
}

/// `text` as a string token.
pub(crate) fn quote(text: &str) -> String {
    let escapes = [("\\", "\\\\"), ("\"", "\\\""), ("\n", "\\n"), ("\r", "\\r")];
    format!("\"{}\"", escapes.iter().fold(text.to_owned(), |text, (plain, escaped)| text.replace(plain, escaped)))
}

/// The file name or pragma in a string token. A lone backslash stays, since tools write Windows paths unescaped.
pub(crate) fn unquote(string: &str) -> String {
    string[1..string.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\")
}
