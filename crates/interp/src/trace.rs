//! What a replay tells its debugger.

use rustc_hash::FxHashMap;

use crate::machine::Machine;
use crate::registers::Mask;
use crate::{Extent, FaultKind, Invocation, Message};

/// What the last step did.
#[derive(Clone, Debug)]
pub enum Event {
    /// An invocation reports each kind once for each instruction, and only its first NaN.
    Fault {
        kind: FaultKind,
        lane: usize,
        message: String,
    },
    /// A scalar in one of the extents of the [`Interest`](crate::Interest).
    Written {
        extent: usize,
        lane: usize,
        is_change: bool,
    },
    Printed(Message),
    /// A subgroup of pixels has ended, and these passed the tests.
    Shaded(Vec<Invocation>),
}

#[derive(Clone, Default)]
pub struct Trace {
    /// The steps of the task so far.
    pub ticks: u64,
    pub events: Vec<Event>,
    pub watched: Vec<Extent>,
    /// The lanes that have reported, by subgroup, kind and step.
    reported: FxHashMap<(u32, FaultKind, usize), Mask>,
}

impl Trace {
    pub fn start_unit(&mut self) {
        self.reported.clear();
    }
}

impl Machine<'_> {
    pub fn ticks(&self) -> u64 {
        self.trace.as_ref().map_or(0, |trace| trace.ticks)
    }

    pub fn trace_fault(&mut self, kind: FaultKind, lane: usize, message: impl FnOnce(&Self) -> String) {
        let Some(trace) = &mut self.trace else { return };
        let step = if kind == FaultKind::Nan { 0 } else { self.subgroup.next_step };
        let reported = trace.reported.entry((self.subgroup.index, kind, step)).or_default();
        if std::mem::replace(reported, *reported | 1 << lane) >> lane & 1 == 0 {
            self.tell(Event::Fault { kind, lane, message: message(self) });
        }
    }

    /// Comes before a write to a buffer, or else to shared memory.
    #[inline]
    pub fn trace_write(&mut self, buffer: Option<usize>, offset: usize, size: usize, bits: u64, lane: usize) {
        if self.trace.as_ref().is_some_and(|trace| !trace.watched.is_empty()) {
            self.check_watched(buffer, offset, size, bits, lane);
        }
    }

    #[cold]
    fn check_watched(&mut self, buffer: Option<usize>, offset: usize, size: usize, bits: u64, lane: usize) {
        let Some(Trace { watched, events, .. }) = &mut self.trace else { return };
        for (extent, _) in watched.iter().enumerate().filter(|(_, extent)| extent.overlaps(buffer, offset, size)) {
            let old = match buffer {
                Some(buffer) => self.memory.read(buffer, offset, size),
                None => self.shared.read(offset, size),
            };
            events.push(Event::Written { extent, lane, is_change: old != Some(bits & u64::MAX >> (64 - 8 * size)) });
        }
    }

    fn tell(&mut self, event: Event) {
        if let Some(trace) = &mut self.trace {
            trace.events.push(event);
        }
    }
}
