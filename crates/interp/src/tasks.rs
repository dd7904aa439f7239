//! Divides a run into tasks that cannot see one another, and joins what they did in a fixed order.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::machine::Machine;
use crate::program::Program;
use crate::{Observer, Outcome, Settings};

/// The division must not depend on the number of threads, or a shader with a race would give different results.
const MOST_TASKS: u64 = 64;

/// Has `work` done on each part of `0..units`, and adds what it did to `outcome`. Tasks after one that fails count for
/// nothing.
pub fn run<Output: Send + Sync>(
    program: &Program<'_>,
    settings: &Settings<'_>,
    mut observer: Option<&mut dyn Observer>,
    outcome: &mut Outcome,
    units: u64,
    work: impl Fn(&mut Machine<'_>, Range<u64>) -> Output + Sync,
) -> Vec<Output> {
    let share = if program.is_serial { units } else { units.div_ceil(MOST_TASKS) }.max(1);
    let results: Vec<_> = (0..units.div_ceil(share)).map(|_| OnceLock::new()).collect();
    let (buffers, first_failure) = (&outcome.buffers, AtomicUsize::new(usize::MAX));
    let task = |index: usize, observer: Option<&mut dyn Observer>| {
        if index > first_failure.load(Ordering::Relaxed) {
            return;
        }
        let mut machine = Machine::new(program, buffers);
        machine.observer = observer.map(|observer| observer as _);
        let start = index as u64 * share;
        let output = work(&mut machine, start..units.min(start.saturating_add(share)));
        if machine.outcome.failure.is_some() {
            first_failure.fetch_min(index, Ordering::Relaxed);
        }
        _ = results[index].set((machine.memory.changes, machine.outcome, output));
    };
    if let (Some(spread), None, 2..) = (settings.spread, &observer, results.len()) {
        spread(results.len(), &|index| task(index, None));
    }
    for index in (0..results.len()).filter(|&index| results[index].get().is_none()) {
        task(index, observer.as_mut().map(|observer| &mut **observer as _));
    }
    let wanted = results.into_iter().take(first_failure.into_inner().saturating_add(1));
    let join = |(changes, part, output): (crate::memory::Changes, _, _)| {
        changes.apply(&mut outcome.buffers, &mut outcome.written);
        outcome.absorb(part);
        output
    };
    wanted.filter_map(OnceLock::into_inner).map(join).collect()
}
