//! What the preprocessor asks of the language, and of the world outside.

use std::sync::Arc;

use chiaro_base::{Session, Source, Span};

use crate::Token;

/// A directive whose meaning belongs to the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    Version,
    Extension,
    /// Any `#pragma` but `once`.
    Pragma,
}

#[derive(Clone, Copy, Debug)]
pub struct Directive<'a> {
    pub kind: DirectiveKind,
    /// From the `#` to the last token.
    pub span: Span,
    /// What follows the directive's name, with no macro expanded.
    pub tokens: &'a [Token],
    /// What came before in the main file.
    pub preceded_by: Preceding,
}

/// What stands before a directive, which matters to `#version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preceding {
    /// At most spaces and tabs.
    Nothing,
    /// Comments or line breaks.
    Blank,
    /// Tokens or other directives.
    Code,
}

/// The rules that differ between versions and profiles.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// The stricter rules of ESSL: an undefined name in `#if` is an error, and so on.
    pub es: bool,
    /// The value of `__VERSION__`.
    pub version: u32,
    /// A backslash joins two lines.
    pub line_continuation: bool,
    /// `#include` is allowed.
    pub includes: bool,
    /// `#line` may name a file.
    pub line_names: bool,
    /// `#line N` calls the next line N, rather than N + 1.
    pub line_names_next: bool,
    /// Macros may take the names that are reserved for the implementation.
    pub frees_reserved_names: bool,
    /// The rules of C, where GLSL's differ: macros may be variadic and may be defined again, `#if` has `?:`, `true` and
    /// 64 bits, and there is `#warning`.
    pub is_c: bool,
}

impl Rules {
    /// Whether a macro's body may use `#` and `##`.
    pub(crate) fn has_macro_operators(self) -> bool {
        self.is_c || !self.es && self.version >= 130
    }
}

/// The language being preprocessed. It hears each directive before the preprocessor reads any later token, since
/// `#version` and `#extension` change the rules, the macros and the keywords.
pub trait Dialect {
    fn rules(&self) -> Rules;

    /// The value of the predefined macro `name`. Asked when a name is first met, and anew after `#version`, so that
    /// hundreds of extension macros cost nothing at start-up.
    fn predefined(&self, name: &str) -> Option<u32>;

    fn directive(&mut self, session: &mut Session, directive: Directive<'_>);
}

/// One `#include`.
#[derive(Clone, Copy, Debug)]
pub struct IncludeRequest<'a> {
    /// The text between the quotes or angle brackets.
    pub path: &'a str,
    /// Whether it was written in angle brackets.
    pub system: bool,
    /// The files being read, outermost first. The last holds the directive.
    pub includers: &'a [Arc<Source>],
}

/// Finds included files. Two results with the same name are the same file.
pub trait Includer {
    /// The file, or a sentence on why there is none.
    fn include(&mut self, request: IncludeRequest<'_>) -> Result<Arc<Source>, String>;
}

/// What the caller puts before the main file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prelude {
    /// `-D`. The name may carry a parameter list.
    Define { name: String, value: String },
    /// `-U`.
    Undefine { name: String },
    /// Source text, read after the main file's `#version`.
    Text(String),
}
