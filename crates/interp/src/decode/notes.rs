//! What lanes remember for a debugger. It is kept in registers, so it follows each lane's own path, and a copy of a
//! subgroup has it too.

use chiaro_eval::Scalar;
use chiaro_ir::debug::State;
use chiaro_ir::{Function, Id};

use super::{Audience, Decoder};
use crate::program::{Note, Step};
use crate::report::Result;

impl Decoder<'_> {
    /// Comes before each instruction.
    pub(super) fn observe(&mut self) -> Result {
        match (self.audience, self.program.trails[self.current]) {
            (Audience::Nobody, _) => return Ok(()),
            (Audience::Debugger(marks), Some(trail)) if marks[self.current] => {
                let (earlier, later, mark) = (trail.part(0, 1), trail.part(1, 1), self.current.index() as u64 + 1);
                self.emit(move |machine| {
                    machine.subgroup.registers.copy(earlier, later);
                    machine.subgroup.registers.splat(later, mark);
                })?;
            }
            _ => {}
        }
        self.push(Step::Observe);
        Ok(())
    }

    pub(super) fn start_trail(&mut self, function: &Function) -> Result {
        let Audience::Debugger(_) = self.audience else { return Ok(()) };
        let trail = self.allocate(2, Scalar::U64)?;
        for &id in function.blocks.iter().flat_map(|block| &block.instructions) {
            self.program.trails[id] = Some(trail);
        }
        self.emit(move |machine| machine.subgroup.registers.splat(trail, 0))
    }

    /// A debug record. Its value is copied, since a loop may compute that anew while the record still holds.
    pub(super) fn note(&mut self) -> Result {
        let (module, id) = (self.module, self.current);
        let (Audience::Debugger(_), Some(record)) = (self.audience, module.record(id)) else { return Ok(()) };
        // What the interpreter cannot hold is as good as unavailable.
        let source = record.state.id().and_then(|value| self.register(value).ok());
        let shape = |id: Id| {
            let record = module.record(id)?;
            let ty = record.state.id().map(|value| module[value].ty);
            Some((&module.debug.paths[record.path], ty, matches!(record.state, State::Memory(_))))
        };
        let is_alike = |note: &&Note| shape(note.like) == shape(id) && note.value.is_some() == source.is_some();
        let known = self.program.notes.entry(record.variable).or_default().iter().rfind(is_alike).copied();
        let Note { header, value, .. } = match known {
            Some(note) => note,
            None => {
                let value = source.map(|source| self.allocate(source.count, source.scalar)).transpose()?;
                let note = Note { like: id, header: self.allocate(2, Scalar::U64)?, value };
                self.program.notes.entry(record.variable).or_default().push(note);
                note
            }
        };
        self.emit(move |machine| {
            let (tick, registers) = (machine.ticks(), &mut machine.subgroup.registers);
            registers.splat(header.part(0, 1), tick);
            registers.splat(header.part(1, 1), id.index() as u64);
            value.zip(source).into_iter().for_each(|(value, source)| registers.copy(value, source));
        })
    }

    /// A subgroup's registers may have served another before it.
    pub(super) fn forget_notes(&mut self) -> Result {
        let ticks: Vec<_> = self.program.notes.values().flatten().map(|note| note.header.part(0, 1)).collect();
        if ticks.is_empty() {
            return Ok(());
        }
        self.emit(move |machine| ticks.iter().for_each(|&tick| machine.subgroup.registers.splat(tick, 0)))
    }
}
