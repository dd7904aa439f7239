//! What each name means to the preprocessor: `#define` and `#undef`.

use chiaro_base::{Arena, IdMap, List, Pool, Session, Span, Symbol};

use crate::preprocessor::Host;
use crate::{Code, Preprocessor, Token, TokenFlags, TokenKind};

chiaro_base::define_id! { pub struct MacroId; }

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// The name is no macro.
    Plain,
    Macro(MacroId),
    /// A macro of the dialect.
    Predefined(u32),
    Line,
    File,
    Version,
    /// C's `_Pragma` operator.
    Pragma,
}

pub struct Macro {
    pub name: Symbol,
    pub defined_at: Span,
    /// `None` for an object-like macro.
    pub parameters: Option<List<Symbol>>,
    /// The last parameter is `...`, and takes the remaining arguments with their commas.
    pub is_variadic: bool,
    pub body: List<Piece>,
    pub body_span: Span,
    pub has_paste: bool,
    /// A `##` lacks an operand. As in glslang, that only matters if the macro is used.
    pub has_loose_paste: bool,
    /// The macro's expansion is being read, so its name does not expand.
    pub is_active: bool,
}

/// A token of a macro's body, with any `#` or `##` before it folded in.
#[derive(Clone, Copy)]
pub struct Piece {
    pub token: Token,
    pub role: Role,
    /// `##` joins it to the piece before.
    pub is_pasted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Literal,
    /// The argument with this index, after expansion.
    Expanded(u32),
    /// The argument as it was written: it is an operand of `##`.
    Verbatim(u32),
    Stringised(u32),
}

#[derive(Default)]
pub struct Macros {
    /// `None` for a name that has not been met.
    meanings: IdMap<Symbol, Option<Meaning>>,
    /// The names whose meaning came from the dialect.
    asked: Vec<Symbol>,
    pub table: Arena<MacroId, Macro>,
    pub bodies: Pool<Piece>,
    parameters: Pool<Symbol>,
    /// The index of each parameter of the macro being defined.
    parameter_indices: IdMap<Symbol, Option<u32>>,
    new_parameters: Vec<Symbol>,
    new_body: Vec<Piece>,
}

impl Macros {
    #[inline]
    pub fn meaning(&mut self, host: &Host<'_>, name: Symbol) -> Meaning {
        self.meanings[name].unwrap_or_else(|| self.classify(host, name))
    }

    fn classify(&mut self, host: &Host<'_>, name: Symbol) -> Meaning {
        let meaning = match &host.session.symbols[name] {
            "__LINE__" => Meaning::Line,
            "__FILE__" => Meaning::File,
            "__VERSION__" if !host.dialect.rules().is_c => Meaning::Version,
            "_Pragma" if host.dialect.rules().is_c => Meaning::Pragma,
            text => host.dialect.predefined(text).map_or(Meaning::Plain, Meaning::Predefined),
        };
        self.asked.push(name);
        self.meanings[name] = Some(meaning);
        meaning
    }

    pub fn is_defined(&mut self, host: &Host<'_>, name: Symbol) -> bool {
        self.meaning(host, name) != Meaning::Plain
            || host.dialect.rules().is_c && crate::query::QUERIES.contains(&&host.session.symbols[name])
    }

    /// Has the dialect asked again, since `#version` changes its macros.
    pub fn forget_predefined(&mut self) {
        for name in self.asked.drain(..) {
            self.meanings[name].take_if(|meaning| !matches!(meaning, Meaning::Macro(_)));
        }
    }

    /// Reads what follows the `(` of a parameter list into `new_parameters`, and returns what follows its `)`.
    fn read_parameters<'a>(&mut self, session: &mut Session, open: Span, mut rest: &'a [Token]) -> Option<&'a [Token]> {
        use TokenKind::{Comma, Identifier, RightParen};
        if let [Token { kind: RightParen, .. }, body @ ..] = rest {
            return Some(body);
        }
        while let [name @ Token { kind: Identifier, .. }, Token { kind: kind @ (Comma | RightParen), .. }, after @ ..] =
            rest
        {
            if self.parameter_indices[name.symbol].replace(self.new_parameters.len() as u32).is_some() {
                let message = format!("the macro has two parameters named `{}`", &session.symbols[name.symbol]);
                session.error(Code::MalformedDirective, name.span, message).emit();
                return None;
            }
            self.new_parameters.push(name.symbol);
            if *kind == RightParen {
                return Some(after);
            }
            rest = after;
        }
        let message = match rest.first() {
            Some(Token { kind: TokenKind::Ellipsis, .. }) => "macros with `...` are not supported",
            _ => "a macro's parameters must be names, separated by `,` and closed by `)`",
        };
        session.error(Code::MalformedDirective, rest.first().map_or(open, |token| token.span), message).emit();
        None
    }

    /// Compiles `tokens` into `new_body`.
    fn read_body(&mut self, session: &mut Session, tokens: &[Token], is_function: bool) {
        let parameter = |token: &Token| self.parameter_indices[token.symbol];
        let mut tokens = tokens.iter().peekable();
        let mut is_pasted = false;
        while let Some(&token) = tokens.next() {
            if token.kind == TokenKind::HashHash {
                is_pasted = true;
                continue;
            }
            let is_operand = is_pasted || tokens.peek().is_some_and(|next| next.kind == TokenKind::HashHash);
            let role = match parameter(&token) {
                Some(index) if is_operand => Role::Verbatim(index),
                Some(index) => Role::Expanded(index),
                None if is_function && token.kind == TokenKind::Hash => {
                    let Some(index) = tokens.next_if(|next| parameter(next).is_some()).and_then(parameter) else {
                        session.error(Code::MalformedDirective, token.span, "a parameter must follow this `#`").emit();
                        continue;
                    };
                    Role::Stringised(index)
                }
                None => Role::Literal,
            };
            self.new_body.push(Piece { token, role, is_pasted: std::mem::take(&mut is_pasted) });
        }
    }

    /// The macro that `tokens`, which follow its name, define.
    fn read_macro(&mut self, session: &mut Session, name: Token, tokens: &[Token], is_variadic: bool) -> Option<Macro> {
        for parameter in self.new_parameters.drain(..) {
            self.parameter_indices[parameter] = None;
        }
        let adjacent = tokens.first().filter(|first| !first.flags.contains(TokenFlags::SPACED));
        let open = adjacent.filter(|first| first.kind == TokenKind::LeftParen);
        let body = match open {
            Some(open) => self.read_parameters(session, open.span, &tokens[1..])?,
            None => tokens,
        };
        if let (Some(first), None) = (adjacent, open) {
            session.warning(Code::MalformedDirective, first.span, "a space should follow the macro's name").emit();
        }
        self.read_body(session, body, open.is_some());
        if let Some(first) = self.new_body.first_mut() {
            first.token.flags = TokenFlags::empty();
        }
        let is_paste = |token: &Token| token.kind == TokenKind::HashHash;
        Some(Macro {
            name: name.symbol,
            defined_at: name.span,
            parameters: open.map(|_| self.parameters.push(self.new_parameters.iter().copied())),
            is_variadic,
            body: self.bodies.push(self.new_body.drain(..)),
            body_span: body
                .first()
                .zip(body.last())
                .map_or(name.span.after(), |(first, last)| first.span.to(last.span)),
            has_paste: body.iter().any(is_paste),
            has_loose_paste: body.first().is_some_and(is_paste) || body.last().is_some_and(is_paste),
            is_active: false,
        })
    }

    /// How two definitions differ, if they do (C++98 §16.3).
    fn difference(&self, old: &Macro, new: &Macro) -> Option<&'static str> {
        let parameters = |definition: &Macro| definition.parameters.map(|list| &self.parameters[list]);
        let shape =
            |piece: &Piece| (piece.token.kind, piece.token.symbol, piece.token.flags, piece.role, piece.is_pasted);
        if parameters(old) != parameters(new) {
            return Some("other parameters");
        }
        self.bodies[old.body].iter().map(shape).ne(self.bodies[new.body].iter().map(shape)).then_some("another body")
    }
}

impl Preprocessor<'_> {
    pub(crate) fn define(&mut self, host: &mut Host<'_>, directive: Span) {
        let Some(name) = self.expect_name(host.session, directive) else { return };
        self.check_reserved(host.session, name);
        self.read_line(host.session);
        let is_variadic = self.rules().is_c && name_ellipsis(host.session, &mut self.line);
        let (rules, macros) = (self.rules(), &mut self.macros);
        let Some(new) = macros.read_macro(host.session, name, &self.line, is_variadic) else { return };
        if !rules.has_macro_operators()
            && let Some(hash) = macros.bodies[new.body].iter().find(|piece| matches!(piece.role, Role::Stringised(_)))
        {
            host.session
                .error(Code::MalformedDirective, hash.token.span, "`#` needs GLSL 1.30, and is not in ESSL")
                .emit();
        }
        if let Some(Meaning::Macro(old)) = macros.meanings[name.symbol]
            && let Some(difference) = macros.difference(&macros.table[old], &new)
        {
            let message = format!("macro `{}` is defined again with {difference}", &host.session.symbols[name.symbol]);
            let report = if rules.is_c { Session::warning } else { Session::error };
            report(host.session, Code::MacroRedefined, name.span, message)
                .label(macros.table[old].defined_at, "the earlier definition")
                .emit();
        }
        macros.meanings[name.symbol] = Some(Meaning::Macro(macros.table.push(new)));
    }

    pub(crate) fn undefine(&mut self, host: &mut Host<'_>, directive: Span) {
        let Some(name) = self.expect_name(host.session, directive) else { return };
        if self.check_reserved(host.session, name) {
            self.macros.meanings[name.symbol] = Some(Meaning::Plain);
        }
        self.expect_line_end(host.session, directive);
    }

    /// Whether `name` may be defined and undefined (GLSL 4.60 §3.3, ESSL 3.20 §3.4).
    fn check_reserved(&self, session: &mut Session, name: Token) -> bool {
        let (text, rules) = (&session.symbols[name.symbol], self.rules());
        let (is_error, reason) = match text {
            "defined" => (true, "it is an operator"),
            // The caller stands in for the implementation, for which the other names are reserved.
            _ if self.command_line == Some(self.file.id) => return true,
            "__LINE__" | "__FILE__" | "__VERSION__" if rules.es => (true, "it is predefined"),
            _ if rules.frees_reserved_names => return true,
            _ if text.starts_with("GL_") => (true, "it starts with `GL_`"),
            _ if text.as_bytes().windows(2).any(|pair| pair == b"__") => {
                (rules.es && rules.version < 300, "it holds `__`")
            }
            _ => return true,
        };
        let message = format!("the macro name `{text}` is reserved: {reason}");
        match is_error {
            true => session.error(Code::ReservedMacro, name.span, message).emit(),
            false => session.warning(Code::ReservedMacro, name.span, message).emit(),
        };
        !is_error
    }
}

/// If the parameters at the start of `line` end in `...`, turns that into a parameter called `__VA_ARGS__`.
fn name_ellipsis(session: &mut Session, line: &mut [Token]) -> bool {
    let is_function = line.first().is_some_and(|first| first.kind == TokenKind::LeftParen && first.flags.is_empty());
    let close = line.iter().position(|token| token.kind == TokenKind::RightParen).filter(|_| is_function);
    let Some(last) = close.map(|close| &mut line[close - 1]).filter(|last| last.kind == TokenKind::Ellipsis) else {
        return false;
    };
    (last.kind, last.symbol) = (TokenKind::Identifier, session.symbols.intern("__VA_ARGS__"));
    true
}
