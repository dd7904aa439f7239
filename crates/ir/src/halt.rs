//! Where a debugger may halt. The optimiser keeps records true at each such place.

use chiaro_spirv::Op;

use crate::debug::{FileId, InliningId, State};
use crate::{Id, Module, RECORD};

pub fn does_work(op: Op) -> bool {
    let declares = matches!(op, RECORD | Op::Function | Op::FunctionParameter | Op::Variable | Op::Undef);
    !declares && !matches!(op, Op::Phi | Op::SelectionMerge | Op::LoopMerge)
}

impl Module {
    /// The line of an instruction, in its frame.
    fn line_of(&self, id: Id) -> Option<(FileId, u32, Option<InliningId>)> {
        let location = self.debug.locations[self[id].location];
        location.range.map(|range| (range.start.file, range.start.line, location.inlined_at))
    }

    /// The records with which lines start in the `code` of a block, where the optimiser has removed an assignment and
    /// left work that follows on its line. A debugger halts there, since a line is entered before it assigns.
    pub fn leading_assignments(&self, code: impl Iterator<Item = Id>) -> impl Iterator<Item = Id> {
        let (mut current, mut first_record) = (None, None);
        code.filter_map(move |id| {
            let (line, works) = (self.line_of(id)?, does_work(self[id].op));
            let assigns = self.is_assignment(id);
            if (assigns || works) && current.replace(line) != Some(line) {
                first_record = assigns.then_some(id);
            }
            first_record.take_if(|_| works)
        })
    }

    /// Whether `id` is a record of a value that has a line, other than the one with which its variable comes to be.
    pub fn is_assignment(&self, id: Id) -> bool {
        self.record(id).zip(self.debug.locations[self[id].location].range).is_some_and(|(record, range)| {
            let declared = self.debug.variables[record.variable].declaration.position;
            !matches!(record.state, State::Memory(_)) && declared != Some(range.start)
        })
    }
}
