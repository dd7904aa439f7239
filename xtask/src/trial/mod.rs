//! What the tasks share that try a back end on the cases of a suite.

pub mod case;
pub mod expect;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use serde_json::Value;

use crate::{Result, shared};
use case::name_of;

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

/// The flags of a task.
pub struct Selection {
    pub only: String,
    every: usize,
    /// For the drop-in.
    pub added: Vec<String>,
    /// Tries the peer's output instead.
    pub is_peer: bool,
}

impl Selection {
    pub fn new(mut flags: &[&str]) -> Result<Self> {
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

/// The selected cases that are to compile, and the folder of their files. `name` is that of a shared suite, or the path
/// of a folder like one.
pub fn cases(name: &str, selection: &Selection) -> Result<(Vec<Value>, PathBuf)> {
    let folder = if Path::new(name).is_dir() { name.into() } else { shared().join("corpus").join(name) };
    let text = std::fs::read_to_string(folder.join("cases.jsonl"))
        .map_err(|error| format!("`{name}` is no suite: {error}"))?;
    let mut cases: Vec<Value> = text.lines().map(serde_json::from_str).collect::<std::result::Result<_, _>>()?;
    cases.retain(|case| name_of(case).contains(&selection.only) && case["expect"]["accept"] != false);
    let files = match folder.join("files") {
        files if files.is_dir() => files,
        _ => String::from_utf8(succeed(Command::new(shared().join("tools/unpack")).arg(&folder), &[])?)?.trim().into(),
    };
    Ok((cases.into_iter().step_by(selection.every).collect(), files))
}

/// What the command prints, or else its first complaint.
pub fn succeed(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| format!("cannot run {:?}: {error}", command.get_program()))?;
    // A program that fails early does not read its input, and its status says so.
    child.stdin.take().map(|mut pipe| pipe.write_all(input));
    let output = child.wait_with_output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let lines =
        said.lines().skip_while(|line| !line.to_lowercase().contains("error") && !line.contains("threw")).take(2);
    Err(format!("{}: {}", output.status, lines.map(str::trim).collect::<Vec<_>>().join(" | ")).into())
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

/// The number that passed, the failures, and how many were skipped for each reason.
pub fn tally(verdicts: Verdicts) -> (usize, Vec<String>, BTreeMap<String, usize>) {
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

/// Prints the failures and the counts, and exits.
pub fn report(verdicts: Verdicts) -> ! {
    let (passed, failures, skipped) = tally(verdicts);
    failures.iter().for_each(|failure| println!("{failure}"));
    skipped.iter().for_each(|(why, count)| println!("{count} skipped for {why}"));
    println!("{passed} passed, {} failed, {} skipped", failures.len(), skipped.values().sum::<usize>());
    std::process::exit(i32::from(passed == 0 || !failures.is_empty()))
}
