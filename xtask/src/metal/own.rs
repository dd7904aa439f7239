//! Our own shaders and random ones, held to the interpreter; and wrong Metal, which the stand-in must catch.

use chiaro::msl::{self, Shader};
use chiaro::run::Scene;
use chiaro::{DebugInfo, Environment, FileIncluder, Optimization, Options, Source, Stage};
use serde_json::{Value, json};

use super::clang::{Toolchain, Unit};
use super::job::Job;
use super::run::{Trial, run_all, translate};
use crate::proof::generate::{Floats, WORDS, generate};
use crate::trial::case::{items, number};
use crate::trial::{Verdict, Verdicts, in_parallel};
use crate::{Result, workspace};

const BATCH: usize = 16;
/// For floats. The interpreter works functions out in double precision.
const MARGIN: f64 = 2e-4;

fn compile(source: Source, optimization: Optimization) -> Result<Vec<u32>> {
    let mut options = Options::default();
    (options.optimization, options.debug_info) = (optimization, DebugInfo::Full);
    options.environment = Some(Environment::Vulkan1_3);
    let outcome = match source.name().ends_with(".spvasm") {
        true => chiaro::spirv::optimize(&chiaro::spirv::assemble(&source).output.unwrap_or_default(), optimization),
        false => chiaro::compile(&[source], &options, &mut FileIncluder::default()),
    };
    Ok(outcome.output.ok_or_else(|| outcome.diagnostics.iter().map(ToString::to_string).collect::<String>())?)
}

/// The lines that start with `// scene:`. A `count` stands for that many `values` of no meaning.
fn scene_of(text: &str) -> Result<Option<Value>> {
    let json: String =
        text.lines().filter_map(|line| line.strip_prefix("// scene:").or(line.strip_prefix("; scene:"))).collect();
    if json.is_empty() {
        return Ok(None);
    }
    let mut scene: Value = serde_json::from_str(&json)?;
    let lists = scene.as_object_mut().into_iter().flat_map(|scene| scene.values_mut());
    let holders = lists.flat_map(|list| match list {
        Value::Array(buffers) => buffers.iter_mut().collect(),
        Value::Object(images) => images.values_mut().collect(),
        _ => Vec::new(),
    });
    for (seed, holder) in (1u32..).zip(holders.filter_map(Value::as_object_mut)) {
        let Some(count) = holder.remove("count") else { continue };
        let kind = holder.get("type").or(holder.get("format")).and_then(Value::as_str).unwrap_or_default();
        let value = |at: u32| match (at + 97 * seed).wrapping_mul(0x9e37_79b9) {
            word if kind.contains('f') => json!(f64::from(word >> 26) / 16.0 - 1.96875),
            word if kind.starts_with('i') || kind.ends_with("32i") => json!(word.cast_signed() >> (at % 4 * 9)),
            word => json!(word >> (at % 4 * 9)),
        };
        let values = (0..number(&count)).map(value).collect();
        holder.insert("values".into(), values);
    }
    Ok(Some(scene))
}

/// Expects of `shader` what the interpreter makes of `module`.
fn trial(shader: &Shader, module: &[u32], scene: &Value, margin: Option<f64>) -> Result<Trial> {
    let report = chiaro::run::run(&[module], &Scene::from_json(&scene.to_string())?, &Default::default())?;
    if let Some(fault) = report.faults.first() {
        return Err(fault.to_string().into());
    }
    let job = Job::new(shader, scene)?;
    let patterns = |words: &mut dyn Iterator<Item = u32>| words.map(|word| format!("{word:#x}")).collect::<Value>();
    let mut expect = Vec::new();
    for (index, given) in items(&scene["buffers"]).enumerate() {
        let Some(buffer) = report.buffers.iter().find(|buffer| buffer.index == Some(index)) else { continue };
        let values = patterns(&mut buffer.bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        expect.push(json!({ "buffer": index, "type": if given["type"] == "f32" { "f32" } else { "u32" }, "values": values, "abs": margin }));
    }
    let drawn = match (shader.stage, &report.picture) {
        (Stage::Fragment, Some(picture)) => json!(picture.pixels().as_flattened()),
        (Stage::Vertex, _) => vertex_outputs(&report.listing, &job.outputs, number(&scene["vertices"]) as usize)?,
        _ => json!([]),
    };
    expect.push(json!({ "buffer": job.results(), "type": "f32", "values": drawn, "abs": margin }));
    Ok(Trial { job, expect: expect.into() })
}

/// Four numbers for each output of each vertex, from the interpreter's lines `NAME = [VALUE, ...]`.
fn vertex_outputs(listing: &str, outputs: &[String], vertices: usize) -> Result<Value> {
    let list = |name: &String| -> Result<Value> {
        let start = format!("{} = ", name.replace("gl_Position", "position"));
        let list = listing
            .lines()
            .find_map(|line| line.strip_prefix(&start))
            .ok_or_else(|| format!("`{name}` is not listed"))?;
        Ok(serde_json::from_str(list)?)
    };
    let lists = outputs.iter().map(list).collect::<Result<Vec<_>>>()?;
    let component =
        |value: &Value, at: usize| value.get(at).cloned().or((at == 0).then(|| value.clone())).unwrap_or(json!(0));
    let values = (0..vertices).flat_map(|vertex| lists.iter().map(move |list| &list[vertex]));
    Ok(values.flat_map(|value| (0..4).map(move |at| component(value, at))).collect())
}

fn failed(error: Box<dyn std::error::Error>) -> Verdict {
    Verdict::Failed(error.to_string())
}

/// Each file of `xtask/metal/shaders`: as it is, and optimised with argument buffers. One without a scene only compiles.
pub fn shaders(toolchain: &Toolchain, only: &str) -> Result<Verdicts> {
    let mut paths: Vec<_> =
        workspace().join("xtask/metal/shaders").read_dir()?.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let (mut trials, mut units) = (Vec::new(), Vec::new());
    for path in paths.iter().filter(|path| path.to_string_lossy().contains(only)) {
        let (file, text) = (path.file_name().unwrap_or_default().to_string_lossy(), std::fs::read_to_string(path)?);
        let module = |optimization| compile(Source::new(&*file, &*text), optimization).map_err(failed);
        for (optimization, suffix) in [(Optimization::None, ""), (Optimization::Speed, " -O")] {
            let (mut options, name) = (msl::Options::default(), format!("{file}{suffix}"));
            (options.argument_buffers, options.lines) = (!suffix.is_empty(), !suffix.is_empty());
            let shader = module(optimization).and_then(|module| translate(&module, &options));
            match scene_of(&text).map_err(|error| format!("{file}: {error}"))? {
                Some(scene) => trials.push((
                    name,
                    shader
                        .and_then(|it| trial(&it, &module(Optimization::None)?, &scene, Some(MARGIN)).map_err(failed)),
                )),
                None => units.push((name, shader.map(|shader| Unit { text: shader.text, ..Unit::default() }))),
            }
        }
    }
    let check = |unit: &std::result::Result<Unit, Verdict>| {
        unit.as_ref().map_or_else(Clone::clone, |unit| toolchain.check(&[unit]).into())
    };
    let checked = in_parallel(&units, |(name, unit)| (name.clone(), check(unit)));
    Ok([run_all(toolchain, trials, 1), checked].concat())
}

/// Odd seeds are optimised, so that they have phis and merged returns.
pub fn random(toolchain: &Toolchain, seeds: std::ops::Range<u64>) -> Verdicts {
    let one = |seed: u64| {
        let words: Vec<_> =
            (0..WORDS as u32).map(|at| (seed as u32 ^ at).wrapping_mul(0x9e37_79b9) >> (at % 4 * 10)).collect();
        let scene = json!({ "buffers": [{ "set": 0, "binding": 0, "type": "u32", "values": words }] });
        let optimization = if seed % 2 == 1 { Optimization::Speed } else { Optimization::None };
        let module =
            compile(Source::new("random.comp", generate(seed, Floats::Exact)), optimization).map_err(failed)?;
        trial(&translate(&module, &msl::Options::default())?, &module, &scene, None).map_err(failed)
    };
    run_all(toolchain, in_parallel(&Vec::from_iter(seeds), |&seed| (format!("seed {seed}"), one(seed))), BATCH)
}

/// `wrong.metal` must pass as it is, and fail with each change that its comments list as `// RIGHT => WRONG`.
pub fn wrong(toolchain: &Toolchain) -> Result<Verdicts> {
    let file = std::fs::read_to_string(workspace().join("xtask/metal/wrong.metal"))?;
    let (changes, text): (Vec<_>, Vec<_>) = file.lines().partition(|line| line.starts_with("//"));
    let (text, folder) = (text.join("\n"), tempfile::tempdir()?);
    let attempt = |name: usize, text: String| -> Result {
        let driver = "main0(*(Data*)driver::Handle{0}, *(Data*)driver::Handle{0}, driver::Handle{0}, driver::Handle{0}, host::ids().index);\n";
        let (unit, program) =
            (Unit { text, driver: driver.into(), ..Unit::default() }, folder.path().join(name.to_string()));
        toolchain.check(&[&unit])?;
        toolchain.build(&[&unit], &program)?;
        // One group of two threads, and one object of one texel.
        let job: Vec<_> =
            [1u32, 1, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0].iter().flat_map(|word| word.to_le_bytes()).collect();
        Toolchain::run(&program, 0, &job).map(drop)
    };
    attempt(0, text.clone()).map_err(|error| format!("wrong.metal fails unchanged: {error}"))?;
    let changes: Vec<_> = (1..).zip(changes.iter().filter_map(|line| line[2..].trim().split_once(" => "))).collect();
    Ok(in_parallel(&changes, |&(number, (right, wrong))| {
        let is_caught = attempt(number, text.replacen(right, wrong, 1)).is_err();
        (wrong.into(), if is_caught { Verdict::Passed } else { Verdict::Failed("the stand-in accepts it".into()) })
    }))
}
