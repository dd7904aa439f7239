//! Compares the frames that `chiaro inspect` finds with those that `gcc -fstack-usage` reports.

use std::path::Path;
use std::process::Command;

use crate::{Result, workspace};

/// Bytes. GCC counts some alignment that the code need not spend.
const TOLERANCE: u64 = 16;

const BUILDS: [&str; 8] = [
    "-O0",
    "-O2",
    "-Os -fno-omit-frame-pointer",
    "-O0 -fstack-clash-protection",
    "-O2 -fstack-clash-protection",
    "-O2 -fno-asynchronous-unwind-tables -g0",
    "-O2 -c -ffunction-sections",
    "-O1 -shared -fPIC",
];

/// The number of functions that agree, and a line for each that does not.
pub fn compare(chiaro: &Path) -> Result<(usize, Vec<String>)> {
    let (folder, mut passed, mut differences) = (tempfile::tempdir()?, 0, Vec::new());
    let source = workspace().join("xtask/inputs/frames.c");
    for flags in BUILDS {
        let mut gcc = Command::new("gcc");
        gcc.args(["-g", "-fstack-usage", "-o", "frames"]).args(flags.split(' ')).arg(&source);
        if !gcc.current_dir(&folder).status()?.success() {
            return Err(format!("gcc {flags} failed").into());
        }
        let found = Command::new(chiaro)
            .args(["inspect", "--frames", "--format=json", "frames"])
            .current_dir(&folder)
            .output()?;
        let found: serde_json::Value = serde_json::from_slice(&found.stdout)?;
        for line in std::fs::read_to_string(folder.path().join("frames.su"))?.lines() {
            let [kind, size, name, ..] = line.rsplit(['\t', ':']).collect::<Vec<_>>()[..] else { continue };
            let ours = found["frames"].as_array().and_then(|all| all.iter().find(|frame| frame["name"] == name));
            let facts = ours.and_then(|frame| frame["size"].as_u64().zip(frame["is_dynamic"].as_bool()));
            match facts {
                Some((ours, is_dynamic))
                    if ours.abs_diff(size.parse()?) <= TOLERANCE && is_dynamic == (kind == "dynamic") =>
                {
                    passed += 1
                }
                _ => differences.push(format!("{name} with {flags}: GCC has {size}, {kind}; chiaro has {facts:?}")),
            }
        }
    }
    Ok((passed, differences))
}
