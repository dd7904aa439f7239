//! The shared suites, through a drop-in to SPIR-V and from there to Metal.

use std::path::{Path, PathBuf};
use std::process::Command;

use chiaro::msl;
use serde_json::Value;

use super::clang::{Toolchain, Unit};
use super::job::Job;
use super::run::{Trial, run_all, translate};
use crate::Result;
use crate::trial::case::{drop_in, items, name_of};
use crate::trial::{Selection, Verdict, Verdicts, cases, in_parallel, succeed};

const BATCH: usize = 40;
const PEER_FLAGS: &str = "--msl --msl-version 30100 --msl-force-native-arrays --msl-texture-buffer-native";

pub struct Suite<'a> {
    pub cases: Vec<Value>,
    files: PathBuf,
    selection: &'a Selection,
    chiaro: &'a Path,
}

impl<'a> Suite<'a> {
    pub fn new(name: &str, selection: &'a Selection, chiaro: &'a Path) -> Result<Self> {
        let (cases, files) = cases(name, selection)?;
        Ok(Self { cases, files, selection, chiaro })
    }

    pub fn compile(&self, case: &Value, module: &Path) -> Result {
        let mut command = drop_in(self.chiaro, case);
        command.args(items(&case["args"]).filter_map(Value::as_str)).args(&self.selection.added);
        command.arg(if case["tool"] == "dxc" { "-Fo" } else { "-o" }).arg(module);
        succeed(command.current_dir(&self.files), &[]).map(drop)
    }

    fn words(&self, case: &Value) -> std::result::Result<Vec<u32>, Verdict> {
        let read = || -> Result<_> {
            let module = tempfile::tempdir()?;
            self.compile(case, &module.path().join("module.spv"))?;
            Ok(chiaro::spirv::words_from_bytes(&std::fs::read(module.path().join("module.spv"))?)?)
        };
        read().map_err(|error| Verdict::Failed(error.to_string()))
    }

    pub fn run(&self, toolchain: &Toolchain) -> Verdicts {
        let trial = |case: &Value| {
            let shader = translate(&self.words(case)?, &msl::Options::default())?;
            let job = Job::new(&shader, case).map_err(|error| Verdict::Failed(error.to_string()))?;
            Ok(Trial { job, expect: case["expect"].clone() })
        };
        run_all(toolchain, in_parallel(&self.cases, |case| (name_of(case), trial(case))), BATCH)
    }

    /// Compiles the vertex, fragment and compute shaders.
    pub fn check(&self, toolchain: &Toolchain) -> Verdicts {
        let check = |case: &Value| {
            let words = self.words(case)?;
            let text = if self.selection.is_peer {
                peer_text(&words)?
            } else {
                translate(&words, &msl::Options::default())?.text
            };
            Ok(toolchain.check(&[&Unit { text, ..Unit::default() }]).into())
        };
        let has_stage = |case: &&Value| {
            let mut entries =
                items(&case["expect"]["interface"]).filter_map(|line| line.as_str()?.strip_prefix("entry "));
            entries.all(|entry| ["Vertex", "Fragment", "GLCompute"].iter().any(|model| entry.starts_with(model)))
        };
        let cases: Vec<_> = self.cases.iter().filter(has_stage).collect();
        in_parallel(&cases, |case| (name_of(case), check(case).unwrap_or_else(|verdict| verdict)))
    }
}

fn peer_text(words: &[u32]) -> std::result::Result<String, Verdict> {
    // spirv-cross writes doubles and the like without a complaint.
    translate(words, &msl::Options::default())?;
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let text = succeed(Command::new("spirv-cross").args(PEER_FLAGS.split(' ')).arg("-"), &bytes);
    text.map(|text| String::from_utf8_lossy(&text).into_owned())
        .map_err(|_| Verdict::Skipped("what spirv-cross refuses".into()))
}
