//! `chiaro build`: what it makes, and when it makes it again.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

const MANIFEST: &str = r#"
flags = ["-I", "first", "-I", "second"]

[[shader]]
file = "scale.comp"
name = "scale_{TYPE}_{FACTOR}"
matrix = { TYPE = ["float", "int"], FACTOR = [2, 3] }
exclude = [{ TYPE = "int", FACTOR = 3 }]

[[shader]]
file = "empty.vert"
flags = ["-g"]
targets = ["spirv-text", "msl", "dxil"]
"#;
const SCALE: &str = "#version 450\n#include <data.h>\nvoid main() { value *= TYPE(FACTOR); }\n";
const DATA: &str = "layout(binding = 0) buffer Data { TYPE value; };\n";

struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.put("chiaro.toml", MANIFEST).put("scale.comp", SCALE).put("second/data.h", DATA);
        project.put("empty.vert", "#version 450\nvoid main() {}\n");
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chiaro"));
        command.args(["build", "-v", "--message-format", "short"]).arg(self.path("chiaro.toml")).stderr(Stdio::piped());
        command
    }

    fn build(&self) -> String {
        let output = self.command().output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.success(), !said.contains("error"), "{said}");
        said
    }

    #[track_caller]
    fn compiles(&self, count: usize) {
        let said = self.build();
        assert!(said.starts_with(&format!("{count} compiled, 0 failed")), "{said}");
    }

    fn outputs(&self) -> Vec<(String, Vec<u8>)> {
        let entries = self.path("build").read_dir().unwrap().map(Result::unwrap);
        let read = |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap());
        let mut outputs: Vec<_> = entries.map(read).filter(|(name, _)| !name.starts_with(".chiaro.")).collect();
        outputs.sort();
        outputs
    }
}

#[test]
fn each_permutation_is_what_compile_writes_in_any_folder() {
    let (project, elsewhere) = (Project::new(), Project::new());
    project.compiles(6);
    elsewhere.compiles(6);
    let outputs = project.outputs();
    assert_eq!(outputs, elsewhere.outputs());
    let names: Vec<_> = outputs.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(
        names.join(" "),
        "empty.vert.dxil empty.vert.metal empty.vert.spvasm scale_float_2.spv scale_float_3.spv scale_int_2.spv"
    );
    let mut compile = Command::new(env!("CARGO_BIN_EXE_chiaro"));
    compile.args("compile scale.comp -I second -DTYPE=int -DFACTOR=2 -o -".split(' ')).current_dir(project.path(""));
    assert_eq!(compile.output().unwrap().stdout, outputs[5].1);
}

#[test]
fn only_what_has_changed_is_compiled() {
    let project = Project::new();
    project.compiles(6);
    project.put("scale.comp", SCALE).compiles(0);
    project.put("second/data.h", &DATA.replace('0', "1")).compiles(3);
    project.put("first/data.h", DATA).compiles(3);
    project.put("chiaro.toml", &MANIFEST.replace("\"-g\"", "\"-O\"")).compiles(3);
    project.put("build/scale_int_2.spv", "damaged").compiles(1);
    fs::remove_file(project.path("build/empty.vert.metal")).unwrap();
    project.compiles(1);
    project.put("chiaro.toml", &MANIFEST.replace("[2, 3]", "[3, 4]")).compiles(5);
    assert!(!project.path("build/scale_int_2.spv").exists());
}

#[test]
fn a_cache_that_cannot_be_read_is_rebuilt_and_leftovers_go() {
    let project = Project::new();
    project.compiles(6);
    let (outputs, cache) = (project.outputs(), fs::read_to_string(project.path("build/.chiaro.cache")).unwrap());
    for damaged in [&cache[..cache.len() / 2], &cache.replace("\"format\":1", "\"format\":99")] {
        project.put("build/.chiaro.cache", damaged).put("build/.chiaro-1-1.tmp", "half").compiles(6);
        assert_eq!(project.outputs(), outputs);
    }
}

#[test]
fn a_shared_mistake_is_reported_once_and_each_time() {
    let project = Project::new();
    project.compiles(6);
    project.put("scale.comp", &SCALE.replace("value *=", "absent *="));
    for _ in 0..2 {
        let said = project.build();
        assert_eq!(said.lines().count(), 2, "{said}");
        assert!(said.starts_with("scale.comp:3:") && said.contains("scale_float_2.spv` and 2 more)"), "{said}");
    }
}

#[test]
fn of_two_runs_at_once_only_one_compiles() {
    let project = Project::new();
    let runs = [(); 2].map(|()| project.command().spawn().unwrap());
    let mut said = runs.map(|run| String::from_utf8(run.wait_with_output().unwrap().stderr).unwrap());
    said.sort();
    assert_eq!(said, ["0 compiled, 0 failed, 6 up to date\n", "6 compiled, 0 failed, 0 up to date\n"]);
}

#[test]
fn watching_follows_an_include() {
    let project = Project::new();
    let mut watcher = project.command().arg("--watch").spawn().unwrap();
    let mut lines = BufReader::new(watcher.stderr.take().unwrap()).lines().map(Result::unwrap);
    lines.next();
    project.put("next.h", &DATA.replace('0', "1"));
    fs::rename(project.path("next.h"), project.path("second/data.h")).unwrap();
    let change = lines.find(|line| !line.starts_with("0 compiled"));
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert_eq!(change.as_deref(), Some("3 compiled, 0 failed, 3 up to date"));
}

#[test]
fn a_wrong_manifest_is_refused_with_the_cause() {
    let project = Project::new();
    for (old, new, cause) in [
        ("flags = [\"-I\"", "version = 2\nflags = [\"-I\"", "version 1"),
        ("matrix", "matrices", "unknown field `matrices`"),
        ("\"-g\"", "\"--fast\"", "--fast"),
        ("_{FACTOR}", "", "the output of two permutations"),
        ("{FACTOR}", "{FACTORS}", "the matrix lacks"),
        ("scale_{", "../{", "inside the output folder"),
        ("FACTOR = 3", "FACTOR = 5", "not in the matrix"),
    ] {
        let said = project.put("chiaro.toml", &MANIFEST.replace(old, new)).build();
        assert!(said.contains(cause) && !project.path("build").exists(), "{said}");
    }
}

#[test]
fn the_last_definition_of_a_macro_counts() {
    let project = Project::new();
    let shader = "[[shader]]\nfile = 'a.vert'\nflags = ['-DA=2']\ndefines = { B = 3 }\nmatrix = { C = [false] }";
    project.put("chiaro.toml", &format!("flags = ['-DA', '-DB', '-DC', '-DD']\n{shader}"));
    project.put("a.vert", "#version 450\n#if A != 2 || B != 3 || defined C || D != 1\n#error\n#endif\nvoid main() {}");
    project.compiles(1);
}

#[test]
fn a_folder_stands_for_its_manifest() {
    let project = Project::new();
    assert!(Command::new(env!("CARGO_BIN_EXE_chiaro")).arg("build").arg(project.path("")).status().unwrap().success());
    project.compiles(0);
}

#[test]
fn a_setting_that_would_do_nothing_is_refused() {
    let project = Project::new();
    for (setting, message) in [("targets = []", "is empty"), ("flags = ['--message-format=json']", "command line")] {
        let said = project.put("chiaro.toml", &format!("[[shader]]\nfile = 'empty.vert'\n{setting}")).build();
        assert!(said.contains(message), "{said}");
    }
}
