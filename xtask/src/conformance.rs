//! Holds the shared suites to their recorded counts of passes.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::{Result, direct3d, metal, shared, trial, update, workspace};

/// Each line is a count, then a tool and its arguments.
const RECORD: &str = "xtask/conformance.txt";

struct Verdict {
    passed: usize,
    failed: usize,
    /// What the tool said of each failure.
    report: String,
}

/// Runs the lines that hold `filter`. With `record`, their counts are rewritten rather than enforced.
pub fn run(filter: &str, record: bool) -> Result {
    let chiaro = binary()?;
    let (mut recorded, mut passed, mut failed) = (String::new(), 0, 0);
    for line in std::fs::read_to_string(workspace().join(RECORD))?.lines() {
        let row = line.trim_start().split_once(' ').filter(|_| !line.starts_with('#'));
        let Some((count, command)) = row.filter(|(_, command)| command.contains(filter)) else {
            writeln!(recorded, "{line}")?;
            continue;
        };
        let (count, started): (usize, _) = (count.parse()?, Instant::now());
        let verdict = judge(command, &chiaro)?;
        let crashes = verdict.report.matches(": CRASH").count();
        let lost = if record { crashes } else { count.saturating_sub(verdict.passed).max(crashes) };
        let (total, seconds) = (verdict.passed + verdict.failed, started.elapsed().as_secs());
        println!("{command}: {} of {total}, recorded {count}, in {seconds} s", verdict.passed);
        if lost > 0 {
            println!("{}", verdict.report);
        }
        writeln!(recorded, "{:4} {command}", verdict.passed)?;
        (passed, failed) = (passed + verdict.passed, failed + lost);
    }
    if record {
        update(RECORD, &recorded, false)?;
    }
    println!("{passed} passed, {failed} failed");
    match (passed, failed) {
        (0, 0) => Err("no case passed".into()),
        (_, 0) => Ok(()),
        _ => Err("a suite has a crash, or fewer passes than are recorded".into()),
    }
}

/// The program to judge: the one that `CHIARO` names, or else a fresh release build.
pub fn binary() -> Result<std::path::PathBuf> {
    if let Some(path) = std::env::var_os("CHIARO") {
        return Ok(std::path::absolute(path)?);
    }
    let arguments = ["build", "--release", "--package", "chiaro-cli", "--message-format=json-render-diagnostics"];
    let output =
        Command::new(env!("CARGO")).args(arguments).current_dir(workspace()).stderr(Stdio::inherit()).output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let executable = messages.flatten().find_map(|message| message["executable"].as_str().map(Into::into));
    executable.filter(|_| output.status.success()).ok_or_else(|| "the release build failed".into())
}

fn judge(command: &str, chiaro: &Path) -> Result<Verdict> {
    let words: Vec<_> = command.split_whitespace().collect();
    let counted = |verdicts| {
        let (passed, failures, _) = trial::tally(verdicts);
        (passed, failures)
    };
    let (passed, failures) = match words[..] {
        ["trees"] => crate::trees::compare(chiaro)?,
        ["digests"] => crate::digests::compare()?,
        ["frames"] => crate::frames::compare(chiaro)?,
        ["kernels"] => crate::kernels::compare(chiaro)?,
        ["pictures"] => crate::pictures::compare(chiaro)?,
        ["proof", what] => crate::proof::judge(what, chiaro).map(|tally| (tally.passed, tally.failures))?,
        [task, ..] if direct3d::TASKS.contains(&task) => counted(direct3d::verdicts(&words, chiaro)?),
        [task, ..] if metal::TASKS.contains(&task) => counted(metal::verdicts(&words, &|| Ok(chiaro.into()))?),
        _ => return judge_with_shared_tool(command, chiaro),
    };
    Ok(Verdict { passed, failed: failures.len(), report: failures.join("\n") })
}

fn judge_with_shared_tool(command: &str, chiaro: &Path) -> Result<Verdict> {
    let mut words = command.split_whitespace();
    let tool = shared().join("tools").join(words.next().unwrap_or_default());
    // The tools take a suite as the path of its folder.
    let mut process = Command::new(&tool);
    process.args(words.map(|word| if word == "CHIARO" { chiaro.as_os_str() } else { word.as_ref() }));
    if !command.contains("--peers") {
        process.arg("--chiaro").arg(chiaro);
    }
    process.current_dir(shared().join("corpus"));
    let output = process.output().map_err(|error| format!("cannot run {}: {error}", tool.display()))?;
    let report = String::from_utf8_lossy(&output.stdout).into_owned();
    let counts = report.lines().last().and_then(|last| match last.split(' ').collect::<Vec<_>>()[..] {
        [.., passed, "passed,", failed, "failed"] => passed.parse().ok().zip(failed.parse().ok()),
        _ => None,
    });
    let Some((passed, failed)) = counts else {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(format!("`{command}` gave no verdict. Has tools/setup been run?\n{report}{complaint}").into());
    };
    Ok(Verdict { passed, failed, report })
}
