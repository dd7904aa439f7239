//! How much debug information outlives optimisation, and what it costs.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use chiaro_ir::Module;
use chiaro_ir::debug::{Home, State};
use chiaro_passes::{Goal, optimize};
use serde_json::Value;

use super::suite::{cases, compile};
use crate::trial::case::drop_in;
use crate::{Result, shared};

const EVERY: usize = 10;
const REPEATS: usize = 5;

/// Prints the figures for every tenth case of a suite of `score` that asks for `-O`.
pub fn debug_information(suite: &str, chiaro: &Path) -> Result {
    let unpacked = Command::new(shared().join("tools/unpack")).arg(shared().join("corpus").join(suite)).output()?;
    let files = String::from_utf8(unpacked.stdout)?;
    let is_optimized = |case: &&Value| case["args"].as_array().is_some_and(|flags| flags.contains(&"-O".into()));
    let (mut locals, mut with_value, mut times) = (0, 0, [Duration::ZERO; 2]);
    for case in cases(suite)?.iter().step_by(EVERY).filter(is_optimized) {
        let compile = |flags: &[&str]| compile(drop_in(chiaro, case), Path::new(files.trim()), case, flags);
        let module = compile(&["-gVS", "-o"])?;
        let records = module.code().filter_map(|id| module.record(id));
        with_value += records
            .filter(|record| record.state != State::Unavailable)
            .map(|record| record.variable)
            .collect::<HashSet<_>>()
            .len();
        locals += module
            .debug
            .variables
            .values()
            .iter()
            .filter(|variable| matches!(variable.home, Home::Local { .. }))
            .count();
        times[0] += time(&compile(&["-O0", "-o"])?);
        times[1] += time(&compile(&["-O0", "-gVS", "-o"])?);
    }
    println!(
        "{with_value} of {locals} locals keep a value somewhere: {:.1}%",
        100.0 * with_value as f64 / locals as f64
    );
    println!(
        "the passes take {:.1?}, and {:.1?} with debug information: {:.2}x",
        times[0],
        times[1],
        times[1].div_duration_f64(times[0])
    );
    Ok(())
}

fn time(module: &Module) -> Duration {
    let once = |_| {
        let (mut module, started) = (module.clone(), Instant::now());
        optimize(&mut module, Goal::Speed);
        started.elapsed()
    };
    (0..REPEATS).map(once).min().unwrap_or_default()
}
