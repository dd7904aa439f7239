//! `#include`, and the guards that spare a file a second reading.

use chiaro_base::{Session, Span, Symbol, limits};

use crate::preprocessor::Host;
use crate::{Code, IncludeRequest, Preprocessor, Token, TokenKind};

#[derive(Clone, Copy)]
pub(crate) enum Guard {
    /// `#pragma once`.
    Once,
    /// One `#ifndef` of this macro holds the whole file.
    Macro(Symbol),
}

impl Preprocessor<'_> {
    pub(crate) fn include(&mut self, host: &mut Host<'_>, directive: Span) {
        if !self.rules().includes {
            host.session
                .error(Code::Include, directive, "`#include` needs the extension GL_GOOGLE_include_directive")
                .help("add `#extension GL_GOOGLE_include_directive : require`")
                .emit();
        }
        let Some((name, span)) = self.header_name(host, directive) else { return self.abort() };
        self.inclusions += 1;
        if self.sources.len() > limits::INCLUDE_DEPTH {
            let message = format!("includes are nested deeper than the limit of {}", limits::INCLUDE_DEPTH);
            return self.refuse(host.session, span, message);
        }
        if self.inclusions > limits::INCLUSIONS {
            let message = format!("there are more includes than the limit of {}", limits::INCLUSIONS);
            return self.refuse(host.session, span, message);
        }
        let path = name[1..name.len() - 1].replace('\\', "/");
        let request = IncludeRequest { path: &path, system: name.starts_with('<'), includers: &self.sources };
        match self.includer.include(request) {
            Ok(source) => {
                let is_guarded = match host.session.symbols.find(source.name()).and_then(|file| self.guards[file]) {
                    Some(Guard::Once) => true,
                    Some(Guard::Macro(name)) => self.macros.is_defined(host, name),
                    None => false,
                };
                if !is_guarded {
                    self.enter(host.session, source, span);
                }
            }
            Err(reason) => {
                host.session.error(Code::Include, span, format!("cannot include {name}: {reason}")).emit();
                self.abort();
            }
        }
    }

    /// Reads the rest of the directive: a path in its delimiters, or a macro that gives a quoted one.
    fn header_name(&mut self, host: &mut Host<'_>, directive: Span) -> Option<(String, Span)> {
        if let Some(name) = self.file.lexer.header_name(host.session) {
            self.expect_line_end(host.session, directive);
            return Some(name);
        }
        self.read_expanded_line(host);
        if let [Token { kind: TokenKind::String, symbol, span, .. }] = self.line[..] {
            return Some((host.session.symbols[symbol].to_owned(), span));
        }
        host.session.error(Code::MalformedDirective, directive, "`#include` needs a \"path\" or a <path>").emit();
        None
    }

    pub(crate) fn read_only_once(&mut self, session: &mut Session) {
        *self.guard_of_file(session) = Some(Guard::Once);
    }

    /// After the `#endif` of an `#ifndef name` that started the file: notes the guard if nothing else follows.
    pub(crate) fn remember_guard(&mut self, session: &mut Session, name: Symbol) {
        if self.file.lexer.peek(session).is_none() {
            self.guard_of_file(session).get_or_insert(Guard::Macro(name));
        }
    }

    fn guard_of_file(&mut self, session: &mut Session) -> &mut Option<Guard> {
        &mut self.guards[session.symbols.intern(session.sources.source(self.file.id).name())]
    }
}
