//! Internal to chiaro: one pull-based C-like preprocessor.
//!
//! It knows no keywords and does no I/O: the language speaks through [`Dialect`], and files come from an [`Includer`].
//! Nothing recurses over the input, and nothing is allocated for a token or an expansion.

mod codes;
mod conditional;
mod definition;
mod dialect;
mod directive;
mod escape;
mod expansion;
mod expression;
mod include;
mod lexer;
mod pragma;
mod preprocessor;
mod print;
mod query;
mod scan;
#[cfg(test)]
mod tests;
mod token;

pub use codes::{Code, RULES};
pub use dialect::{Dialect, Directive, DirectiveKind, IncludeRequest, Includer, Preceding, Prelude, Rules};
pub use escape::{character_code, unescape};
pub use preprocessor::{COMMAND_LINE, PREAMBLE, Preprocessor};
pub use print::print;
pub use token::{Token, TokenFlags, TokenKind};
