//! Internal to chiaro: one pull-based C-like preprocessor.
//!
//! It knows no keywords and does no I/O: the language speaks through [`Dialect`], and files come from an [`Includer`].

mod dialect;
mod token;

pub use dialect::{Dialect, Directive, DirectiveKind, IncludeRequest, Includer, Preceding, Prelude, Rules};
pub use token::{Token, TokenFlags, TokenKind};
