//! Many shaders at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use chiaro::Stage;

/// What a main thread usually has. A release build needs an eighth of it, but a debug build's frames are larger.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on each job, on all cores, and returns the results in order. One job starts no thread.
pub fn map<Job: Sync, Output: Send>(jobs: &[Job], work: impl Fn(&Job) -> Output + Sync) -> Vec<Output> {
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        Some((index, work(jobs.get(index)?)))
    };
    let drain = || std::iter::from_fn(take).collect::<Vec<_>>();
    let threads =
        if jobs.len() > 1 { thread::available_parallelism().map_or(1, usize::from).min(jobs.len()) } else { 1 };
    let mut results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (1..threads).filter_map(start).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Divides `inputs` into what is compiled together: with `link`, those of one stage; otherwise each alone.
pub fn units<Input>(inputs: &[Input], link: bool, stage: impl Fn(&Input) -> Option<Stage>) -> Vec<Vec<&Input>> {
    let mut units: Vec<Vec<&Input>> = Vec::new();
    for input in inputs {
        let shared = stage(input).filter(|_| link);
        match shared.and_then(|shared| units.iter().position(|unit| stage(unit[0]) == Some(shared))) {
            Some(index) => units[index].push(input),
            None => units.push(vec![input]),
        }
    }
    units
}
