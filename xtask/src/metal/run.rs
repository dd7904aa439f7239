//! Runs translated shaders on the stand-in, and compares what they write with what is expected.

use std::sync::Mutex;

use chiaro::msl::{self, Shader};
use chiaro_eval::Scalar;
use serde_json::Value;

use super::clang::Toolchain;
use super::job::Job;
use crate::Result;
use crate::proof::suite::{bits, items, number, scalar};

/// How the refusals start that are for what Metal itself lacks.
const LACKS: [&str; 5] = ["doubles", "64-bit atomics", "cooperative matrices", "8-bit floats", "4-bit floats"];

#[derive(Clone)]
pub enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

impl From<Result> for Verdict {
    fn from(outcome: Result) -> Self {
        outcome.map_or_else(|error| Self::Failed(error.to_string()), |()| Self::Passed)
    }
}

pub type Verdicts = Vec<(String, Verdict)>;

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

/// `work` on each item, on all cores and in order.
pub fn in_parallel<Item: Sync, Output: Send>(items: &[Item], work: impl Fn(&Item) -> Output + Sync) -> Vec<Output> {
    let (waiting, done) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                for (index, item) in std::iter::from_fn(|| waiting.lock().ok()?.next()) {
                    let output = work(item);
                    if let Ok(mut done) = done.lock() {
                        done.push((index, output));
                    }
                }
            });
        }
    });
    let mut done = done.into_inner().unwrap_or_default();
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, output)| output).collect()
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

/// By the rules of `execute`.
fn compare(expected: &Value, bytes: &[u8]) -> Result {
    let ty = scalar(expected);
    let found = bytes
        .chunks(ty.bytes() as usize)
        .map(|bytes| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)));
    for (index, (value, got)) in
        items(&expected["values"]).zip(found).enumerate().filter(|(_, (value, _))| !value.is_null())
    {
        let wanted = bits(ty, value);
        let margin = expected["abs"].get(index).unwrap_or(&expected["abs"]).as_f64();
        if got != wanted && !(ty.is_float() && is_close(ty, [got, wanted], expected["ulp"].as_u64(), margin)) {
            let got = if ty.is_float() {
                ty.to_f64(got).to_string()
            } else {
                ty.widen(got, value.as_i64() < Some(0)).to_string()
            };
            return Err(format!("buffer {} value {index} is {got}, expected {value}", expected["buffer"]).into());
        }
    }
    Ok(())
}

fn is_close(ty: Scalar, bits: [u64; 2], ulps: Option<u64>, margin: Option<f64>) -> bool {
    let ([got, wanted], sign) = (bits.map(|bits| ty.to_f64(bits)), 1i128 << (ty.bits() - 1));
    let [first, second] = bits.map(i128::from).map(|bits| if bits & sign == 0 { bits } else { sign - bits });
    let is_flushed = got == 0.0 && ty == Scalar::F32 && wanted.abs() < f32::MIN_POSITIVE.into();
    got.is_nan() && wanted.is_nan()
        || (ulps.is_some() || margin.is_some())
            && got.is_finite()
            && wanted.is_finite()
            && (first.abs_diff(second) <= ulps.unwrap_or(0).into()
                || (got - wanted).abs() <= margin.unwrap_or(0.0)
                || is_flushed)
}
