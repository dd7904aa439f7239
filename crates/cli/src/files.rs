//! Reading inputs and writing outputs. `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use chiaro::Source;

use crate::Result;

pub const STANDARD: &str = "-";
pub const STDIN_NAME: &str = "<stdin>";
/// How the name starts of an output that is still being written.
const TEMPORARY: &str = ".chiaro-";

pub fn read_source(path: &str) -> Result<Source> {
    let source = if path == STANDARD { Source::from_reader(STDIN_NAME, io::stdin()) } else { Source::read(path) };
    source.map_err(|error| format!("cannot read `{path}`: {error}"))
}

/// Reads a shader, and refuses by name the kinds that are not compiled.
pub fn read_glsl(path: &str) -> Result<Source> {
    match Path::new(path).extension().and_then(|suffix| suffix.to_str()) {
        Some("hlsl") => {
            Err(format!("`{path}`: HLSL is not supported by this command: use `chiaro dxc` or `chiaro compile`"))
        }
        Some("spv" | "spvasm") => Err(format!("`{path}`: only `chiaro compile` takes SPIR-V as its input")),
        _ => read_source(path),
    }
}

pub fn read_bytes(path: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match path {
        STANDARD => io::copy(&mut io::stdin(), &mut bytes).map(|_| bytes),
        _ => fs::read(path),
    };
    read.map_err(|error| format!("cannot read `{path}`: {error}"))
}

pub fn read_module(path: &str) -> Result<Vec<u32>> {
    chiaro::spirv::words_from_bytes(&read_bytes(path)?).map_err(|error| format!("`{path}`, {error}"))
}

/// Writes a whole output, or leaves what was there. A reader that has gone away is no failure.
pub fn write(path: &str, contents: impl AsRef<[u8]>) -> Result {
    let written = match path {
        STANDARD => io::stdout().write_all(contents.as_ref()).and_then(|()| io::stdout().flush()),
        _ => replace(Path::new(path), contents.as_ref()),
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write `{path}`: {error}")),
        _ => Ok(()),
    }
}

pub fn print(text: impl AsRef<[u8]>) -> Result {
    write(STANDARD, text)
}

/// Writes to standard error, where a failure cannot be reported.
pub fn complain(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

pub fn is_temporary(name: &std::ffi::OsStr) -> bool {
    name.to_str().is_some_and(|name| name.starts_with(TEMPORARY) && name.ends_with(".tmp"))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let Some((path, permissions)) = regular_file(path) else { return fs::write(path, contents) };
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    // Processes in different containers can share both a folder and an id.
    let (temporary, mut file) = loop {
        let name = format!("{TEMPORARY}{}-{}.tmp", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let temporary = path.with_file_name(name);
        match File::create_new(&temporary) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            file => break (temporary, file?),
        }
    };
    let written = file.write_all(contents).and_then(|()| permissions.map_or(Ok(()), |old| file.set_permissions(old)));
    drop(file);
    written.and_then(|()| fs::rename(&temporary, path)).inspect_err(|_| _ = fs::remove_file(&temporary))
}

/// Where `path` leads through symbolic links, with the permissions of the file there, if there is one.
/// `None` for what must be written in place: a device, a pipe, or a link to an open descriptor.
fn regular_file(path: &Path) -> Option<(PathBuf, Option<fs::Permissions>)> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::symlink_metadata(&path) {
            _ if path.starts_with("/proc") || path.starts_with("/dev/fd") => return None,
            Ok(link) if link.is_symlink() => path = path.parent()?.join(fs::read_link(&path).ok()?),
            Ok(file) => return file.is_file().then(|| (path, Some(file.permissions()))),
            Err(_) => return Some((path, None)),
        }
    }
    None
}
