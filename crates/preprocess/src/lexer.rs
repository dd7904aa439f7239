//! One file's text as tokens: white space, comments and line continuations end here.

use std::sync::Arc;

use chiaro_base::{Session, Source, Span, Symbol};
use memchr::{memchr, memchr_iter, memchr2, memchr3};

use crate::{Code, Rules, Token, TokenFlags, TokenKind, scan};

#[derive(Clone)]
pub struct Lexer {
    source: Arc<Source>,
    /// The position of the first byte.
    base: u32,
    at: usize,
    /// The offset of a line continuation, with none between `at` and it. Only tokens near it take the slow path.
    next_continuation: usize,
    /// The flags of the next token.
    flags: TokenFlags,
    /// No token has been read from this line.
    pub starts_line: bool,
    /// The language has line continuations.
    continues_lines: bool,
    /// The language has characters in single quotes, and `1.#INF`.
    has_characters: bool,
    /// The text is not code, so its faults are not reported.
    pub is_quiet: bool,
}

impl Lexer {
    pub fn new(source: Arc<Source>, base: u32) -> Self {
        Self {
            source,
            base,
            at: 0,
            next_continuation: 0,
            flags: TokenFlags::empty(),
            starts_line: true,
            continues_lines: true,
            has_characters: false,
            is_quiet: false,
        }
    }

    pub fn follow(&mut self, rules: Rules) {
        (self.continues_lines, self.has_characters) = (rules.line_continuation, rules.is_c);
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        self.source.text().as_bytes()
    }

    #[inline]
    pub fn position(&self) -> u32 {
        self.base + self.at as u32
    }

    #[inline]
    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.base + start as u32, self.base + end as u32)
    }

    /// Skips white space and comments, and returns the byte that follows them.
    #[inline]
    pub fn peek(&mut self, session: &mut Session) -> Option<u8> {
        self.skip_blanks::<true>(session)
    }

    #[inline]
    fn skip_blanks<const ACROSS_LINES: bool>(&mut self, session: &mut Session) -> Option<u8> {
        loop {
            let byte = *self.bytes().get(self.at)?;
            match byte {
                b' ' | b'\t' | 0x0b | 0x0c => {
                    self.at += self.bytes()[self.at..].iter().take_while(|&&byte| scan::is_space(byte)).count();
                }
                b'\n' | b'\r' if ACROSS_LINES => {
                    self.at += 1;
                    self.starts_line = true;
                }
                b'/' if self.skip_comment(session) => {}
                b'\\' if self.skip_continuation(session) => continue,
                _ => return Some(byte),
            }
            self.flags = TokenFlags::SPACED;
        }
    }

    /// The next token, on whichever line.
    #[inline]
    pub fn next(&mut self, session: &mut Session) -> Token {
        self.peek(session);
        self.token(session)
    }

    /// The next token, unless the line ends first.
    #[inline]
    pub fn next_on_line(&mut self, session: &mut Session) -> Option<Token> {
        (!matches!(self.skip_blanks::<false>(session)?, b'\n' | b'\r')).then(|| self.token(session))
    }

    /// Passes the rest of the line without a complaint about its tokens, and shows each to `visit`.
    pub fn discard_line(&mut self, session: &mut Session, mut visit: impl FnMut(&Session, Token)) {
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        while let Some(token) = self.next_on_line(session) {
            visit(session, token);
        }
        self.is_quiet = was_quiet;
    }

    /// The position at which the next line starts, once this one has been read.
    pub fn next_line_position(&self) -> u32 {
        self.position() + scan::line_break(&self.bytes()[self.at..]) as u32
    }

    /// The token that starts here.
    #[inline(always)]
    pub fn token(&mut self, session: &mut Session) -> Token {
        let start = self.at;
        let (mut kind, mut length) = scan::token(&self.bytes()[start..]);
        if self.has_characters
            && matches!(kind, TokenKind::Stray | TokenKind::Number)
            && let Some(whole) = scan::unusual_number(&self.bytes()[start..])
        {
            (kind, length) = (TokenKind::Number, whole);
        }
        if start + length + scan::LOOKAHEAD > self.next_continuation {
            self.find_continuation();
            if start + length + scan::LOOKAHEAD > self.next_continuation {
                return self.continued_token(session);
            }
        }
        self.at += length;
        let symbol = self.intern(session, kind, &self.source.text()[start..self.at], start);
        self.finish_token(kind, symbol, start)
    }

    #[inline]
    fn finish_token(&mut self, kind: TokenKind, symbol: Symbol, start: usize) -> Token {
        self.starts_line = false;
        Token { kind, flags: std::mem::take(&mut self.flags), symbol, span: self.span(start, self.at) }
    }

    #[inline]
    fn intern(&self, session: &mut Session, kind: TokenKind, text: &str, start: usize) -> Symbol {
        match kind {
            TokenKind::String if !scan::string_end(text.as_bytes()).1 => self.close_string(session, text, start),
            TokenKind::Identifier | TokenKind::Number | TokenKind::String | TokenKind::Stray => {
                session.symbols.intern(text)
            }
            _ => Symbol::EMPTY,
        }
    }

    #[cold]
    fn close_string(&self, session: &mut Session, text: &str, start: usize) -> Symbol {
        if self.is_quiet {
            return session.symbols.intern(text);
        }
        session.error(Code::UnterminatedString, self.span(start, self.at), "this string has no closing `\"`").emit();
        session.symbols.intern(&format!("{}\"", text.trim_end_matches('\\')))
    }

    #[cold]
    fn find_continuation(&mut self) {
        let rest = &self.bytes()[self.at..];
        let found = memchr_iter(b'\\', rest).find(|&offset| scan::continuation(&rest[offset..]) > 0);
        self.next_continuation = found.map_or(usize::MAX, |offset| self.at + offset);
    }

    /// Reads a token that a line continuation may cross, from a joined copy that grows until the token fits.
    #[cold]
    fn continued_token(&mut self, session: &mut Session) -> Token {
        let start = self.at;
        let mut joined = smallvec::SmallVec::<[u8; 128]>::new();
        let (bytes, mut copied) = (self.bytes(), start);
        let (kind, length) = loop {
            let wanted = (joined.len() * 2).max(32);
            while joined.len() < wanted && copied < bytes.len() {
                joined.push(bytes[copied]);
                copied = scan::after_continuations(bytes, copied + 1);
            }
            let (kind, length) = scan::token(&joined);
            if length + scan::LOOKAHEAD <= joined.len() || copied == bytes.len() {
                break (kind, length);
            }
        };
        for _ in 0..length {
            while self.skip_continuation(session) {}
            self.at += 1;
        }
        let symbol = self.intern(session, kind, &String::from_utf8_lossy(&joined[..length]), start);
        self.finish_token(kind, symbol, start)
    }

    fn skip_continuation(&mut self, session: &mut Session) -> bool {
        let length = scan::continuation(&self.bytes()[self.at..]);
        if length > 0 && !self.continues_lines && !self.is_quiet {
            let span = self.span(self.at, self.at + 1);
            session
                .error(Code::LineContinuation, span, "this version has no line continuation")
                .help("use GLSL 4.20 or ESSL 3.00, or enable GL_ARB_shading_language_420pack")
                .emit();
        }
        self.at += length;
        length > 0
    }

    /// At a `/`, skips the comment that it starts, if it starts one.
    fn skip_comment(&mut self, session: &mut Session) -> bool {
        let second = scan::after_continuations(self.bytes(), self.at + 1);
        match self.bytes().get(second) {
            Some(b'/') => self.at = self.line_comment_end(session, second + 1),
            Some(b'*') => self.at = self.block_comment_end(session, second + 1),
            _ => return false,
        }
        true
    }

    fn line_comment_end(&self, session: &mut Session, mut at: usize) -> usize {
        let bytes = self.bytes();
        while let Some(offset) = memchr2(b'\n', b'\r', &bytes[at..]) {
            at += offset;
            if bytes[at - 1] != b'\\' {
                return at;
            }
            if !self.is_quiet {
                let message = match self.continues_lines {
                    true => "this backslash makes the next line part of the comment",
                    false => "in later versions, this backslash makes the next line part of the comment",
                };
                session.warning(Code::LineContinuation, self.span(at - 1, at), message).emit();
            }
            if !self.continues_lines {
                return at;
            }
            at += scan::line_break(&bytes[at..]);
        }
        bytes.len()
    }

    fn block_comment_end(&self, session: &mut Session, start: usize) -> usize {
        let body = &self.bytes()[start..];
        // Slashes are far rarer in comments than stars.
        if let Some(end) = memchr_iter(b'/', body).find(|&at| scan::trim_continuations(&body[..at]).ends_with(b"*")) {
            return start + end + 1;
        }
        session.error(Code::UnterminatedComment, self.span(self.at, start), "this comment has no closing `*/`").emit();
        start + body.len()
    }

    /// Skips inactive text up to the `#` of the next directive. False at the end of the file.
    pub fn skip_to_directive(&mut self, session: &mut Session) -> bool {
        // The end of the last comment that had only blanks before it on its line.
        let mut blank_until = 0;
        while let Some(offset) = memchr3(b'#', b'/', b'"', &self.bytes()[self.at..]) {
            self.at += offset;
            let starts_line = is_line_start(&self.bytes()[blank_until..self.at], blank_until > 0);
            let byte = self.bytes()[self.at];
            match byte {
                b'#' if starts_line => return true,
                b'"' => self.at += scan::string_end(&self.bytes()[self.at..]).0,
                b'/' if self.skip_comment(session) => blank_until = if starts_line { self.at } else { blank_until },
                _ => self.at += 1,
            }
        }
        self.at = self.bytes().len();
        false
    }

    /// Reads `"path"` or `<path>`, in which a backslash is no escape. Returns the path with its delimiters.
    pub fn header_name(&mut self, session: &mut Session) -> Option<(String, Span)> {
        let close = match self.skip_blanks::<false>(session)? {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let (bytes, start) = (self.bytes(), self.at);
        let length = memchr(close, &bytes[start + 1..])? + 2;
        let mut name = self.source.text()[start..start + length].to_owned();
        if name.contains(['\n', '\r']) {
            name = ["\\\r\n", "\\\n", "\\\r"].iter().fold(name, |name, continuation| name.replace(continuation, ""));
        }
        if name.contains(['\n', '\r']) {
            return None;
        }
        self.at += length;
        Some((name, self.span(start, self.at)))
    }
}

/// Whether only blanks follow the last line break of `text`, or else `if_all_blank`.
fn is_line_start(mut text: &[u8], if_all_blank: bool) -> bool {
    loop {
        match scan::trim_continuations(text) {
            [] => return if_all_blank,
            [rest @ .., last] if scan::is_space(*last) => text = rest,
            [.., last] => return matches!(last, b'\n' | b'\r'),
        }
    }
}
