//! Judges DXIL without Windows: its form by DXC's validator, and its values on the host of `xtask/direct3d`.

mod debug;
mod job;
mod native;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::Result;
use crate::trial::case::{drop_in, items, name_of, number};
use crate::trial::{Selection, Verdict, Verdicts, cases, expect, in_parallel, succeed};
use job::Job;
use native::Host;

pub const TASKS: [&str; 3] = ["run-dxil", "check-dxil", "debug-dxil"];

pub fn verdicts(words: &[&str], chiaro: &Path) -> Result<Verdicts> {
    let [task, suite, flags @ ..] = words else {
        return if words == ["debug-dxil"] { debug::compare(chiaro) } else { Err(crate::USAGE.into()) };
    };
    let selection = Selection::new(flags)?;
    let (cases, files) = cases(suite, &selection)?;
    let suite = Suite { files, selection, chiaro };
    let host = (*task == "run-dxil").then(Host::build).transpose()?;
    let judge = |case: &Value| match &host {
        Some(host) => suite.judge(|is_peer| suite.run(host, case, is_peer), case),
        None => suite.judge(|is_peer| suite.compile(case, is_peer, tempfile::tempdir()?.path()).map(drop), case),
    };
    Ok(in_parallel(&cases, |case| (name_of(case), judge(case))))
}

fn reference() -> Command {
    Command::new("dxc-reference")
}

fn listing(container: &Path) -> Result<String> {
    Ok(chiaro::dxil::disassemble(&std::fs::read(container)?)?)
}

struct Suite<'a> {
    files: PathBuf,
    selection: Selection,
    chiaro: &'a Path,
}

impl Suite<'_> {
    /// The cases are written for Vulkan. One that fails with DXC's DXIL as well is none for Direct3D.
    fn judge(&self, attempt: impl Fn(bool) -> Result, case: &Value) -> Verdict {
        match attempt(self.selection.is_peer) {
            outcome if self.selection.is_peer => outcome.into(),
            Err(error) if error.to_string().contains("valid") => Verdict::Failed(error.to_string()),
            Err(_) if case["tool"] == "dxc" && attempt(true).is_err() => {
                Verdict::Skipped("what fails with DXC too".into())
            }
            Err(_) if case["constants"].is_array() => Verdict::Skipped("specialisation constants".into()),
            Err(error) if case["tool"] != "dxc" && error.to_string().contains("DXIL has no") => {
                Verdict::Skipped("what DXIL lacks".into())
            }
            outcome => outcome.into(),
        }
    }

    fn to_spirv(&self, case: &Value, added: &[String], folder: &Path) -> Result<PathBuf> {
        let (mut command, module) = (drop_in(self.chiaro, case), folder.join("shader.spv"));
        command.args(items(&case["args"]).filter_map(Value::as_str)).args(added);
        command.arg(if case["tool"] == "dxc" { "-Fo" } else { "-o" }).arg(&module);
        succeed(command.current_dir(&self.files), &[]).map(|_| module)
    }

    /// Returns the path of a container that the validator accepts. GLSL goes by way of SPIR-V.
    fn compile(&self, case: &Value, is_peer: bool, folder: &Path) -> Result<PathBuf> {
        let container = folder.join("shader.dxil");
        let mut command = if is_peer { reference() } else { Command::new(self.chiaro) };
        if case["tool"] == "dxc" {
            let is_for_vulkan = |flag: &&str| ["-spirv", "-fspv-", "-fvk-"].iter().any(|it| flag.starts_with(it));
            let arguments = items(&case["args"]).filter_map(Value::as_str).filter(|flag| !is_for_vulkan(flag));
            command.args((!is_peer).then_some("dxc")).args(arguments).args(&self.selection.added).arg("-Fo");
        } else {
            command.arg("compile").arg(self.to_spirv(case, &self.selection.added, folder)?);
            command.args(["--target", "dxil", "--shader-model", "6.8", "-g", "-O", "-o"]);
        }
        succeed(command.arg(&container).current_dir(&self.files), &[])?;
        succeed(reference().arg("--validate").arg(&container), &[]).map_err(|error| format!("not valid: {error}"))?;
        Ok(container)
    }

    fn run(&self, host: &Host, case: &Value, is_peer: bool) -> Result {
        let folder = tempfile::tempdir()?;
        let listing = listing(&self.compile(case, is_peer, folder.path())?)?;
        let module = (case["tool"] == "dxc").then(|| self.to_spirv(case, &[], folder.path())).transpose()?;
        let job = Job::new(case, &listing, module.as_deref())?;
        let output = succeed(&mut Command::new(host.link(&listing, folder.path())?), &job.input)?;
        items(&case["expect"]).try_for_each(|expected| {
            let range = job.buffers[number(&expected["buffer"]) as usize].clone();
            expect::compare(expected, output.get(range).ok_or("the host wrote too little")?)
        })
    }
}
