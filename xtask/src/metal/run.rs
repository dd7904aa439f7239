//! Runs translated shaders on the stand-in, and compares what they write with what is expected.

use chiaro::msl::{self, Shader};
use serde_json::Value;

use super::clang::Toolchain;
use super::job::Job;
use crate::trial::case::{items, number};
use crate::trial::expect::compare;
use crate::trial::{Verdict, Verdicts, in_parallel};

/// How the refusals start that are for what Metal itself lacks.
const LACKS: [&str; 5] = ["doubles", "64-bit atomics", "cooperative matrices", "8-bit floats", "4-bit floats"];

pub struct Trial {
    pub job: Job,
    /// As `execute` has it.
    pub expect: Value,
}

pub fn translate(words: &[u32], options: &msl::Options) -> std::result::Result<Shader, Verdict> {
    let outcome = msl::translate(words, options);
    outcome.output.ok_or_else(|| {
        let message = outcome.diagnostics.last().map(|error| error.message.clone()).unwrap_or_default();
        let lack = LACKS.iter().find(|lack| message.contains(&format!("Metal has no {lack}")));
        lack.map_or(Verdict::Failed(message), |&lack| Verdict::Skipped(lack.into()))
    })
}

/// Most of a compile goes on the stand-in's templates, so `batch` shaders share one.
pub fn run_all(
    toolchain: &Toolchain,
    trials: Vec<(String, std::result::Result<Trial, Verdict>)>,
    batch: usize,
) -> Verdicts {
    let runnable: Vec<_> = trials.iter().filter_map(|(_, trial)| trial.as_ref().ok()).collect();
    let batches: Vec<_> = runnable.chunks(batch).collect();
    let mut verdicts = in_parallel(&batches, |batch| run_batch(toolchain, batch)).into_iter().flatten();
    trials.into_iter().filter_map(|(name, trial)| Some((name, trial.err().or_else(|| verdicts.next())?))).collect()
}

fn run_batch(toolchain: &Toolchain, trials: &[&Trial]) -> Vec<Verdict> {
    let units: Vec<_> = trials.iter().map(|trial| &trial.job.unit).collect();
    let built = tempfile::tempdir().map_err(Into::into).and_then(|folder| {
        toolchain.check(&units)?;
        toolchain.build(&units, &folder.path().join("program")).map(|()| folder)
    });
    match built {
        Err(error) if trials.len() == 1 => vec![Verdict::Failed(error.to_string())],
        Err(_) => trials.chunks(trials.len().div_ceil(4)).flat_map(|part| run_batch(toolchain, part)).collect(),
        Ok(folder) => {
            let run = |index, Trial { job, expect }: &Trial| {
                let output = Toolchain::run(&folder.path().join("program"), index, &job.input())?;
                let objects = job.split(&output)?;
                items(expect).try_for_each(|expected| compare(expected, objects[number(&expected["buffer"]) as usize]))
            };
            trials.iter().enumerate().map(|(index, trial)| run(index, trial).into()).collect()
        }
    }
}
