//! Tokens to the syntax tree.
//!
//! The parser never backtracks. Where C++'s grammar needs to know what a name is, it looks ahead, and asks a table
//! that knows only whether a word was last declared as a type, a template or a value.

mod declaration;
mod expression;
mod statement;
mod type_name;

use chiaro_base::{IdMap, Session, Span, Symbol, limits};
use chiaro_preprocess::{Token, TokenFlags, TokenKind};

use crate::dialect::Tokens;
use crate::syntax::{Name, Node, NodeId, NodeKind, Tree};
use crate::{Checked, Code, Failed, type_name as built_in};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Type,
    TypeTemplate,
    FunctionTemplate,
}

const KEYWORDS: &[&str] = &[
    "break",
    "case",
    "cbuffer",
    "class",
    "const",
    "continue",
    "default",
    "discard",
    "do",
    "else",
    "enum",
    "false",
    "for",
    "groupshared",
    "if",
    "in",
    "inout",
    "namespace",
    "operator",
    "out",
    "return",
    "sizeof",
    "static",
    "struct",
    "switch",
    "tbuffer",
    "template",
    "this",
    "true",
    "typedef",
    "typename",
    "using",
    "while",
];

#[cold]
fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

struct Parser<'a> {
    session: &'a mut Session,
    tokens: Tokens,
    position: usize,
    tree: Tree,
    roles: IdMap<Symbol, Option<Role>>,
    /// The roles that declarations in the open scopes have hidden.
    hidden: Vec<(Symbol, Option<Role>)>,
    is_keyword: IdMap<Symbol, Option<bool>>,
    depth: usize,
    /// Inside template arguments, where `>` ends an expression.
    is_in_angles: bool,
    /// The next declaration follows `template <...>`.
    is_templated: bool,
    has_given_up: bool,
}

/// The tree, unless there is a syntax error.
pub fn parse(session: &mut Session, tokens: Tokens) -> Checked<Tree> {
    let mut parser = Parser {
        session,
        position: 0,
        tree: Tree::default(),
        roles: IdMap::default(),
        hidden: Vec::new(),
        is_keyword: IdMap::default(),
        depth: 0,
        is_in_angles: false,
        is_templated: false,
        has_given_up: false,
        tokens,
    };
    parser.tree.nodes.reserve(parser.tokens.list.len() / 2);
    let mut declarations = parser.declarations();
    while !parser.is_at(TokenKind::End) {
        parser.expected("a declaration");
        parser.advance();
        declarations.extend(parser.declarations());
    }
    if parser.session.diagnostics.failure().is_some() {
        Err(Failed)
    } else {
        Ok(Tree { declarations, may_truncate: parser.tokens.may_truncate, ..parser.tree })
    }
}

impl Parser<'_> {
    fn token_at(&self, position: usize) -> &Token {
        &self.tokens.list[position.min(self.tokens.list.len() - 1)]
    }

    fn kind_at(&self, position: usize) -> TokenKind {
        self.token_at(position).kind
    }

    /// Empty for what is no identifier.
    #[inline(always)]
    fn word_at(&self, position: usize) -> &str {
        let token = self.token_at(position);
        if token.kind == TokenKind::Identifier { &self.session.symbols[token.symbol] } else { "" }
    }

    fn kind(&self) -> TokenKind {
        self.kind_at(self.position)
    }

    #[inline]
    fn word(&self) -> &str {
        self.word_at(self.position)
    }

    fn span(&self) -> Span {
        self.token_at(self.position).span
    }

    /// From `start` to the last token that was read.
    fn span_from(&self, start: Span) -> Span {
        start.to(self.token_at(self.position.saturating_sub(1)).span)
    }

    fn is_at(&self, kind: TokenKind) -> bool {
        self.kind() == kind
    }

    /// Whether `::` stands at `position`. The preprocessor gives it as two tokens.
    fn is_scope_at(&self, position: usize) -> bool {
        let second = self.token_at(position + 1);
        self.kind_at(position) == TokenKind::Colon
            && second.kind == TokenKind::Colon
            && !second.flags.contains(TokenFlags::SPACED)
    }

    fn advance(&mut self) -> Token {
        let token = *self.token_at(self.position);
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let is_there = self.is_at(kind);
        self.position += usize::from(is_there);
        is_there
    }

    /// Inlined, so that it compares with a constant.
    #[inline(always)]
    fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.word() == word;
        self.position += usize::from(is_there);
        is_there
    }

    fn eat_scope(&mut self) -> bool {
        let is_there = self.is_scope_at(self.position);
        self.position += 2 * usize::from(is_there);
        is_there
    }

    fn expect(&mut self, kind: TokenKind) -> Checked {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    #[cold]
    fn missing(&mut self, kind: TokenKind) -> Failed {
        if kind == TokenKind::Semicolon {
            let span = self.token_at(self.position.saturating_sub(1)).span;
            return self.error(Code::Syntax, span, "expected `;` after this");
        }
        self.expected(&format!("`{}`", kind.punctuation().unwrap_or_default()))
    }

    #[inline]
    fn is_name_at(&mut self, position: usize) -> bool {
        let Token { kind, symbol, .. } = *self.token_at(position);
        kind == TokenKind::Identifier
            && !*self.is_keyword[symbol].get_or_insert_with(|| is_keyword(&self.session.symbols[symbol]))
    }

    fn name(&mut self) -> Checked<Name> {
        self.optional_name().ok_or_else(|| self.expected("a name"))
    }

    fn optional_name(&mut self) -> Option<Name> {
        self.is_name_at(self.position).then(|| self.advance()).map(|Token { symbol, span, .. }| Name { symbol, span })
    }

    /// A name, or the empty one if none stands here.
    fn name_or_none(&mut self) -> Name {
        self.optional_name().unwrap_or(Name { symbol: Symbol::EMPTY, span: self.span() })
    }

    #[cold]
    fn expected(&mut self, wanted: &str) -> Failed {
        let token = *self.token_at(self.position);
        let message = match token.kind {
            TokenKind::End => format!("expected {wanted}, found the end of the file"),
            _ => format!("expected {wanted}, found `{}`", token.spelling(&self.session.symbols)),
        };
        self.error(Code::Syntax, token.span, &message)
    }

    #[cold]
    fn error(&mut self, code: Code, span: Span, message: &str) -> Failed {
        if !self.has_given_up {
            self.session.error(code, span, message).emit();
        }
        if code == Code::Limit || self.is_at(TokenKind::End) || self.session.diagnostics.is_saturated() {
            (self.has_given_up, self.position) = (true, self.tokens.list.len() - 1);
        }
        Failed
    }

    /// Runs `parse` one level of nesting deeper.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth > limits::NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    #[cold]
    fn too_deep(&mut self) -> Failed {
        self.error(Code::Limit, self.span(), &format!("this is nested deeper than the limit of {}", limits::NESTING))
    }

    /// Items between commas, and then `close`.
    fn list<T>(&mut self, close: TokenKind, mut item: impl FnMut(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        while !(self.is_at(close) && (items.is_empty() || close == TokenKind::RightBrace)) {
            items.push(item(self)?);
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        // Most lists are shorter than the least that a vector reserves, and fresh memory is what a compile pays most for.
        items.shrink_to_fit();
        self.expect(close).map(|()| items)
    }

    /// After an error in what began at `start`, skips to its end: a `;` or the `}` of a brace that it opened.
    fn recover(&mut self, start: usize) {
        let step = |kind| i32::from(kind == TokenKind::LeftBrace) - i32::from(kind == TokenKind::RightBrace);
        let mut open: i32 = (start..self.position).map(|position| step(self.kind_at(position))).sum();
        self.is_in_angles = false;
        while !(self.is_at(TokenKind::End) || self.is_at(TokenKind::RightBrace) && open <= 0) {
            let kind = self.advance().kind;
            open += step(kind);
            if open <= 0 && matches!(kind, TokenKind::Semicolon | TokenKind::RightBrace) {
                return;
            }
        }
    }

    fn role(&mut self, symbol: Symbol) -> Role {
        *self.roles[symbol].get_or_insert_with(|| match &self.session.symbols[symbol] {
            word if built_in::is_template(word) => Role::TypeTemplate,
            word if built_in::is_type(word) => Role::Type,
            "Load"
            | "Store"
            | "RawBufferLoad"
            | "RawBufferStore"
            | "reinterpret_pointer_cast"
            | "static_pointer_cast" => Role::FunctionTemplate,
            _ => Role::Value,
        })
    }

    /// Notes a name that only the current scope can see.
    fn declare_local(&mut self, symbol: Symbol, role: Role) {
        self.hidden.push((symbol, self.roles[symbol].replace(role)));
    }

    /// Runs `parse`, and forgets the local names that it declared.
    #[inline]
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.hidden.len();
        let parsed = parse(self);
        self.hidden.drain(outer..).rev().for_each(|(symbol, role)| self.roles[symbol] = role);
        parsed
    }

    /// Adds a node that reaches from `start` to the last token read.
    fn node(&mut self, kind: NodeKind, start: Span) -> NodeId {
        let span = self.span_from(start);
        self.tree.nodes.push(Node { kind, span })
    }
}
