//! The proof on a suite of `execute`.

use std::path::{Path, PathBuf};
use std::process::Command;

use chiaro_interp::{Binding, Buffer, Inputs};
use chiaro_ir::Module;
use serde_json::Value;

use super::Tally;
use super::compare::Dispatch;
use super::random::succeed;
use crate::trial::case::{bits, bytes, drop_in, items, number, scalar};
use crate::{Result, shared, workspace};

/// The cases of a suite, but for those with texel buffers.
pub fn cases(suite: &str) -> Result<Vec<Value>> {
    let text = std::fs::read_to_string(shared().join("corpus").join(suite).join("cases.jsonl"))?;
    Ok(text
        .lines()
        .filter(|line| !line.contains("-texel\""))
        .map(serde_json::from_str)
        .collect::<std::result::Result<_, _>>()?)
}

fn files(suite: &str) -> PathBuf {
    shared().join("corpus").join(suite).join("files")
}

fn scratch() -> PathBuf {
    workspace().join("target/proof.spv")
}

fn read_scratch() -> Result<Module> {
    Ok(chiaro_ir::read(&chiaro::spirv::words_from_bytes(&std::fs::read(scratch())?)?)?)
}

/// The last of the `flags` names the output.
pub fn compile(mut compiler: Command, files: &Path, case: &Value, flags: &[&str]) -> Result<Module> {
    let arguments = items(&case["args"]).filter_map(Value::as_str);
    succeed(compiler.args(arguments).args(flags).arg(scratch()).current_dir(files))?;
    read_scratch()
}

pub fn run_suite(suite: &str, chiaro: &Path) -> Result<Tally> {
    let mut tally = Tally::default();
    for case in cases(suite)? {
        let [debug, level, to] =
            if case["tool"] == "dxc" { ["-fspv-debug=vulkan-with-source", "-O3", "-Fo"] } else { ["-gVS", "-O", "-o"] };
        let compile = |level| compile(drop_in(chiaro, &case), &files(suite), &case, &[debug, level, to]);
        tally.add(&case["name"], compile("-Od").and_then(|plain| dispatch(&case).compare(&plain, &compile(level)?)));
    }
    Ok(tally)
}

/// Prints the instructions that a suite of GLSL executes, beside those of glslang's modules after `spirv-opt -O`.
pub fn count_executed(suite: &str, chiaro: &Path) -> Result {
    let count = |case: &Value| -> Result<[f64; 2]> {
        let ours = compile(drop_in(chiaro, case), &files(suite), case, &["-O", "-o"])?;
        compile(Command::new("glslang"), &files(suite), case, &["-o"])?;
        succeed(Command::new("spirv-opt").arg("-O").arg(scratch()).arg("-o").arg(scratch()))?;
        let executed = |module: &Module| dispatch(case).run(module, None).map(|outcome| outcome.instructions as f64);
        Ok([executed(&ours)?, executed(&read_scratch()?)?])
    };
    let cases = cases(suite)?;
    let report = |case: &Value| count(case).inspect_err(|error| println!("{}: {error}", case["name"])).ok();
    let counts: Vec<_> = cases.iter().filter_map(report).collect();
    let [ours, peer] = [0, 1].map(|side| counts.iter().map(|pair| pair[side]).sum::<f64>());
    let mean = (counts.iter().map(|[ours, peer]| (ours / peer).ln()).sum::<f64>() / counts.len() as f64).exp();
    println!(
        "{} of {} shaders: {:.2}x the peer's instructions in all, {mean:.2}x as a geometric mean",
        counts.len(),
        cases.len(),
        ours / peer
    );
    Ok(())
}

fn dispatch(case: &Value) -> Dispatch {
    let mut inputs = Inputs::default();
    for (index, buffer) in items(&case["buffers"]).enumerate() {
        let [set, binding, element] = ["set", "binding", "element"].map(|key| number(&buffer[key]));
        inputs.buffers.push(Buffer { bytes: bytes(buffer), ..Buffer::default() });
        inputs.bindings.push(Binding { set, binding, element, buffer: Some(index), ..Binding::default() });
    }
    let mut push = Vec::new();
    for piece in items(&case["push"]) {
        let (offset, bytes) = (number(&piece["offset"]) as usize, bytes(piece));
        push.resize(push.len().max(offset + bytes.len()), 0);
        push[offset..][..bytes.len()].copy_from_slice(&bytes);
    }
    inputs.push = Some(inputs.buffers.len());
    inputs.buffers.push(Buffer { bytes: push, ..Buffer::default() });
    let constants = items(&case["constants"])
        .map(|constant| (number(&constant["id"]), bits(scalar(constant), &constant["values"][0])))
        .collect();
    Dispatch { groups: [0, 1, 2].map(|axis| number(&case["groups"][axis])), inputs, constants }
}
