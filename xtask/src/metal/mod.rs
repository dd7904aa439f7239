//! Judges the Metal back end without a Mac, by way of the stand-in in `xtask/metal`.

mod clang;
mod job;
mod own;
mod race;
mod run;
mod suite;
mod text;

use std::path::PathBuf;

use crate::Result;
use crate::trial::{Selection, Verdicts, report};
use clang::Toolchain;
use suite::Suite;

pub const TASKS: [&str; 4] = ["run-msl", "check-msl", "prove-msl", "race-msl"];

/// `chiaro` gives the program, for the tasks that need it.
pub fn verdicts(words: &[&str], chiaro: &dyn Fn() -> Result<PathBuf>) -> Result<Verdicts> {
    let toolchain = Toolchain::new()?;
    match *words {
        ["prove-msl", "shaders", ref flags @ ..] => own::shaders(&toolchain, &Selection::new(flags)?.only),
        ["prove-msl", "random", first, count] => {
            Ok(own::random(&toolchain, first.parse()?..first.parse::<u64>()? + count.parse::<u64>()?))
        }
        ["prove-msl", "wrong"] => own::wrong(&toolchain),
        ["run-msl", suite, ref flags @ ..] => {
            Ok(Suite::new(suite, &Selection::new(flags)?, &chiaro()?)?.run(&toolchain))
        }
        ["check-msl", suite, ref flags @ ..] => {
            Ok(Suite::new(suite, &Selection::new(flags)?, &chiaro()?)?.check(&toolchain))
        }
        _ => Err(crate::USAGE.into()),
    }
}

/// `cargo xtask WORDS`.
pub fn run(words: &[&str]) -> Result {
    if let ["race-msl", suite, flags @ ..] = words {
        let chiaro = crate::conformance::binary()?;
        return race::run(&Suite::new(suite, &Selection::new(flags)?, &chiaro)?, &chiaro);
    }
    report(verdicts(words, &crate::conformance::binary)?)
}
