//! Other compilers' command lines, as thin translations to the library's options.
//!
//! A flag that changes the result is honoured or refused by name, never ignored.

mod arguments;
pub mod dxc;
mod dxc_dxil;
pub mod glslang;
pub mod glslc;

use std::fmt::Write;

use chiaro::{Diagnostic, Location, Prelude};

/// In both peers, a macro without a value is empty.
fn define(text: &str) -> Prelude {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    Prelude::Define(name.into(), value.into())
}

fn unsupported<T>(flag: &str) -> crate::Result<T> {
    Err(format!("`{flag}` is not supported by chiaro"))
}

/// What follows the line that tools parse: the source line, notes and help. All are indented, and none says "error",
/// so that those tools pass over them.
fn details(diagnostic: &Diagnostic) -> String {
    let excerpt = |location: &Location| format!("    {}\n", location.underlined().replace('\n', "\n    "));
    let mut text = diagnostic.location.as_ref().map(excerpt).unwrap_or_default();
    for label in &diagnostic.labels {
        _ = writeln!(text, "  note: {} ({}, line {})", label.message, label.location.file, label.location.line);
        text += &excerpt(&label.location);
    }
    text + &diagnostic.help.as_ref().map(|help| format!("  help: {help}\n")).unwrap_or_default()
}
