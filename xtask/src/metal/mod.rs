//! Judges the Metal back end without a Mac, by way of the stand-in in `xtask/metal`.

mod clang;
mod job;
mod own;
mod race;
mod run;
mod suite;
mod text;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Result;
use clang::Toolchain;
use run::{Verdict, Verdicts};
use suite::Suite;

pub const TASKS: [&str; 4] = ["run-msl", "check-msl", "prove-msl", "race-msl"];

/// The flags of a task.
struct Selection {
    only: String,
    every: usize,
    /// For the drop-in.
    added: Vec<String>,
    /// Takes the text from spirv-cross.
    is_peer: bool,
}

impl Selection {
    fn new(mut flags: &[&str]) -> Result<Self> {
        let mut selection = Self { only: String::new(), every: 1, added: Vec::new(), is_peer: false };
        while let Some(&flag) = flags.split_off_first() {
            let mut value = || flags.split_off_first().copied().ok_or(crate::USAGE);
            match flag {
                "--only" => selection.only = value()?.into(),
                "--every" => selection.every = value()?.parse::<std::num::NonZeroUsize>()?.get(),
                "--add" => selection.added.push(value()?.into()),
                "--peer" => selection.is_peer = true,
                _ => return Err(crate::USAGE.into()),
            }
        }
        Ok(selection)
    }
}

/// `chiaro` gives the program, for the tasks that need it.
fn verdicts(words: &[&str], chiaro: &dyn Fn() -> Result<PathBuf>) -> Result<Verdicts> {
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

/// The number that passed, the failures, and how many were skipped for each reason.
fn tally(verdicts: Verdicts) -> (usize, Vec<String>, BTreeMap<String, usize>) {
    let (mut passed, mut failures, mut skipped) = (0, Vec::new(), BTreeMap::new());
    for (name, verdict) in verdicts {
        match verdict {
            Verdict::Passed => passed += 1,
            Verdict::Failed(why) => failures.push(format!("FAIL {name}: {why}")),
            Verdict::Skipped(why) => *skipped.entry(why).or_default() += 1,
        }
    }
    (passed, failures, skipped)
}

/// `cargo xtask WORDS`.
pub fn run(words: &[&str]) -> Result {
    if let ["race-msl", suite, flags @ ..] = words {
        let chiaro = crate::conformance::binary()?;
        return race::run(&Suite::new(suite, &Selection::new(flags)?, &chiaro)?, &chiaro);
    }
    let (passed, failures, skipped) = tally(verdicts(words, &crate::conformance::binary)?);
    failures.iter().for_each(|failure| println!("{failure}"));
    skipped.iter().for_each(|(why, count)| println!("{count} skipped for {why}"));
    println!("{passed} passed, {} failed, {} skipped", failures.len(), skipped.values().sum::<usize>());
    // The counts are to be the last line.
    std::process::exit(i32::from(passed == 0 || !failures.is_empty()))
}

/// A row of the conformance record.
pub fn judge(row: &str, chiaro: &std::path::Path) -> Result<(usize, Vec<String>)> {
    let (passed, failures, _) = tally(verdicts(&row.split_whitespace().collect::<Vec<_>>(), &|| Ok(chiaro.into()))?);
    Ok((passed, failures))
}
