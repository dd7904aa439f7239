//! Development tasks: `cargo xtask TASK`.

mod conformance;
mod digests;
mod direct3d;
mod extensions;
mod frames;
mod grammar;
mod kernels;
mod metal;
mod pictures;
mod proof;
mod trees;
mod trial;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: cargo xtask TASK
  conformance [--record] [TEXT]   hold the shared suites, or those that match, to their recorded counts
  extensions [--check]            write docs/extensions.md from the front end's tables, or check that it is current
  grammar [--check]               generate the SPIR-V tables from Khronos's grammars, or check that they are current
  run-msl SUITE [FLAGS]           run a suite of `execute` as Metal, on the stand-in. --only TEXT, --every N, --add ARGUMENT
  check-msl SUITE [FLAGS]         compile a suite as Metal, with the stand-in. --peer takes the text from spirv-cross
  prove-msl shaders [--only TEXT] | random SEED COUNT | wrong   hold Metal to the interpreter, or the stand-in to wrong Metal
  race-msl SUITE [FLAGS]          time the translation to Metal beside spirv-cross
  proof random SEED SECONDS [CHIARO]   hold the optimiser to random shaders; with the program's path, on lavapipe too
  proof suite SUITE CHIARO        hold it to a suite of `execute`
  proof executed SUITE CHIARO     count the instructions that such a suite executes, beside spirv-opt's
  proof debug SUITE CHIARO        measure what optimising leaves of debug information, and what that costs
  run-dxil SUITE [FLAGS]          run a suite of `execute` as DXIL, on this machine. --only TEXT, --every N, --add ARGUMENT, --peer
  check-dxil SUITE [FLAGS]        compile a suite to DXIL, and have DXC validate it
  debug-dxil                      compare DXIL's debug information with DXC's";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["conformance"] => conformance::run("", false),
        ["conformance", "--record"] => conformance::run("", true),
        ["conformance", "--record", filter] => conformance::run(filter, true),
        ["conformance", filter] if !filter.starts_with('-') => conformance::run(filter, false),
        ref words @ [task, ..] if direct3d::TASKS.contains(&task) => {
            conformance::binary().and_then(|chiaro| direct3d::verdicts(words, &chiaro)).map(|it| trial::report(it))
        }
        ["extensions"] => extensions::generate(false),
        ["extensions", "--check"] => extensions::generate(true),
        ["grammar"] => grammar::generate(false),
        ["grammar", "--check"] => grammar::generate(true),
        ref words @ [task, ..] if metal::TASKS.contains(&task) => metal::run(words),
        ["proof", ref arguments @ ..] => proof::run(arguments),
        _ => Err(USAGE.into()),
    };
    if let Err(error) = &outcome {
        eprintln!("{error}");
    }
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The folder beside the checkout that holds the grammars, the suites and their tools.
fn shared() -> PathBuf {
    workspace().join("../shared")
}

/// Writes a generated file, or with `check` fails if it would change.
fn update(path: &str, contents: &str, check: bool) -> Result {
    let file = workspace().join(path);
    if !check {
        return Ok(std::fs::write(file, contents)?);
    }
    if std::fs::read_to_string(file)? != contents {
        return Err(format!("{path} is stale: run the task again without --check").into());
    }
    Ok(())
}
