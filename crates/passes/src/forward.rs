//! What memory is known to hold, along a run of blocks that can only follow one another.

use chiaro_base::IdMap;
use chiaro_ir::Id;

use crate::effects::Memory;

/// Time moves on with each write. What was learnt before the last write that may have touched it is out of date.
#[derive(Default)]
pub(crate) struct Contents {
    now: u32,
    /// For a pointer: its value, and when that was learnt.
    known: IdMap<Id, Option<(Id, u32)>>,
    variable_written: IdMap<Id, u32>,
    workgroup_written: u32,
    buffer_written: u32,
    all_written: u32,
}

impl Contents {
    pub fn get(&self, pointer: Id, memory: Memory) -> Option<Id> {
        let written = match memory {
            Memory::Own(variable) => self.variable_written[variable],
            Memory::Workgroup => self.workgroup_written,
            Memory::Buffer => self.buffer_written,
            Memory::Constant | Memory::Other | Memory::Volatile => return None,
        };
        self.known[pointer].filter(|&(_, learnt)| learnt >= written.max(self.all_written)).map(|(value, _)| value)
    }

    pub fn learn(&mut self, pointer: Id, value: Id) {
        self.known[pointer] = Some((value, self.now));
    }

    pub fn store(&mut self, pointer: Id, memory: Memory, value: Id) {
        self.now += 1;
        match memory {
            Memory::Own(variable) => self.variable_written[variable] = self.now,
            Memory::Workgroup => self.workgroup_written = self.now,
            // With robust access, a store beyond the end of a buffer is dropped, and a load from there gives zero.
            Memory::Buffer => return self.buffer_written = self.now,
            Memory::Constant | Memory::Other | Memory::Volatile => return self.forget_all(),
        }
        self.learn(pointer, value);
    }

    pub fn forget_shared(&mut self) {
        self.now += 1;
        (self.workgroup_written, self.buffer_written) = (self.now, self.now);
    }

    pub fn forget_all(&mut self) {
        self.now += 1;
        self.all_written = self.now;
    }
}
