//! The `chiaro` program: arguments, files, threads and the terminal. The compiler itself is the `chiaro` crate.

mod batch;
mod build;
mod commands;
mod compile;
mod dap;
mod debug;
mod drop_in;
mod dxil;
mod files;
mod formats;
mod heap;
mod input;
mod inspect;
mod level;
mod loader;
mod messages;
mod metal;
mod pool;
mod printf;
mod recipe;
mod reflection;
mod run;
mod runnable;
mod spirv_input;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

/// A sentence for the user on why a step failed.
type Result<T = ()> = std::result::Result<T, String>;

#[global_allocator]
static POOL: pool::Pool = pool::Pool;

fn main() -> ExitCode {
    heap::prepare();
    pool::adopt();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let program = arguments.first().and_then(|path| Path::new(path).file_stem());
    // A build starts a drop-in once for each shader, so they are picked before clap builds anything.
    for (name, skipped) in [(program, 1), (arguments.get(1).map(OsString::as_os_str), 2)] {
        match name.and_then(|name| name.to_str()) {
            Some("dxc") if dxil::asks_for_dump(&arguments[skipped..]) => return dxil::dump(&arguments[skipped..]),
            Some("glslang" | "glslangValidator") => return drop_in::glslang::run(&arguments[skipped..]),
            Some("dxc") => return drop_in::dxc::run(&arguments[skipped..]),
            Some("glslc") => return drop_in::glslc::run(&arguments[skipped..]),
            _ => {}
        }
    }
    commands::run(arguments)
}
