//! Macro expansion (C++98 §16.3), on explicit stacks.
//!
//! A [`Context`] is a run of tokens to read before the file's. An argument is expanded by making it a context with a
//! wall at its end, and catching the tokens that come out; its [`Call`] waits meanwhile.

use std::ops::Range;

use chiaro_base::{Session, Span, Symbol, limits};

use crate::definition::{MacroId, Meaning, Role};
use crate::directive::quote;
use crate::preprocessor::Host;
use crate::query::QUERIES;
use crate::{Code, Preprocessor, Token, TokenFlags, TokenKind, scan};

#[derive(Default)]
pub(crate) struct Expander {
    contexts: Vec<Context>,
    calls: Vec<Call>,
    /// The arguments of `calls`.
    arguments: Vec<Argument>,
    /// The tokens of the contexts that are macros.
    substituted: Vec<Token>,
    /// The tokens of `arguments`, and of a directive that is being expanded.
    collected: Vec<Token>,
    /// How much of [`limits::MACRO_TOKENS`] is used.
    spent: usize,
    /// The spelling of a token being made.
    text: String,
}

struct Context {
    /// The macro whose expansion this is, in `substituted`. Otherwise the tokens are in `collected`, and end in a wall.
    owner: Option<MacroId>,
    start: usize,
    unread: Range<usize>,
}

/// An invocation whose body has yet to be substituted.
#[derive(Clone, Copy)]
struct Call {
    id: MacroId,
    /// The macro's name, with the span of the whole invocation.
    name: Token,
    /// Where its part of `arguments` starts.
    first_argument: usize,
    /// Where its part of `collected` starts.
    first_token: usize,
    /// The index in `arguments` of the one being expanded.
    current: usize,
}

struct Argument {
    written: Range<usize>,
    expanded: Range<usize>,
    /// The body uses it outside `#` and `##`.
    needs_expansion: bool,
}

impl Expander {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    fn push_wall(&mut self, tokens: Range<usize>) {
        self.contexts.push(Context { owner: None, start: tokens.start, unread: tokens });
    }

    /// The token that `context` has next.
    #[inline]
    fn peek(&self, context: &Context) -> Option<Token> {
        let tokens = if context.owner.is_some() { &self.substituted } else { &self.collected };
        (!context.unread.is_empty()).then(|| tokens[context.unread.start])
    }
}

impl Preprocessor<'_> {
    /// The next token that is no macro. [`TokenKind::End`] at the end of the input or of a directive.
    #[inline(always)]
    pub(crate) fn next_expanded(&mut self, host: &mut Host<'_>) -> Token {
        loop {
            let mut token = self.next_unexpanded(host);
            match token.kind {
                TokenKind::Identifier => match self.macros.meaning(host, token.symbol) {
                    Meaning::Plain => {}
                    Meaning::Macro(id) if self.invoke(host, id, &mut token) => continue,
                    // In an argument, it waits until the expansion is read.
                    Meaning::Pragma if self.expander.calls.is_empty() && !self.is_in_pragma => {
                        self.pragma_operator(host, token.span);
                        continue;
                    }
                    Meaning::Macro(_) => {}
                    computed => token = self.computed_macro(host.session, computed, token),
                },
                TokenKind::End if !self.expander.calls.is_empty() => {
                    self.finish_argument(host);
                    continue;
                }
                TokenKind::End if self.expander.contexts.is_empty() && self.leave(host.session) => continue,
                _ => {}
            }
            if self.expander.calls.is_empty() {
                return token;
            }
            self.expander.collected.push(token);
        }
    }

    /// [`TokenKind::End`] at a wall, and at the end of each file.
    #[inline(always)]
    pub(crate) fn next_unexpanded(&mut self, host: &mut Host<'_>) -> Token {
        let token = if self.expander.contexts.is_empty() { None } else { self.peek_context() };
        match (token, self.expander.contexts.last_mut()) {
            (Some(token), Some(context)) => {
                context.unread.start += 1;
                token
            }
            (None, Some(_)) => self.end(),
            (_, None) => self.next_in_file(host),
        }
    }

    /// Drops the expansions that have been read, and shows the next token of the context that is left, if one is.
    #[inline]
    fn peek_context(&mut self) -> Option<Token> {
        loop {
            let context = self.expander.contexts.last()?;
            if let Some(token) = self.expander.peek(context) {
                return Some(token);
            }
            self.macros.table[context.owner?].is_active = false;
            self.expander.substituted.truncate(context.start);
            self.expander.contexts.pop();
        }
    }

    fn is_at_parenthesis(&mut self, session: &mut Session) -> bool {
        match self.peek_context() {
            Some(token) => token.kind == TokenKind::LeftParen,
            None => self.expander.contexts.is_empty() && self.file.lexer.peek(session) == Some(b'('),
        }
    }

    /// Starts to expand the macro that `name` names. False if the name stays as it is.
    fn invoke(&mut self, host: &mut Host<'_>, id: MacroId, name: &mut Token) -> bool {
        let definition = &self.macros.table[id];
        if definition.is_active || name.flags.contains(TokenFlags::PAINTED) {
            name.flags |= TokenFlags::PAINTED;
            return false;
        }
        let (first_argument, first_token) = (self.expander.arguments.len(), self.expander.collected.len());
        let mut call = Call { id, name: *name, first_argument, first_token, current: first_argument };
        let Some(parameters) = definition.parameters else {
            self.substitute(host.session, call);
            return true;
        };
        if !self.is_at_parenthesis(host.session) {
            return false;
        }
        if self.collect_arguments(host, &mut call) {
            self.match_arguments(host.session, call, parameters.len());
            self.continue_call(host, call);
        }
        true
    }

    /// Reads from the `(` to its `)`. False if there is none.
    fn collect_arguments(&mut self, host: &mut Host<'_>, call: &mut Call) -> bool {
        self.next_unexpanded(host);
        let (mut start, mut depth) = (call.first_token, self.expander.calls.len() + 1);
        let outermost = depth;
        let definition = &self.macros.table[call.id];
        let variadic = definition.parameters.filter(|_| definition.is_variadic);
        let variadic = variadic.map(|parameters| call.first_argument + parameters.len() - 1);
        while depth <= limits::NESTING {
            let mut token = self.next_unexpanded(host);
            match token.kind {
                TokenKind::End => {
                    self.report_open_call(host.session, *call);
                    return false;
                }
                TokenKind::Comma if variadic == Some(self.expander.arguments.len()) => {}
                TokenKind::Comma | TokenKind::RightParen if depth == outermost => {
                    let written = start..self.expander.collected.len();
                    start = written.end;
                    self.expander.arguments.push(Argument {
                        expanded: written.clone(),
                        written,
                        needs_expansion: false,
                    });
                    if token.kind == TokenKind::Comma {
                        continue;
                    }
                    let span = &mut call.name.span;
                    (span.start, span.end) = (span.start.min(token.span.start), span.end.max(token.span.end));
                    // Each level of nested calls copies what it holds.
                    let copied = if self.expander.calls.is_empty() { 0 } else { start - call.first_token };
                    return self.spend(host.session, call.name.span, copied);
                }
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen => depth -= 1,
                TokenKind::Identifier => {
                    // The expansion that this name stands in may be over by the time the argument is read.
                    let meaning = self.macros.meaning(host, token.symbol);
                    if matches!(meaning, Meaning::Macro(id) if self.macros.table[id].is_active) {
                        token.flags |= TokenFlags::PAINTED;
                    }
                }
                _ => {}
            }
            self.expander.collected.push(token);
        }
        let message = format!("macro calls and their brackets are nested deeper than the limit of {}", limits::NESTING);
        self.refuse(host.session, call.name.span, message);
        false
    }

    #[cold]
    fn report_open_call(&mut self, session: &mut Session, call: Call) {
        if !self.aborted() {
            let message = format!("this call of macro `{}` has no closing `)`", &session.symbols[call.name.symbol]);
            session.error(Code::MacroArguments, call.name.span, message).emit();
        }
        self.expander.arguments.truncate(call.first_argument);
        self.expander.collected.truncate(call.first_token);
        if self.expander.contexts.is_empty() {
            self.abort();
        }
    }

    /// Leaves the call with one argument for each parameter, and marks those to expand.
    fn match_arguments(&mut self, session: &mut Session, call: Call, wanted: usize) {
        let (arguments, definition) = (&mut self.expander.arguments, &self.macros.table[call.id]);
        let given = match &arguments[call.first_argument..] {
            [only] if wanted == 0 && only.written.is_empty() => 0,
            all => all.len(),
        };
        if given != wanted && !(definition.is_variadic && given + 1 == wanted) {
            let (name, plural) = (&session.symbols[call.name.symbol], if wanted == 1 { "" } else { "s" });
            let message = format!("macro `{name}` takes {wanted} argument{plural}, but is given {given}");
            session
                .error(Code::MacroArguments, call.name.span, message)
                .label(definition.defined_at, "defined here")
                .emit();
            self.expander.spent += wanted;
        }
        let missing = || Argument { written: 0..0, expanded: 0..0, needs_expansion: false };
        arguments.resize_with(call.first_argument + wanted, missing);
        for piece in &self.macros.bodies[definition.body] {
            if let Role::Expanded(index) = piece.role {
                arguments[call.first_argument + index as usize].needs_expansion = true;
            }
        }
    }

    /// Sets the next argument that holds a macro expanding. With none left, substitutes the body.
    fn continue_call(&mut self, host: &mut Host<'_>, mut call: Call) {
        let Self { expander, macros, .. } = self;
        while let Some(argument) = expander.arguments.get_mut(call.current) {
            let written = argument.written.clone();
            let is_macro = |token: &Token| token.kind == TokenKind::Identifier && macros.is_defined(host, token.symbol);
            if argument.needs_expansion && expander.collected[written.clone()].iter().any(is_macro) {
                argument.expanded.start = expander.collected.len();
                expander.calls.push(call);
                return expander.push_wall(written);
            }
            call.current += 1;
        }
        self.substitute(host.session, call);
    }

    fn finish_argument(&mut self, host: &mut Host<'_>) {
        let expander = &mut self.expander;
        let Some(call) = expander.calls.pop() else { return };
        expander.contexts.pop();
        expander.arguments[call.current].expanded.end = expander.collected.len();
        self.continue_call(host, Call { current: call.current + 1, ..call });
    }

    /// Makes the body, with its arguments in place, the next thing to read.
    fn substitute(&mut self, session: &mut Session, call: Call) {
        let definition = &self.macros.table[call.id];
        let (body, body_span) = (definition.body, definition.body_span);
        let variadic = definition.parameters.filter(|_| definition.is_variadic).map(|all| all.len() as u32 - 1);
        if definition.has_paste {
            self.check_pasting(session, call);
        }
        let origin = session.sources.add_expansion(self.macros.table[call.id].name, body_span, call.name.span.origin);
        let expander = &mut self.expander;
        let start = expander.substituted.len();
        // Where the left operand of a `##` starts. An empty argument leaves the operand empty.
        let mut operand = start;
        for piece in &self.macros.bodies[body] {
            let span = Span { origin: origin.at(piece.token.span.start - body_span.start), ..call.name.span };
            let first = expander.substituted.len();
            let argument = |index: u32| &expander.arguments[call.first_argument + index as usize];
            match piece.role {
                Role::Literal => expander.substituted.push(Token { span, ..piece.token }),
                Role::Expanded(index) => expander.copy_argument(argument(index).expanded.clone(), piece.token),
                Role::Verbatim(index) => expander.copy_argument(argument(index).written.clone(), piece.token),
                Role::Stringised(index) => {
                    expander.stringise(session, argument(index).written.clone(), Token { span, ..piece.token });
                }
            }
            let was_empty = expander.substituted.len() == first;
            expander.spent += (expander.substituted.len() - first).max(1);
            if expander.spent > limits::MACRO_TOKENS {
                break;
            }
            if !piece.is_pasted {
                operand = first;
            } else if variadic.is_some_and(|index| piece.role == Role::Verbatim(index))
                && expander.substituted[operand..first].last().is_some_and(|last| last.kind == TokenKind::Comma)
            {
                // GNU C: in `, ## __VA_ARGS__` nothing is pasted, and the comma goes if there are no arguments.
                expander.substituted.pop_if(|_| was_empty);
            } else if operand < first && first < expander.substituted.len() {
                expander.paste(session, first, span);
            }
        }
        if let Some(first) = expander.substituted.get_mut(start) {
            first.flags.set(TokenFlags::SPACED, call.name.flags.contains(TokenFlags::SPACED));
        }
        expander.arguments.truncate(call.first_argument);
        expander.collected.truncate(call.first_token);
        expander.contexts.push(Context { owner: Some(call.id), start, unread: start..expander.substituted.len() });
        self.macros.table[call.id].is_active = true;
        self.spend(session, call.name.span, usize::from(body.is_empty()));
    }

    fn check_pasting(&self, session: &mut Session, call: Call) {
        let (definition, rules) = (&self.macros.table[call.id], self.rules());
        let message = if !rules.has_macro_operators() {
            "`##` needs GLSL 1.30, and is not in ESSL"
        } else if definition.has_loose_paste {
            "`##` cannot start or end a macro's body"
        } else {
            return;
        };
        session.error(Code::TokenPasting, call.name.span, message).label(definition.body_span, "in this body").emit();
    }

    /// Counts `tokens` against the limit. False past it.
    fn spend(&mut self, session: &mut Session, span: Span, tokens: usize) -> bool {
        self.expander.spent += tokens;
        if self.expander.spent > limits::MACRO_TOKENS {
            self.refuse(
                session,
                span,
                format!("macros expand to more than the limit of {} tokens", limits::MACRO_TOKENS),
            );
        }
        !self.aborted()
    }

    /// The value of a macro that has no body.
    fn computed_macro(&self, session: &mut Session, meaning: Meaning, name: Token) -> Token {
        let sources = &session.sources;
        let place = || sources.locate(name.span.start).map(|location| sources.presume(location));
        let number = match meaning {
            Meaning::Predefined(value) => value,
            Meaning::Version => self.rules().version,
            Meaning::File if self.rules().line_names && !self.file.is_numbered => {
                let renamed = place().and_then(|place| place.name).map(|name| &session.symbols[name]);
                let text = quote(renamed.unwrap_or(sources.source(self.file.id).name()));
                return Token { kind: TokenKind::String, symbol: session.symbols.intern(&text), ..name };
            }
            Meaning::File => place().map_or(0, |place| place.string_number),
            Meaning::Line => place().map_or(0, |place| place.line),
            Meaning::Plain | Meaning::Macro(_) | Meaning::Pragma => return name,
        };
        Token { kind: TokenKind::Number, symbol: session.symbols.intern(&number.to_string()), ..name }
    }

    /// Reads the rest of the directive into `line`, with macros expanded and `defined` evaluated.
    pub(crate) fn read_expanded_line(&mut self, host: &mut Host<'_>) {
        self.read_line(host.session);
        let (start, defined) = (self.expander.collected.len(), host.session.symbols.intern("defined"));
        self.expander.collected.append(&mut self.line);
        self.expander.push_wall(start..self.expander.collected.len());
        loop {
            let token = match self.next_expanded(host) {
                Token { kind: TokenKind::End, .. } => break,
                operator if operator.symbol == defined => self.defined_operator(host, operator),
                operator if self.rules().is_c && QUERIES.contains(&&host.session.symbols[operator.symbol]) => {
                    self.query(host, operator)
                }
                token => token,
            };
            self.line.push(token);
        }
        self.expander.contexts.pop();
        self.expander.collected.truncate(start);
    }

    /// Reads `NAME` or `(NAME)`, and returns the number 0 or 1.
    fn defined_operator(&mut self, host: &mut Host<'_>, operator: Token) -> Token {
        if self.expander.contexts.len() > 1 && !self.rules().is_c {
            host.session.error(Code::DirectiveExpression, operator.span, "`defined` cannot come from a macro").emit();
        }
        let first = self.next_unexpanded(host);
        let name = if first.kind == TokenKind::LeftParen { self.next_unexpanded(host) } else { first };
        let is_whole = name.kind == TokenKind::Identifier
            && (first.kind != TokenKind::LeftParen || self.next_unexpanded(host).kind == TokenKind::RightParen);
        if !is_whole {
            let message = "`defined` needs a macro's name, alone or in parentheses";
            host.session.error(Code::DirectiveExpression, operator.span, message).emit();
        }
        let value = if is_whole && self.macros.is_defined(host, name.symbol) { "1" } else { "0" };
        Token { kind: TokenKind::Number, symbol: host.session.symbols.intern(value), ..operator }
    }
}

/// The making of tokens for a body.
impl Expander {
    fn copy_argument(&mut self, tokens: Range<usize>, parameter: Token) {
        let first = self.substituted.len();
        self.substituted.extend_from_slice(&self.collected[tokens]);
        if let Some(first) = self.substituted.get_mut(first) {
            first.flags.set(TokenFlags::SPACED, parameter.flags.contains(TokenFlags::SPACED));
        }
    }

    fn stringise(&mut self, session: &mut Session, tokens: Range<usize>, hash: Token) {
        self.text.clear();
        for token in &self.collected[tokens] {
            if token.flags.contains(TokenFlags::SPACED) && !self.text.is_empty() {
                self.text.push(' ');
            }
            self.text.push_str(token.spelling(&session.symbols));
            if self.text.len() > limits::MACRO_TOKENS {
                break;
            }
        }
        self.spend_on_text();
        let symbol = session.symbols.intern(&quote(&self.text));
        self.substituted.push(Token { kind: TokenKind::String, symbol, ..hash });
    }

    /// Joins the token at `right` to the one before it.
    fn paste(&mut self, session: &mut Session, right: usize, span: Span) {
        let [before, after] = [right - 1, right].map(|index| self.substituted[index].spelling(&session.symbols));
        self.text.clear();
        self.text.extend([before, after]);
        let (kind, length) = scan::token(self.text.as_bytes());
        if length == self.text.len() {
            let symbol = if kind.punctuation().is_some() { Symbol::EMPTY } else { session.symbols.intern(&self.text) };
            let flags = self.substituted[right - 1].flags & TokenFlags::SPACED;
            self.substituted[right - 1] = Token { kind, flags, symbol, span };
            self.substituted.remove(right);
        } else {
            let message = format!("pasting `{before}` and `{after}` does not give one token");
            session.error(Code::TokenPasting, span, message).emit();
        }
        self.spend_on_text();
    }

    /// A long spelling counts as many tokens, since macros can double one as easily as they double a list.
    fn spend_on_text(&mut self) {
        self.spent += self.text.len() / 4;
    }
}
