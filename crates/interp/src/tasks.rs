//! Divides a run into tasks that cannot see one another, and joins what they did in a fixed order.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::machine::{Machine, Pause};
use crate::program::Program;
use crate::{Observer, Outcome, Settings, Stop};

/// The division must not depend on the number of threads, or a shader with a race would give different results.
const MOST_TASKS: u64 = 64;

/// Subgroups take turns of this many steps, so that one may wait for another in a loop.
pub const TURN: u64 = 1 << 16;

/// Which subgroup of a task runs next. It is plain data, so a task can be stopped and copied at any point.
pub trait Schedule {
    /// Takes the machine's subgroup, which has paused unless the task is only starting, and gives it the next. `false` if
    /// the task is done.
    fn turn(&mut self, machine: &mut Machine<'_>, pause: Option<Pause>) -> bool;
}

/// How units are shared among tasks. A unit is a workgroup, a subgroup of vertices, or two rows of pixels.
#[derive(Clone, Copy)]
pub struct Division {
    units: u64,
    share: u64,
}

impl Division {
    pub fn new(program: &Program<'_>, units: u64) -> Self {
        Self { units, share: if program.is_serial { units } else { units.div_ceil(MOST_TASKS) }.max(1) }
    }

    pub fn tasks(self) -> usize {
        self.units.div_ceil(self.share) as usize
    }

    pub fn units_of(self, task: usize) -> Range<u64> {
        let start = task as u64 * self.share;
        start..self.units.min(start.saturating_add(self.share))
    }

    pub fn task_of(self, unit: u64) -> usize {
        (unit / self.share) as usize
    }
}

/// Runs a task to its end, or to the step limit.
fn complete(
    machine: &mut Machine<'_>,
    schedule: &mut impl Schedule,
    most_steps: u64,
    mut observer: Option<&mut dyn Observer>,
) {
    let mut pause = None;
    while schedule.turn(machine, pause) {
        let limit = machine.started.saturating_add(most_steps);
        let deadline = limit.min(machine.clock + TURN);
        pause = match &mut observer {
            None => machine.resume(deadline, |_, _| false),
            Some(observer) => machine.resume(deadline, |machine, is_before| {
                is_before.then(|| observer.observe(&Stop { machine }));
                false
            }),
        };
        if machine.clock > limit && pause != Some(Pause::Finished) {
            return machine.give_up(most_steps);
        }
    }
}

/// Runs the schedule that `start` gives for each part of `0..units`, and adds what it did to `outcome`. Tasks after one
/// that fails count for nothing.
pub fn run<Task: Schedule, Output: Send + Sync>(
    program: &Program<'_>,
    settings: &Settings<'_>,
    mut observer: Option<&mut dyn Observer>,
    outcome: &mut Outcome,
    units: u64,
    start: impl Fn(Range<u64>) -> Task + Sync,
    finish: impl Fn(Task) -> Output + Sync,
) -> Vec<Output> {
    let (division, most_steps) = (Division::new(program, units), settings.most_steps);
    let results: Vec<_> = (0..division.tasks()).map(|_| OnceLock::new()).collect();
    let (buffers, first_failure) = (&outcome.buffers, AtomicUsize::new(usize::MAX));
    let task = |index: usize, observer: Option<&mut dyn Observer>| {
        if index > first_failure.load(Ordering::Relaxed) {
            return;
        }
        let (mut machine, mut schedule) = (Machine::new(program, buffers), start(division.units_of(index)));
        complete(&mut machine, &mut schedule, most_steps, observer);
        if machine.outcome.failure.is_some() {
            first_failure.fetch_min(index, Ordering::Relaxed);
        }
        _ = results[index].set((machine.memory.changes, machine.outcome, finish(schedule)));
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
