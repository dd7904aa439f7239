//! GLSL's grammar (GLSL 4.60 §9). The parser builds no tree of its own: it hands each piece to the [`Checker`].
//!
//! Only brackets, blocks and prefix operators recurse, and they are counted. After a syntax error the parser skips to
//! the end of the statement or declaration, and goes on.

mod declaration;
mod expression;
mod qualifier;
mod statement;
mod type_specifier;

use chiaro_base::{IdMap, Reported, Span, Symbol, limits};
use chiaro_hir::{ExpressionId, StatementId, TypeId};
use chiaro_preprocess::{Preprocessor, Token, TokenFlags, TokenKind};

use crate::checker::Checker;
use crate::code::Code;
use crate::keyword::{self, Keyword};

type Parsed<T> = Result<T, Reported>;

/// What an identifier is in the current version, with the current extensions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Word {
    #[default]
    Unseen,
    Name,
    Keyword(Keyword),
    /// A keyword that each use must report, as unavailable or as coming from an extension.
    Noteworthy(Keyword),
    /// A name here, but a keyword elsewhere.
    Dormant(Keyword),
}

pub(crate) struct Parser<'a, 'b> {
    checker: &'a mut Checker<'b>,
    preprocessor: Preprocessor<'a>,
    token: Token,
    /// What `token` is, if an identifier.
    keyword: Option<Keyword>,
    lookahead: Option<Token>,
    /// The span of the token before `token`.
    previous: Span,
    words: IdMap<Symbol, Word>,
    /// The generation of the language that `words` was worked out for.
    generation: u32,
    depth: usize,
    /// Set once reading on is pointless. From then on there are no tokens and no more messages.
    stopped: Option<Reported>,
    /// A type that a statement began with, and that turned out to start a constructor.
    pending_constructor: Option<(TypeId, Span)>,
    operators: Vec<expression::Pending>,
    /// The arguments and statements of all the lists that are open.
    arguments: Vec<ExpressionId>,
    statements: Vec<StatementId>,
}

impl<'a, 'b> Parser<'a, 'b> {
    pub fn new(checker: &'a mut Checker<'b>, preprocessor: Preprocessor<'a>) -> Self {
        Self {
            checker,
            preprocessor,
            token: Token { kind: TokenKind::End, flags: TokenFlags::empty(), symbol: Symbol::EMPTY, span: Span::NONE },
            keyword: None,
            lookahead: None,
            previous: Span::NONE,
            words: IdMap::default(),
            generation: 0,
            depth: 0,
            stopped: None,
            pending_constructor: None,
            operators: Vec::new(),
            arguments: Vec::new(),
            statements: Vec::new(),
        }
    }

    /// Reads the whole source. Returns false if it had to stop early.
    pub fn translation_unit(mut self) -> bool {
        self.peek();
        if !self.checker.language.settle(self.checker.session) {
            return false;
        }
        self.checker.start_defaults();
        self.advance();
        self.checker.check_stage_is_available(self.token.span);
        while !self.at(TokenKind::End) {
            if self.external_declaration().is_err() {
                self.recover();
                self.eat(TokenKind::RightBrace);
            }
        }
        self.stopped.is_none()
    }

    #[inline(always)]
    fn pull(&mut self) -> Token {
        if self.stopped.is_some() {
            return Token { kind: TokenKind::End, ..self.token };
        }
        let token = self.preprocessor.next(self.checker.session, &mut self.checker.language);
        if token.kind == TokenKind::End && self.preprocessor.aborted()
            || self.checker.session.diagnostics.is_saturated()
        {
            self.stopped = self.checker.session.diagnostics.failure();
        }
        token
    }

    /// Moves on, and returns the token that was current.
    fn advance(&mut self) -> Token {
        let next = if let Some(next) = self.lookahead.take() { next } else { self.pull() };
        let token = std::mem::replace(&mut self.token, next);
        self.previous = token.span;
        self.keyword = if next.kind == TokenKind::Identifier { self.classify(next) } else { None };
        token
    }

    #[inline(never)]
    fn peek(&mut self) -> TokenKind {
        let next = self.lookahead.take().unwrap_or_else(|| self.pull());
        self.lookahead.insert(next).kind
    }

    #[inline]
    fn classify(&mut self, token: Token) -> Option<Keyword> {
        if self.generation != self.checker.language.generation {
            self.generation = self.checker.language.generation;
            self.words.clear();
        }
        if self.words[token.symbol] == Word::Unseen {
            self.words[token.symbol] = self.look_up_word(token.symbol);
        }
        match self.words[token.symbol] {
            Word::Keyword(keyword) => Some(keyword),
            Word::Noteworthy(keyword) => self.note_keyword(token, keyword),
            _ => None,
        }
    }

    fn look_up_word(&self, word: Symbol) -> Word {
        let language = &self.checker.language;
        let Some(entry) = keyword::look_up(self.checker.text(word)) else { return Word::Name };
        match language.has(&entry.availability) {
            true if entry.keyword != Keyword::Reserved && !language.warns_of(&entry.availability) => {
                Word::Keyword(entry.keyword)
            }
            false if !language.has(&entry.reserved) => Word::Dormant(entry.keyword),
            _ => Word::Noteworthy(entry.keyword),
        }
    }

    /// Reports the keyword, and returns what to go on with.
    #[cold]
    fn note_keyword(&mut self, token: Token, keyword: Keyword) -> Option<Keyword> {
        let word = self.checker.text(token.symbol).to_owned();
        if keyword == Keyword::Reserved {
            self.checker.error(Code::Reserved, token.span, format!("`{word}` is a reserved word"));
            return None;
        }
        let entry = keyword::look_up(&word)?;
        self.checker.require(&entry.availability, token.span, format_args!("`{word}`"));
        Some(keyword)
    }

    /// Where a declaration or constructor may start, takes a name that means nothing here for the keyword that it is
    /// elsewhere, so that the message names the missing version or extension.
    #[inline]
    fn wake_keyword(&mut self) {
        if self.at(TokenKind::Identifier)
            && self.keyword.is_none()
            && let Word::Dormant(keyword) = self.words[self.token.symbol]
        {
            self.wake(keyword);
        }
    }

    fn wake(&mut self, keyword: Keyword) {
        let name = self.token.symbol;
        let fits = match self.peek() {
            _ if keyword == Keyword::Reserved => false,
            TokenKind::Identifier => true,
            TokenKind::LeftParen => self.checker.builtin_named(name).is_none(),
            TokenKind::Less | TokenKind::LeftBracket => keyword.starts_type(),
            TokenKind::Semicolon => matches!(keyword, Keyword::Terminate(_)),
            _ => false,
        };
        if fits && self.checker.scopes.look_up(name).is_none() {
            self.keyword = self.note_keyword(self.token, keyword);
        }
    }

    #[inline]
    fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    fn at_name(&self) -> bool {
        self.at(TokenKind::Identifier) && self.keyword.is_none()
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.keyword == Some(keyword) && self.eat(TokenKind::Identifier)
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected_punctuation(kind)) }
    }

    fn name(&mut self) -> Parsed<Token> {
        if self.at_name() { Ok(self.advance()) } else { Err(self.expected("a name")) }
    }

    /// Any identifier, keywords included.
    fn word(&mut self) -> Parsed<Token> {
        if self.at(TokenKind::Identifier) { Ok(self.advance()) } else { Err(self.expected("a name")) }
    }

    /// Moves past a token after which comes a word of a vocabulary of its own, such as a layout qualifier.
    fn advance_to_word(&mut self) {
        self.peek();
        let next = self.lookahead.take().unwrap_or(self.token);
        self.previous = std::mem::replace(&mut self.token, next).span;
        self.keyword = None;
    }

    /// From `start` to the last token that has been consumed.
    fn span_from(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    #[cold]
    fn expected_punctuation(&mut self, kind: TokenKind) -> Reported {
        self.expected(&format!("`{}`", kind.punctuation().unwrap_or_default()))
    }

    #[cold]
    fn expected(&mut self, what: &str) -> Reported {
        if let Some(reported) = self.stopped {
            return reported;
        }
        let found = match self.token.spelling(&self.checker.session.symbols) {
            _ if self.at(TokenKind::End) => "the end of the file".into(),
            spelling if self.at(TokenKind::Stray) => format!("the stray character `{}`", spelling.escape_debug()),
            spelling if self.keyword.is_some() => format!("the keyword `{spelling}`"),
            spelling => format!("`{spelling}`"),
        };
        let reported = self.checker.error(Code::Syntax, self.token.span, format!("expected {what}, but found {found}"));
        self.stopped = self.at(TokenKind::End).then_some(reported);
        reported
    }

    /// Runs `parse` one level of nesting deeper.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return Err(self.stop_too_deep());
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn stop_too_deep(&mut self) -> Reported {
        let message = format!("brackets, blocks and prefix operators may nest at most {} deep", limits::NESTING);
        let reported = self.stopped.unwrap_or_else(|| self.checker.error(Code::Limit, self.token.span, message));
        (self.stopped, self.lookahead, self.token.kind, self.keyword) = (Some(reported), None, TokenKind::End, None);
        reported
    }

    /// Skips past the `;` or the block that ends what was being read, or up to the `}` of what encloses it.
    #[cold]
    fn recover(&mut self) {
        self.operators.clear();
        self.arguments.clear();
        self.pending_constructor = None;
        let mut depth = 0usize;
        loop {
            match self.token.kind {
                TokenKind::End => return,
                TokenKind::RightBrace if depth == 0 => return,
                TokenKind::RightBrace => depth -= 1,
                TokenKind::LeftBrace => depth += 1,
                _ => {}
            }
            if matches!(self.advance().kind, TokenKind::Semicolon | TokenKind::RightBrace)
                && depth == 0
                && self.keyword != Some(Keyword::Else)
            {
                return;
            }
        }
    }
}
