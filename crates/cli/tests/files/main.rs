//! Runs each file under the workspace's `tests/` as a test. `tests/README.md` describes the format.

mod annotations;
mod matcher;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        Trial::test(name, move || run_case(&path).map_err(Failed::from))
    };
    let mut trials: Vec<_> = cases(&root).into_iter().map(trial).collect();
    assert!(!trials.is_empty(), "no cases under {}", root.display());
    trials.push(Trial::test("the_matcher_can_fail", matcher::self_test));
    trials.push(Trial::test("annotations_can_fail", annotations::self_test));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Every file but the README and those in folders named `auxiliary`.
fn cases(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| !path.ends_with("auxiliary") && !path.ends_with("README.md"));
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { cases(&path) } else { vec![path] }).collect()
}

/// A `// run:` line, and the checks of its output.
struct Run<'a> {
    arguments: &'a str,
    checks: Vec<matcher::Check<'a>>,
}

fn run_case(path: &Path) -> Result<(), String> {
    let text = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
    let mut runs: Vec<Run> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let Some((directive, rest)) = line.trim().strip_prefix("// ").and_then(|comment| comment.split_once(':'))
        else {
            continue;
        };
        if directive == "run" {
            runs.push(Run { arguments: rest, checks: Vec::new() });
        } else if let Some(check) = matcher::Check::new(directive, rest.trim(), number)? {
            runs.last_mut().ok_or("a check comes before any `// run:`")?.checks.push(check);
        }
    }
    if runs.is_empty() {
        return Err("the file has no `// run:` line".into());
    }
    let expected = annotations::parse(&text)?;
    runs.iter().try_for_each(|run| execute(path, run, &expected).map_err(|why| format!("run:{}\n{why}", run.arguments)))
}

fn execute(path: &Path, run: &Run, expected: &[annotations::Message]) -> Result<(), String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chiaro"));
    let arguments: Vec<_> = run.arguments.split_whitespace().collect();
    command.current_dir(path.parent().unwrap()).args(&arguments).arg(path.file_name().unwrap());
    let has_own_messages = matches!(arguments[..], ["check" | "compile", ..]);
    if has_own_messages {
        command.arg("--message-format=short");
    }
    if let ["compile", ..] = arguments[..] {
        command.args(["-o", "-"]).args((!run.arguments.contains("--target")).then_some("--target=spirv-text"));
    }
    let output = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let is_expected_status = match output.status.code() {
        Some(status) if has_own_messages => status == i32::from(expected.iter().any(|message| message.is_error)),
        Some(status) => status == 0 || status <= 3 && !run.checks.is_empty(),
        None => false,
    };
    if has_own_messages {
        annotations::compare(expected, &stderr)?;
    }
    if !is_expected_status {
        return Err(format!("{}\n{stdout}{stderr}", output.status));
    }
    let text = if has_own_messages { stdout } else { stdout + stderr };
    matcher::check(&run.checks, &text).map_err(|why| format!("{why}\n--- output\n{text}"))
}
