//! A workgroup's shared memory, which remembers who touched it last in order to find races.

use crate::memory::{read_scalar, write_scalar};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// One access. Time advances at each barrier, and 0 is never.
#[derive(Clone, Copy, Default)]
pub struct Touch {
    time: u64,
    /// The local index.
    pub invocation: u32,
    pub step: u32,
}

/// Two readers are enough: at least one of them is not the invocation that writes next.
#[derive(Clone, Copy, Default)]
struct History {
    write: Touch,
    atomic: Touch,
    reads: [Touch; 2],
}

#[derive(Clone, Default)]
pub struct Shared {
    bytes: Vec<u8>,
    /// One for each granule, which is as large as the smallest scalar.
    histories: Vec<History>,
    granule_shift: u32,
    lanes: u32,
    now: u64,
    started: u64,
    /// The time after the last barrier, of the workgroup and of each subgroup.
    synchronized: u64,
    subgroups: Vec<u64>,
}

impl Shared {
    pub fn new(bytes: usize, granule: u32, lanes: u32) -> Self {
        let histories = vec![History::default(); bytes.div_ceil(granule as usize)];
        Self { bytes: vec![0; bytes], histories, granule_shift: granule.ilog2(), lanes, ..Self::default() }
    }

    /// What it takes of the host's memory.
    pub fn bytes(&self) -> usize {
        self.bytes.len() + size_of_val(&self.histories[..])
    }

    /// The ranges in `zeroed` count as written.
    pub fn start_workgroup(&mut self, subgroups: usize, zeroed: &[std::ops::Range<usize>]) {
        self.bytes.fill(0);
        self.subgroups.resize(subgroups, 0);
        self.barrier();
        self.started = self.now;
        for range in zeroed {
            let granules = range.start >> self.granule_shift..range.end >> self.granule_shift;
            self.histories[granules].iter_mut().for_each(|history| history.write.time = self.now);
        }
        self.barrier();
    }

    pub fn barrier(&mut self) {
        self.now += 1;
        self.synchronized = self.now;
    }

    pub fn subgroup_barrier(&mut self, subgroup: usize) {
        self.now += 1;
        self.subgroups.get_mut(subgroup).into_iter().for_each(|time| *time = self.now);
    }

    /// Notes an access to bytes that exist, and returns an earlier one that it races with.
    #[inline]
    pub fn touch(
        &mut self,
        offset: usize,
        size: usize,
        access: Access,
        invocation: u32,
        step: u32,
    ) -> Option<(Access, Touch)> {
        let (lanes, new) = (self.lanes, Touch { time: self.now, invocation, step });
        let races = |old: &Touch| {
            let is_ordered = || {
                let subgroup = invocation / lanes;
                old.invocation / lanes == subgroup && old.time < self.subgroups[subgroup as usize]
            };
            old.time >= self.synchronized && old.invocation != invocation && !is_ordered()
        };
        let mut race = None;
        for history in &mut self.histories[offset >> self.granule_shift..=(offset + size - 1) >> self.granule_shift] {
            let History { write, atomic, reads: [first, second] } = &*history;
            let earlier =
                [(Access::Write, write), (Access::Atomic, atomic), (Access::Read, first), (Access::Read, second)];
            let conflicts = |(kind, old): &(Access, &Touch)| (*kind != access || access == Access::Write) && races(old);
            race = race.or(earlier.into_iter().find(conflicts).map(|(kind, old)| (kind, *old)));
            match access {
                Access::Write => history.write = new,
                Access::Atomic => history.atomic = new,
                Access::Read if history.reads[0].invocation == invocation => history.reads[0] = new,
                // A reader from another subgroup is the better witness, as fewer barriers excuse it.
                Access::Read if history.reads[0].invocation ^ invocation < lanes && races(second) => {
                    history.reads[0] = new
                }
                Access::Read => history.reads = [new, history.reads[0]],
            }
        }
        race
    }

    pub fn contains(&self, offset: u64, size: usize) -> bool {
        offset.checked_add(size as u64).is_some_and(|end| end <= self.bytes.len() as u64)
    }

    /// `None` if nothing has been written there.
    #[inline]
    pub fn read(&self, offset: usize, size: usize) -> Option<u64> {
        let history = &self.histories[offset >> self.granule_shift];
        (history.write.time.max(history.atomic.time) >= self.started)
            .then(|| read_scalar(&self.bytes[offset..][..size]))
    }

    pub fn write(&mut self, offset: usize, size: usize, bits: u64) {
        write_scalar(&mut self.bytes[offset..][..size], bits);
    }
}
