//! Runs kernels of llama.cpp in `chiaro run`, and compares them with plain computations of the same results.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::{Result, shared};

const ROWS: usize = 5;
const COLUMNS: usize = 608;
/// Of the largest result.
const TOLERANCE: f64 = 1e-5;

/// The name of a case of the `ggml` suite, a scene without expectations, and what `data_d` must then hold.
type Kernel = (&'static str, Value, Vec<f64>);

/// Returns how many agree, and what is wrong with each of the others.
pub fn compare(chiaro: &Path) -> Result<(usize, Vec<String>)> {
    let (suite, scratch) = (shared().join("corpus/ggml"), tempfile::tempdir()?);
    let sources = String::from_utf8(Command::new(shared().join("tools/unpack")).arg(&suite).output()?.stdout)?;
    let cases = std::fs::read_to_string(suite.join("cases.jsonl"))?;
    let cases: Vec<Value> = cases.lines().map(serde_json::from_str).collect::<serde_json::Result<_>>()?;
    let (module, scene_file) = (scratch.path().join("kernel.spv"), scratch.path().join("scene.json"));
    let (mut passed, mut failures) = (0, Vec::new());
    for (name, mut scene, expected) in [soft_max(), rms_norm(), matrix_times_vector()] {
        let margin = TOLERANCE * expected.iter().fold(0.0, |most, value| value.abs().max(most));
        scene["expect"] = json!([{ "name": "data_d", "value": expected, "abs": margin }]);
        std::fs::write(&scene_file, scene.to_string())?;
        let case =
            cases.iter().find(|case| case["name"].as_str().is_some_and(|own| own.rsplit('/').next() == Some(name)));
        let arguments = case.and_then(|case| case["args"].as_array()).ok_or(format!("the suite has no `{name}`"))?;
        let arguments = arguments.iter().filter_map(Value::as_str);
        let mut compile = Command::new(chiaro);
        compile.arg("glslc").args(arguments).arg("-g").arg("-o").arg(&module).current_dir(sources.trim());
        let mut run = Command::new(chiaro);
        run.arg("run").arg(&module).arg("--scene").arg(&scene_file).arg("--strict");
        match [compile.output()?, run.output()?].iter().find(|output| !output.status.success()) {
            Some(output) => failures.push(format!("{name}: {}", String::from_utf8_lossy(&output.stderr))),
            None => passed += 1,
        }
    }
    Ok((passed, failures))
}

/// Numbers from -4 to 4 that are exact in every float format that the kernels use.
fn numbers(count: usize, seed: usize) -> Vec<f64> {
    (0..count).map(|index| ((index * 7919 + seed) * (index + 13) % 257) as f64 / 32.0 - 4.0).collect()
}

fn soft_max() -> Kernel {
    let (input, scale) = (numbers(ROWS * COLUMNS, 1), 0.75);
    let row = |row: &[f64]| {
        let sum: f64 = row.iter().map(|x| (x * scale).exp()).sum();
        row.iter().map(|x| (x * scale).exp() / sum).collect::<Vec<_>>()
    };
    let scene = json!({
        "groups": [ROWS],
        "constants": { "0": 32 },
        "push": { "KX": COLUMNS, "ne00": COLUMNS, "ne01": ROWS, "ne02": 1, "scale": scale, "nrows_x": ROWS },
        "buffers": { "data_a": input, "data_d": { "count": input.len() } },
    });
    ("soft_max_f32", scene, input.chunks(COLUMNS).flat_map(row).collect())
}

fn rms_norm() -> Kernel {
    let (input, epsilon) = (numbers(ROWS * COLUMNS, 2), 0.125);
    let row = |row: &[f64]| {
        let mean = row.iter().map(|x| x * x).sum::<f64>() / COLUMNS as f64;
        row.iter().map(|x| x / (mean + epsilon).sqrt()).collect::<Vec<_>>()
    };
    let scene = json!({
        "groups": [ROWS],
        "push": { "ne00": COLUMNS, "nb01": COLUMNS, "ne10": 1, "ne11": 1, "ne12": 1, "ne13": 1, "param1": epsilon },
        "buffers": { "data_a": input, "data_d": { "count": input.len() } },
    });
    ("rms_norm_f32", scene, input.chunks(COLUMNS).flat_map(row).collect())
}

/// In the format Q4_0, 32 weights share a scale. Byte `i` holds weights `i` and `i + 16`, each 8 too high.
fn matrix_times_vector() -> Kernel {
    let (scales, vector) = (numbers(ROWS * COLUMNS / 32, 3), numbers(COLUMNS, 4));
    let level = |index: usize| (index * index / 7 + index) % 16;
    let weight = |index: usize| scales[index / 32] * (level(index) as f64 - 8.0);
    let expected =
        (0..ROWS).map(|row| (0..COLUMNS).map(|column| weight(row * COLUMNS + column) * vector[column]).sum());
    let block = |(block, scale): (usize, &f64)| {
        let byte = |index: usize| level(32 * block + index) | level(32 * block + index + 16) << 4;
        json!({ "d": scale, "qs": (0..8).map(|pair| byte(2 * pair) | byte(2 * pair + 1) << 8).collect::<Vec<_>>() })
    };
    let scene = json!({
        "groups": [ROWS],
        "constants": { "0": 32 },
        "push": { "ncols": COLUMNS, "stride_a": COLUMNS, "stride_b": COLUMNS, "stride_d": ROWS, "ne02": 1, "ne12": 1 },
        "buffers": {
            "data_a_packed16": scales.iter().enumerate().map(block).collect::<Vec<_>>(),
            "data_b_v4": vector,
            "data_d": { "count": ROWS },
        },
    });
    ("mul_mat_vec_q4_0_f32_f32", scene, expected.collect())
}
