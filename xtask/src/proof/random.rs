//! The proof on generated shaders.

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use chiaro::{DebugInfo, Environment, FileIncluder, Optimization, Options, Source, spirv};
use chiaro_interp::{Binding, Buffer, Inputs};
use chiaro_ir::{Module, RECORD, read};
use chiaro_spirv::Op;
use serde_json::json;

use super::Tally;
use super::compare::{Dispatch, same_results};
use super::generate::{Floats, WORDS, generate};
use crate::{Result, shared};

/// The shaders between two runs of lavapipe.
const BATCH: u64 = 128;

/// The low bits of the seed choose the settings.
struct Case {
    seed: u64,
    floats: Floats,
    optimization: Optimization,
    environment: (Environment, &'static str),
    text: String,
    words: [u32; WORDS],
}

impl Case {
    fn new(seed: u64) -> Self {
        let bit = |at: u32| usize::from(seed >> at & 1 == 1);
        let floats = [Floats::Exact, Floats::Any][bit(0)];
        Self {
            seed,
            floats,
            optimization: [Optimization::Speed, Optimization::Size][bit(1) & bit(2)],
            environment: [(Environment::Vulkan1_0, "vulkan1.0"), (Environment::Vulkan1_3, "vulkan1.3")][bit(3)],
            text: generate(seed, floats),
            words: std::array::from_fn(|at| (seed as u32 ^ at as u32).wrapping_mul(0x9e37_79b9) >> (at % 4 * 10)),
        }
    }

    fn compile(&self, optimization: Optimization, debug_info: DebugInfo) -> Result<Vec<u32>> {
        let mut options = Options::default();
        (options.optimization, options.debug_info, options.environment) =
            (optimization, debug_info, Some(self.environment.0));
        output(chiaro::compile(&[Source::new("random.comp", &*self.text)], &options, &mut FileIncluder::default()))
    }

    fn dispatch(&self) -> Dispatch {
        let buffer =
            Buffer { bytes: self.words.iter().flat_map(|word| word.to_le_bytes()).collect(), ..Buffer::default() };
        let inputs = Inputs {
            buffers: vec![buffer],
            bindings: vec![Binding { buffer: Some(0), ..Binding::default() }],
            push: None,
        };
        Dispatch { groups: [1; 3], inputs, constants: Vec::new() }
    }

    fn check(&self) -> Result<u64> {
        let (dispatch, plain) = (self.dispatch(), read(&self.compile(Optimization::None, DebugInfo::Full)?)?);
        if let Some(fault) = dispatch.run(&plain, None)?.faults.first() {
            return Err(format!("the generator has made undefined behaviour: {}", fault.message).into());
        }
        let words = self.compile(self.optimization, DebugInfo::Full)?;
        let optimized = read(&words)?;
        if executable_code(&optimized) != executable_code(&read(&self.compile(self.optimization, DebugInfo::None)?)?) {
            return Err("debug information changes the code".into());
        }
        let again = read(&output(spirv::optimize(&words, Optimization::Speed))?)?;
        let values = dispatch.compare(&plain, &optimized)?;
        Ok(values + dispatch.compare(&plain, &again).map_err(|error| format!("when optimised twice, {error}"))?)
    }

    /// Optimises what glslang makes of the file at `path`, and has spirv-val judge the result.
    /// False if glslang gives no valid module to begin with.
    fn check_peer_module(&self, path: &Path) -> Result<bool> {
        let (module, environment) = (path.with_extension("spv"), ["--target-env", self.environment.1]);
        let level = ["-gVS", "-Os"][usize::from(self.seed >> 4 & 3 == 0)];
        // On a rare shader glslang takes all the memory there is.
        let mut glslang = Command::new("prlimit");
        glslang.args(["--data=2000000000", "glslang", "-V", level]).args(environment).arg(path).arg("-o").arg(&module);
        match succeed(&mut glslang) {
            Err(error) if error.to_string().contains("bad_alloc") => return Ok(false),
            outcome => outcome?,
        }
        // Some of glslang's own modules are invalid.
        if !Command::new("spirv-val").args(environment).arg(&module).output()?.status.success() {
            return Ok(false);
        }
        let before = spirv::words_from_bytes(&std::fs::read(&module)?)?;
        let after = output(spirv::optimize(&before, self.optimization))?;
        std::fs::write(&module, after.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
        succeed(Command::new("spirv-val").args(environment).arg(&module))?;
        let dispatch = self.dispatch();
        same_results(&dispatch.run(&read(&before)?, None)?, &dispatch.run(&read(&after)?, None)?).map(|()| true)
    }

    /// The case as `execute` reads it, expecting what the interpreter makes of the unoptimised shader.
    fn for_device(&self, file: &str) -> Result<String> {
        let outcome = self.dispatch().run(&read(&self.compile(Optimization::None, DebugInfo::None)?)?, None)?;
        let expected: Vec<_> =
            outcome.buffers[0].bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        let level = if self.optimization == Optimization::Size { "-Os" } else { "-O" };
        let case = json!({
            "name": format!("seed {}", self.seed), "tool": "glslang", "entry": "main", "groups": [1, 1, 1],
            "args": ["-V", "--target-env", self.environment.1, level, "-gVS", file],
            "buffers": [{"set": 0, "binding": 0, "kind": "storage", "type": "u32", "values": self.words}],
            "expect": [{"buffer": 0, "type": "u32", "values": expected}],
        });
        Ok(case.to_string() + "\n")
    }
}

fn output(outcome: chiaro::Outcome<Vec<u32>>) -> Result<Vec<u32>> {
    Ok(outcome.output.ok_or_else(|| outcome.diagnostics.iter().map(ToString::to_string).collect::<String>())?)
}

pub(super) fn succeed(command: &mut Command) -> Result {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let said = [output.stdout, output.stderr].concat();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&said).trim().into()) }
}

/// Opcodes and literals, with each id as the order in which it first appears.
fn executable_code(module: &Module) -> Vec<(Op, Vec<u32>)> {
    let mut numbers = std::collections::HashMap::new();
    let mut number = |id| {
        let next = numbers.len() as u32;
        *numbers.entry(id).or_insert(next)
    };
    let spell = |id| {
        let operands = module.operands(id).iter().copied().chain([id.into()]);
        (
            module[id].op,
            operands.filter_map(|operand| operand.as_literal().or_else(|| operand.as_id().map(&mut number))).collect(),
        )
    };
    module.code().filter(|&id| module[id].op != RECORD).map(spell).collect()
}

pub fn run_seeds(seeds: Range<u64>) -> Tally {
    let mut tally = Tally::default();
    seeds.for_each(|seed| tally.add(format_args!("seed {seed}"), Case::new(seed).check()));
    tally
}

/// Runs seeds from `first` on, in the interpreter. With the path of `chiaro`, some also go through the peers and
/// lavapipe. A failing shader is left in `folder`.
pub fn run_for(duration: Duration, first: u64, chiaro: Option<&Path>, folder: &Path) -> Result {
    let (started, files) = (Instant::now(), folder.join("files"));
    std::fs::create_dir_all(&files)?;
    let (mut next, mut values, mut on_device, mut from_peer, mut failed) = (first, 0, 0, 0, 0);
    while next == first || started.elapsed() < duration {
        let (mut tally, mut cases) = (Tally::default(), String::new());
        for case in (next..next + BATCH).map(Case::new) {
            let (file, name) = (format!("{}.comp", case.seed % BATCH), format!("seed {}", case.seed));
            std::fs::write(files.join(&file), &case.text)?;
            let mut outcome = case.check();
            // A device takes far longer to compile a shader than the interpreter takes to run it.
            if chiaro.is_some() && case.floats == Floats::Exact && outcome.is_ok() && case.seed % 3 == 0 {
                cases += &case.for_device(&file)?;
                outcome = case
                    .check_peer_module(&files.join(&file))
                    .inspect(|&checked| from_peer += usize::from(checked))
                    .map_err(|error| format!("from glslang, {error}").into())
                    .and(outcome);
            }
            if outcome.is_err() {
                std::fs::write(folder.join(format!("failed-{}.comp", case.seed)), &case.text)?;
            }
            tally.add(name, outcome);
        }
        if let Some(chiaro) = chiaro {
            std::fs::write(folder.join("cases.jsonl"), &cases)?;
            let outcome = succeed(Command::new(shared().join("tools/execute")).arg(folder).arg("--chiaro").arg(chiaro));
            tally.add("lavapipe", outcome.map(|()| 0));
            on_device += cases.lines().count();
        }
        tally.failures.iter().for_each(|failure| println!("{failure}"));
        (next, values, failed) = (next + BATCH, values + tally.values, failed + tally.failures.len());
    }
    let seconds = started.elapsed().as_secs();
    println!(
        "seeds {first} to {next} in {seconds} s, {on_device} of them on lavapipe and {from_peer} through glslang: \
         {values} scalars shown, {failed} failures"
    );
    if failed == 0 { Ok(()) } else { Err(format!("the failing shaders are in {}", folder.display()).into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_shaders_do_and_show_the_same_when_optimised() {
        let tally = run_seeds(0..24);
        assert_eq!(tally.failures, [""; 0]);
        assert!(tally.values > 10_000);
    }

    /// A part that was to stay in memory is promoted or split after all, while code for a later part stays.
    #[test]
    fn a_split_variable_is_never_seen_half_written() {
        for seed in [216_055, 300_606, 309_941, 325_262, 2_000_740] {
            assert_eq!(run_seeds(seed..seed + 1).failures, [""; 0]);
        }
    }

    /// The step of an unrolled loop leads its line, in the last seed only once it is optimised again.
    #[test]
    fn a_halt_before_a_record_sees_the_record_before_it() {
        for seed in [2161, 4614, 101_972] {
            assert_eq!(run_seeds(seed..seed + 1).failures, [""; 0]);
        }
    }

    #[test]
    fn two_inlined_calls_on_one_line_have_a_frame_each() {
        assert_eq!(run_seeds(3_014_693..3_014_694).failures, [""; 0]);
    }

    /// The modules differ in one character, so their lines and columns agree.
    #[test]
    fn a_wrong_result_and_a_wrong_value_are_both_found() {
        let text = "#version 450\nlayout(binding = 0) buffer Data { uint data[]; };\nvoid main() {\nuint idle = 1u;\ndata[0] = 2u;\n}";
        let module = |text: String, optimization| {
            read(&Case { text, ..Case::new(0) }.compile(optimization, DebugInfo::Full).unwrap()).unwrap()
        };
        let complaint = |from, to| {
            let (plain, optimized) =
                (module(text.into(), Optimization::None), module(text.replace(from, to), Optimization::Speed));
            Case::new(0).dispatch().compare(&plain, &optimized).unwrap_err().to_string()
        };
        assert!(complaint("2u", "3u").contains("buffer 0 differs"));
        assert!(complaint("1u", "3u").contains("`idle` is shown as [Some(3)] but is [Some(1)]"));
    }
}
