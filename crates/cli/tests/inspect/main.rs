//! `chiaro inspect` on shaders that chiaro makes, and on programs that `rustc` does.

mod mutation;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod native;
mod shaders;

use std::path::Path;
use std::process::Command;

struct Outcome {
    status: Option<i32>,
    output: String,
    errors: String,
}

/// Runs `program` in `folder`, with the arguments that spaces separate.
fn run(folder: &Path, program: &str, arguments: &str) -> Outcome {
    let done = Command::new(program).args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let [output, errors] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: done.status.code(), output, errors }
}

fn attempt(folder: &Path, arguments: &str) -> Outcome {
    run(folder, env!("CARGO_BIN_EXE_chiaro"), arguments)
}

/// The output of a run that must succeed and have no complaint.
fn chiaro(folder: &Path, arguments: &str) -> String {
    let Outcome { status, output, errors } = attempt(folder, arguments);
    assert_eq!((status, &*errors), (Some(0), ""), "{arguments}");
    output
}

/// A folder with the files of `inputs`.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inspect/inputs").read_dir().unwrap().flatten() {
        std::fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    folder
}

fn rustc(folder: &Path, arguments: &str) {
    let Outcome { status, errors, .. } = run(folder, &std::env::var("RUSTC").unwrap_or("rustc".into()), arguments);
    assert_eq!(status, Some(0), "{errors}");
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}
