//! DXIL as an input, for `dis`, `asm`, `dxc -dumpbin` and `printf decode`.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::{Result, files};

pub fn list(file: &str, bytes: &[u8], output: &str) -> Result {
    files::write(output, chiaro_dxil::listing::list(bytes).map_err(|error| format!("`{file}`, {error}"))?)
}

/// No line of SPIR-V's text starts with these words.
pub fn is_listing(text: &str) -> bool {
    text.split(['\n', '\r']).any(|line| ["target ", "define ", "declare "].iter().any(|word| line.starts_with(word)))
}

pub fn assemble(file: &str, text: &str, output: &str) -> Result {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    files::write(output, chiaro_dxil::assemble(&text).map_err(|error| format!("`{file}`, {error}"))?)
}

pub fn asks_for_dump(arguments: &[OsString]) -> bool {
    arguments.iter().any(|argument| argument == "-dumpbin" || argument == "/dumpbin")
}

/// `dxc -dumpbin FILE [-Fc OUT]`
pub fn dump(arguments: &[OsString]) -> ExitCode {
    let arguments: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let (mut rest, mut inputs, mut output) = (arguments.iter(), Vec::new(), Some(files::STANDARD));
    while let Some(argument) = rest.next() {
        match argument.strip_prefix(['-', '/']) {
            Some("dumpbin" | "nologo") => {}
            Some("Fc") => output = rest.next().map(|path| &**path),
            Some(flag) if flag.starts_with("Fc") && argument.starts_with('-') => output = Some(&flag[2..]),
            _ => inputs.push(&**argument),
        }
    }
    let outcome = match (&inputs[..], output) {
        (&[file], Some(output)) => files::read_bytes(file).and_then(|bytes| list(file, &bytes, output)),
        _ => Err("`-dumpbin` takes one file, and no flag but `-Fc OUT`".into()),
    };
    outcome
        .inspect_err(|message| files::complain(&format!("dxc failed : {message}\n")))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// The 6 of `6.6`.
pub fn shader_model(text: &str) -> Result<u32> {
    text.strip_prefix("6.").and_then(|minor| minor.parse().ok()).ok_or_else(|| "expected a version such as 6.6".into())
}

/// The module that explains a printf buffer: SPIR-V, or what a container keeps in its place.
pub fn printf_module(file: &str) -> Result<Vec<u32>> {
    let bytes = files::read_bytes(file)?;
    if !chiaro_dxil::is_dxil(&bytes) {
        return chiaro::spirv::words_from_bytes(&bytes).map_err(|error| format!("`{file}`, {error}"));
    }
    let formats = chiaro::dxil::printf_formats(&bytes).map_err(|error| format!("`{file}`, {error}"))?;
    formats.ok_or_else(|| format!("`{file}` has no printf formats: it calls no printf, or they were stripped"))
}
