//! Moving through a run: forwards by executing, and backwards by executing again from a checkpoint.

use chiaro_interp::{Event, Interest, Replay, Run};

use crate::{Error, Monitor, Result};

/// The ticks between two looks at the monitor. Checkpoints stand on multiples of it.
const STRIDE: u64 = 1 << 17;
/// Checkpoints are a tick apart for every so many of their bytes, so that making them takes a fixed share of the time.
const BYTES_PER_TICK: usize = 8;
const MOST_CHECKPOINTS: usize = 64;
const MOST_BYTES: usize = 256 << 20;

/// As the end of a scan: that of the task.
pub const END: u64 = u64::MAX;

pub const NO_INTEREST: Interest<'static> = Interest { instructions: &|_| false, invocation: None, extents: &[] };

struct Checkpoint<'a> {
    replay: Replay<'a>,
    bytes: usize,
}

impl Checkpoint<'_> {
    fn time(&self) -> (usize, u64) {
        (self.replay.task, self.replay.tick())
    }
}

pub struct Timeline<'a> {
    run: &'a Run<'a>,
    monitor: &'a dyn Monitor,
    most_steps: u64,
    /// In the order of time.
    checkpoints: Vec<Checkpoint<'a>>,
}

impl<'a> Timeline<'a> {
    pub fn new(run: &'a Run<'a>, monitor: &'a dyn Monitor, most_steps: u64) -> Self {
        Self { run, monitor, most_steps, checkpoints: Vec::new() }
    }

    /// The latest state at hand that is not after `tick`.
    pub fn restore(&mut self, task: usize, tick: u64) -> Result<Replay<'a>> {
        if let Some(checkpoint) = self.latest(task, tick) {
            return Ok(checkpoint.replay.clone());
        }
        while let Some(earlier) = self.run.prerequisite(task) {
            self.seek(earlier, END)?;
        }
        self.run.start(task).map_err(Error::new)
    }

    fn latest(&self, task: usize, tick: u64) -> Option<&Checkpoint<'a>> {
        self.checkpoints.iter().rfind(|checkpoint| checkpoint.replay.task == task && checkpoint.replay.tick() <= tick)
    }

    pub fn seek(&mut self, task: usize, tick: u64) -> Result<Replay<'a>> {
        let mut replay = self.restore(task, tick)?;
        self.scan(&mut replay, tick, &NO_INTEREST, |_, _| None::<()>)?;
        Ok(replay)
    }

    /// Advances until `visit` has an answer, or else to `until`. `visit` sees at least every point of interest. The step
    /// limit only holds on the way to [`END`], since any other tick has been reached before.
    pub fn scan<T>(
        &mut self,
        replay: &mut Replay<'a>,
        until: u64,
        interest: &Interest<'_>,
        mut visit: impl FnMut(&Replay<'a>, Vec<Event>) -> Option<T>,
    ) -> Result<Option<T>> {
        let origin = replay.clock().end;
        while !replay.is_done() && replay.tick() < until {
            let boundary = (replay.tick() + 1).next_multiple_of(STRIDE);
            let events = replay.advance(until.min(boundary), interest);
            if let found @ Some(_) = visit(replay, events) {
                return Ok(found);
            }
            if replay.tick() == boundary {
                self.keep(replay, until - boundary <= STRIDE);
                if until == END && replay.clock().end - replay.clock().start.max(origin) > self.most_steps {
                    return Err(Error::StepLimit(self.most_steps));
                }
            }
            if (replay.tick() == boundary || replay.is_done()) && self.monitor.is_interrupted() {
                return Err(Error::Interrupted);
            }
        }
        Ok(None)
    }

    /// The last answer that `visit` has in a task, up to and with the tick `until`. It sees the stretches between
    /// checkpoints from the last to the first, and each of them forwards.
    pub fn scan_back<T>(
        &mut self,
        task: usize,
        mut until: u64,
        interest: &Interest<'_>,
        mut visit: impl FnMut(&Replay<'a>, Vec<Event>) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut last = None;
        while until > 0 && last.is_none() {
            let mut replay = self.restore(task, until - 1)?;
            let start = replay.tick();
            self.scan(&mut replay, until, interest, |replay, events| {
                last = visit(replay, events).or(last.take());
                None::<()>
            })?;
            until = start;
        }
        Ok(last)
    }

    /// One that `is_near` to where a scan ends is always kept, since one step back is often followed by another.
    fn keep(&mut self, replay: &Replay<'a>, is_near: bool) {
        let (time @ (task, tick), bytes) = ((replay.task, replay.tick()), replay.bytes());
        let previous = self.latest(task, tick).map_or(0, |checkpoint| checkpoint.replay.tick());
        if tick - previous <= if is_near { 0 } else { (bytes / BYTES_PER_TICK) as u64 } || replay.is_done() {
            return;
        }
        let index = self.checkpoints.partition_point(|checkpoint| checkpoint.time() < time);
        self.checkpoints.insert(index, Checkpoint { replay: replay.clone(), bytes });
        let total =
            |checkpoints: &[Checkpoint<'_>]| checkpoints.iter().map(|checkpoint| checkpoint.bytes).sum::<usize>();
        while self.checkpoints.len() > MOST_CHECKPOINTS
            || self.checkpoints.len() > 1 && total(&self.checkpoints) > MOST_BYTES
        {
            self.checkpoints.remove(self.least_useful(time));
        }
    }

    /// One of another task, or else the one whose loss leaves the smallest gap for its distance. Going back then costs in
    /// proportion to how far it goes.
    fn least_useful(&self, (task, now): (usize, u64)) -> usize {
        let worth = |index: usize| {
            let (own_task, tick) = self.checkpoints[index].time();
            let previous = self.latest(task, tick - 1).map_or(0, |checkpoint| checkpoint.replay.tick());
            if own_task == task { (tick - previous) as f64 / tick.abs_diff(now) as f64 } else { 0.0 }
        };
        (0..self.checkpoints.len()).min_by(|&a, &b| worth(a).total_cmp(&worth(b))).unwrap_or(0)
    }
}
