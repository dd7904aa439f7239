//! The stack of open files, and the tokens that they hold outside directives.

use std::fmt::Write;
use std::sync::Arc;

use chiaro_base::{FileId, IdMap, Session, Source, Span, Symbol, limits};

use crate::conditional::Conditional;
use crate::definition::Macros;
use crate::expansion::Expander;
use crate::include::Guard;
use crate::lexer::Lexer;
use crate::{Code, Dialect, Includer, Prelude, Rules, Token, TokenFlags, TokenKind};

/// The name of the made-up file that holds [`Prelude::Define`] and [`Prelude::Undefine`] as directives.
pub const COMMAND_LINE: &str = "<command line>";
/// The name of the made-up file that holds [`Prelude::Text`].
pub const PREAMBLE: &str = "<preamble>";

pub struct Preprocessor<'a> {
    pub(crate) includer: &'a mut dyn Includer,
    /// The dialect's rules as of its last directive. `None` before the first token.
    rules: Option<Rules>,
    pub(crate) file: OpenFile,
    /// The files that wait for `file` to end, outermost first.
    suspended: Vec<OpenFile>,
    /// The sources of `suspended` and `file`.
    pub(crate) sources: Vec<Arc<Source>>,
    pub(crate) command_line: Option<FileId>,
    /// Text that waits for the `#version` of the main file.
    preamble: Option<Arc<Source>>,
    pub(crate) conditionals: Vec<Conditional>,
    /// What keeps each file, by its name, from being read again.
    pub(crate) guards: IdMap<Symbol, Option<Guard>>,
    pub(crate) inclusions: usize,
    pub(crate) macros: Macros,
    pub(crate) expander: Expander,
    /// The tokens of the directive being read.
    pub(crate) line: Vec<Token>,
    /// The operand of a `_Pragma` is being read.
    pub(crate) is_in_pragma: bool,
    aborted: bool,
}

pub(crate) struct OpenFile {
    pub id: FileId,
    pub lexer: Lexer,
    /// The position of the first token.
    pub first_token: u32,
    /// How many conditionals belong to the files outside this one.
    pub outer_conditionals: usize,
    /// The last `#line` that named anything gave a source string number.
    pub is_numbered: bool,
}

/// What the caller lends for the length of one call.
pub(crate) struct Host<'a> {
    pub session: &'a mut Session,
    pub dialect: &'a mut dyn Dialect,
}

impl OpenFile {
    fn new(session: &mut Session, source: Arc<Source>, included_at: Span) -> Result<Self, String> {
        if source.text().len() > limits::SOURCE_BYTES {
            return Err(format!("`{}` is larger than the limit of {} MiB", source.name(), limits::SOURCE_BYTES >> 20));
        }
        let id = session.sources.add(source.clone(), included_at).ok_or("the sources exceed the limit of 4 GiB")?;
        let lexer = Lexer::new(source, session.sources.start(id));
        Ok(Self { id, lexer, first_token: 0, outer_conditionals: 0, is_numbered: false })
    }
}

impl<'a> Preprocessor<'a> {
    /// `main` becomes the next file of the session's source map.
    pub fn new(session: &mut Session, main: Arc<Source>, prelude: &[Prelude], includer: &'a mut dyn Includer) -> Self {
        let opened = OpenFile::new(session, main.clone(), Span::NONE);
        let refusal = opened.as_ref().err().cloned();
        let file = opened.or_else(|_| OpenFile::new(session, Arc::new(Source::new(main.name(), "")), Span::NONE));
        let (definitions, preamble) = prelude_texts(prelude);
        let mut this = Self {
            includer,
            rules: None,
            file: file.expect("an empty file fits a source map that is not yet full"),
            suspended: Vec::new(),
            sources: vec![main],
            command_line: None,
            preamble: (!preamble.is_empty()).then(|| Arc::new(Source::new(PREAMBLE, preamble))),
            conditionals: Vec::new(),
            guards: IdMap::default(),
            inclusions: 0,
            macros: Macros::default(),
            expander: Expander::default(),
            line: Vec::new(),
            is_in_pragma: false,
            aborted: false,
        };
        if let Some(message) = refusal {
            this.refuse(session, Span::NONE, message);
            return this;
        }
        if this.preamble.is_some() && !this.starts_with_version(session) {
            this.enter_preamble(session);
        }
        if !definitions.is_empty() {
            this.enter(session, Arc::new(Source::new(COMMAND_LINE, definitions)), Span::NONE);
            this.command_line = Some(this.file.id);
        }
        this
    }

    /// The next token, with macros expanded. At the end, and after a fatal error, it is [`TokenKind::End`].
    #[inline(always)]
    pub fn next(&mut self, session: &mut Session, dialect: &mut dyn Dialect) -> Token {
        let host = &mut Host { session, dialect };
        if self.rules.is_none() {
            self.adopt_rules(host);
        }
        self.next_expanded(host)
    }

    /// Whether a fatal error has cut the input short, so that whatever is missing at its end deserves no message.
    pub fn aborted(&self) -> bool {
        self.aborted
    }

    pub(crate) fn abort(&mut self) {
        self.aborted = true;
        self.expander.clear();
    }

    /// Gives up at a limit.
    #[cold]
    pub(crate) fn refuse(&mut self, session: &mut Session, span: Span, message: String) {
        if !self.aborted {
            session.error(Code::PreprocessorLimit, span, message).emit();
        }
        self.abort();
    }

    pub(crate) fn rules(&self) -> Rules {
        self.rules.unwrap_or_default()
    }

    #[cold]
    pub(crate) fn adopt_rules(&mut self, host: &Host<'_>) {
        self.rules = Some(host.dialect.rules());
        self.file.lexer.follow(self.rules());
    }

    fn starts_with_version(&self, session: &mut Session) -> bool {
        let mut lexer = self.file.lexer.clone();
        lexer.is_quiet = true;
        lexer.next(session).kind == TokenKind::Hash
            && lexer.next_on_line(session).is_some_and(|name| &session.symbols[name.symbol] == "version")
    }

    pub(crate) fn enter_preamble(&mut self, session: &mut Session) {
        if let Some(preamble) = self.preamble.take() {
            self.enter(session, preamble, Span::NONE);
        }
    }

    pub(crate) fn enter(&mut self, session: &mut Session, source: Arc<Source>, included_at: Span) {
        match OpenFile::new(session, source.clone(), included_at) {
            Ok(mut file) => {
                file.outer_conditionals = self.conditionals.len();
                file.lexer.follow(self.rules());
                self.suspended.push(std::mem::replace(&mut self.file, file));
                self.sources.push(source);
            }
            Err(message) => self.refuse(session, included_at, message),
        }
    }

    /// At the end of a file, returns to the one that waits for it. False if there is none.
    #[cold]
    pub(crate) fn leave(&mut self, session: &mut Session) -> bool {
        if self.aborted {
            return false;
        }
        self.close_conditionals(session);
        let Some(outer) = self.suspended.pop() else { return false };
        self.file = outer;
        self.file.lexer.follow(self.rules());
        self.sources.pop();
        true
    }

    /// The next token of the open file, once any directives before it have been obeyed.
    ///
    /// The chain from here to the parser is inlined whole: a token that is written by fields and copied in one piece
    /// stalls the processor.
    #[inline(always)]
    pub(crate) fn next_in_file(&mut self, host: &mut Host<'_>) -> Token {
        while !self.aborted {
            let lexer = &mut self.file.lexer;
            let is_hash = lexer.peek(host.session) == Some(b'#');
            if self.file.first_token == 0 {
                self.file.first_token = lexer.position();
            }
            if !is_hash {
                return lexer.token(host.session);
            }
            self.directive(host);
        }
        self.end()
    }

    pub(crate) fn end(&self) -> Token {
        let position = self.file.lexer.position();
        let span = Span::new(position, position);
        Token { kind: TokenKind::End, flags: TokenFlags::empty(), symbol: Symbol::EMPTY, span }
    }
}

/// The directives that the definitions stand for, and the rest of the prelude.
fn prelude_texts(prelude: &[Prelude]) -> (String, String) {
    let (mut definitions, mut preamble) = (String::new(), String::new());
    let one_line = |text: &str| text.replace(['\n', '\r'], " ");
    for item in prelude {
        // The space at the end keeps a final backslash from joining two definitions.
        _ = match item {
            Prelude::Define { name, value } => writeln!(definitions, "#define {} {} ", one_line(name), one_line(value)),
            Prelude::Undefine { name } => writeln!(definitions, "#undef {} ", one_line(name)),
            Prelude::Text(text) => writeln!(preamble, "{text}"),
        };
    }
    (definitions, preamble)
}
