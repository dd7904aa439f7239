//! Holds the optimiser to the interpreter: an optimised shader writes what the unoptimised one writes, and wherever it
//! shows a variable, it shows the same value.

mod compare;
pub mod generate;
mod measure;
mod random;
mod suite;
mod variables;

use std::path::Path;
use std::time::Duration;

use crate::{Result, workspace};

/// `cargo xtask proof ARGUMENTS`.
pub fn run(arguments: &[&str]) -> Result {
    let seconds = |text: &str| text.parse().map(Duration::from_secs);
    let path = |chiaro: &str| std::path::absolute(chiaro);
    let folder = |first: &str| workspace().join("target/proof").join(first);
    match *arguments {
        ["random", first, time] => random::run_for(seconds(time)?, first.parse()?, None, &folder(first)),
        ["random", first, time, chiaro] => {
            random::run_for(seconds(time)?, first.parse()?, Some(&path(chiaro)?), &folder(first))
        }
        ["suite", suite, chiaro] => {
            let Tally { passed, failures, values } = suite::run_suite(suite, &path(chiaro)?)?;
            println!("{values} scalars shown: {passed} passed, {} failed", failures.len());
            if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
        }
        ["executed", suite, chiaro] => suite::count_executed(suite, &path(chiaro)?),
        ["debug", suite, chiaro] => measure::debug_information(suite, &path(chiaro)?),
        _ => Err(crate::USAGE.into()),
    }
}

/// A row of the conformance record: a number of seeds, or a suite.
pub fn judge(what: &str, chiaro: &Path) -> Result<Tally> {
    what.parse().map_or_else(|_| suite::run_suite(what, chiaro), |count| Ok(random::run_seeds(0..count)))
}

/// What some shaders showed.
#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub failures: Vec<String>,
    /// The scalars of variables that were compared.
    pub values: u64,
}

impl Tally {
    fn add(&mut self, name: impl std::fmt::Display, outcome: Result<u64>) {
        match outcome {
            Ok(values) => (self.passed, self.values) = (self.passed + 1, self.values + values),
            Err(error) => self.failures.push(format!("{name}: {error}")),
        }
    }
}
