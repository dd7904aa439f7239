//! `#if` and its relatives, and the skipping of inactive groups.

use chiaro_base::{Session, Span, Symbol};

use crate::directive::report_extra;
use crate::preprocessor::Host;
use crate::{Code, Preprocessor, TokenKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Test {
    Expression,
    Defined,
    Undefined,
}

/// A directive that ends a group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Branch {
    Elif,
    Else,
    Endif,
}

/// An `#if` whose `#endif` has not come.
pub(crate) struct Conditional {
    opened_at: Span,
    else_at: Option<Span>,
    /// No later group can be active: one has been, or the whole lies in an inactive group.
    is_settled: bool,
    /// The macro of an `#ifndef` that starts its file and has had no other branch.
    guard: Option<Symbol>,
}

impl Preprocessor<'_> {
    pub(crate) fn open_conditional(&mut self, host: &mut Host<'_>, directive: Span, test: Test) {
        let mut guard = None;
        let holds = if test == Test::Expression {
            self.condition(host, directive)
        } else if let Some(name) = self.expect_name(host.session, directive) {
            self.expect_line_end(host.session, directive);
            guard = (test == Test::Undefined && directive.start == self.file.first_token).then_some(name.symbol);
            self.macros.is_defined(host, name.symbol) == (test == Test::Defined)
        } else {
            true
        };
        self.conditionals.push(Conditional { opened_at: directive, else_at: None, is_settled: holds, guard });
        if !holds {
            self.skip_groups(host);
        }
    }

    /// Reads and evaluates an expression. A broken one holds, so that its group is still checked.
    fn condition(&mut self, host: &mut Host<'_>, directive: Span) -> bool {
        self.read_expanded_line(host);
        let line = std::mem::take(&mut self.line);
        let mut rest = &line[..];
        let value = self.evaluate(host.session, directive, &mut rest);
        if let (Some(_), Some(extra)) = (value, rest.first()) {
            report_extra(host.session, directive, extra.span);
        }
        self.line = line;
        value != Some(0)
    }

    pub(crate) fn end_active_group(&mut self, host: &mut Host<'_>, directive: Span, branch: Branch) {
        if self.conditionals.len() == self.file.outer_conditionals {
            let message = format!("`{}` has no `#if`", host.session.sources.text(directive));
            host.session.error(Code::UnbalancedConditional, directive, message).emit();
            return self.file.lexer.discard_line(host.session, |_, _| ());
        }
        if !self.branch(host, directive, branch) {
            self.skip_groups(host);
        }
    }

    /// Moves the innermost conditional on. True if the text that follows is as active as that around it.
    fn branch(&mut self, host: &mut Host<'_>, directive: Span, branch: Branch) -> bool {
        let Some(mut conditional) = self.conditionals.pop() else { return true };
        if branch != Branch::Elif {
            self.expect_line_end(host.session, directive);
        }
        if branch == Branch::Endif {
            if let Some(name) = conditional.guard {
                self.remember_guard(host.session, name);
            }
            return true;
        }
        if let Some(else_at) = conditional.else_at {
            let message = format!("`{}` cannot follow `#else`", host.session.sources.text(directive));
            host.session.error(Code::UnbalancedConditional, directive, message).label(else_at, "the `#else`").emit();
        }
        let holds = !conditional.is_settled && (branch == Branch::Else || self.condition(host, directive));
        conditional.is_settled |= holds;
        conditional.else_at = conditional.else_at.or((branch == Branch::Else).then_some(directive));
        conditional.guard = None;
        self.conditionals.push(conditional);
        holds
    }

    /// Skips to the next active group of the innermost conditional, or past its `#endif`.
    fn skip_groups(&mut self, host: &mut Host<'_>) {
        let depth = self.conditionals.len();
        while let Some((directive, name)) = self.next_skipped_directive(host.session) {
            let branch = match &host.session.symbols[name] {
                "if" | "ifdef" | "ifndef" => {
                    self.conditionals.push(Conditional {
                        opened_at: directive,
                        else_at: None,
                        is_settled: true,
                        guard: None,
                    });
                    continue;
                }
                "elif" => Branch::Elif,
                "else" => Branch::Else,
                "endif" => Branch::Endif,
                _ => continue,
            };
            let is_nested = self.conditionals.len() > depth;
            if self.branch(host, directive, branch) && !is_nested {
                return;
            }
        }
    }

    fn next_skipped_directive(&mut self, session: &mut Session) -> Option<(Span, Symbol)> {
        let lexer = &mut self.file.lexer;
        lexer.is_quiet = true;
        let mut found = None;
        while found.is_none() && lexer.skip_to_directive(session) {
            let hash = lexer.token(session);
            let name = lexer.next_on_line(session).filter(|_| hash.kind == TokenKind::Hash);
            found = name.map(|name| (hash.span.to(name.span), name.symbol));
        }
        lexer.is_quiet = false;
        found
    }

    /// Reports the conditionals that are open at the end of their file.
    pub(crate) fn close_conditionals(&mut self, session: &mut Session) {
        for Conditional { opened_at, .. } in self.conditionals.drain(self.file.outer_conditionals..) {
            let message = format!("this `{}` has no `#endif`", session.sources.text(opened_at));
            session.error(Code::UnbalancedConditional, opened_at, message).emit();
        }
    }
}
