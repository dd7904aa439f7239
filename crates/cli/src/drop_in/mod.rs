//! Other compilers' command lines, as thin translations to the library's options.
//!
//! A flag that changes the result is honoured or refused by name, never ignored.

mod arguments;
pub mod dxc;
mod dxc_dxil;
pub mod glslang;
pub mod glslc;

use std::fmt::Write;
use std::fs;
#[cfg(not(unix))]
use std::fs::hard_link as link;
#[cfg(unix)]
use std::os::unix::fs::symlink as link;
use std::path::Path;

use chiaro::{Diagnostic, Location, Prelude};

use crate::Result;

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

const NAMES: [&str; 4] = ["dxc", "glslang", "glslangValidator", "glslc"];

/// Leaves another program of one of these names alone, and then makes no link at all.
pub fn install_links(folder: &Path) -> Result {
    let program = std::env::current_exe().map_err(|error| format!("cannot find this program: {error}"))?;
    let paths = NAMES.map(|name| folder.join(name).with_extension(std::env::consts::EXE_EXTENSION));
    let is_ours = |path: &Path| fs::read_link(path).is_ok_and(|target| target.file_name() == program.file_name());
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok() && !is_ours(path)) {
        return Err(format!("`{}` exists, and is no link to chiaro", taken.display()));
    }
    fs::create_dir_all(folder).map_err(|error| format!("cannot make the folder `{}`: {error}", folder.display()))?;
    paths.iter().try_for_each(|path| {
        let cleared = if is_ours(path) { fs::remove_file(path) } else { Ok(()) };
        cleared
            .and_then(|()| link(&program, path))
            .map_err(|error| format!("cannot make `{}`: {error}", path.display()))
    })
}
