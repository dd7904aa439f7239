//! A module as the text that DXC prints, and back.

mod comment;
mod lexer;
mod numbering;
mod parse;
mod parse_function;
mod parse_metadata;
mod print;
mod print_function;
mod print_metadata;
mod spelling;

pub use parse::parse;
pub use print::{print, type_text};
