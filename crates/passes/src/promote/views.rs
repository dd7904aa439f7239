//! The source variables that live in a promoted variable. Each gets a record wherever the value changes.

use chiaro_base::IdMap;
use chiaro_ir::debug::{LocationId, Record, State};
use chiaro_ir::{Editor, Id};
use chiaro_spirv::Op;
use smallvec::SmallVec;

/// A variable that is passed by reference has a view for each call. Further ones are optimised out.
const MOST_VIEWS: usize = 8;

struct View {
    record: Record,
    /// In the scope of the declaration, and on no line.
    nowhere: LocationId,
    /// The block that declared it last.
    block: usize,
}

#[derive(Default)]
pub(super) struct Views {
    views: Vec<View>,
    of_variable: IdMap<Id, Option<u32>>,
    lists: Vec<SmallVec<[u32; 2]>>,
}

fn state_of(ir: &Editor, value: Option<Id>) -> State {
    value.filter(|&value| ir[value].op != Op::Undef).map_or(State::Unavailable, State::Value)
}

impl Views {
    /// Turns `marker`, which says that something lives in `variable`, into a record of its present `value`.
    pub fn declare(
        &mut self,
        ir: &mut Editor,
        marker: Id,
        record: Record,
        variable: Id,
        value: Option<Id>,
        block: usize,
    ) {
        let list = *self.of_variable[variable].get_or_insert_with(|| {
            self.lists.push(SmallVec::new());
            self.lists.len() as u32 - 1
        });
        let (list, paths) = (&mut self.lists[list as usize], &ir.debug.paths);
        let is_same = |other: &Record| {
            (other.variable, other.inlined_at, &paths[other.path])
                == (record.variable, record.inlined_at, &paths[record.path])
        };
        if let Some(&known) = list.iter().find(|&&view| is_same(&self.views[view as usize].record)) {
            self.views[known as usize].block = block;
        } else if list.len() < MOST_VIEWS {
            let location = ir[marker].location;
            list.push(self.views.len() as u32);
            self.views.push(View { record, nowhere: crate::build::without_line(ir, location), block });
        } else {
            return ir.restate(marker, State::Unavailable);
        }
        ir.restate(marker, state_of(ir, value));
    }

    fn of(&self, variable: Id) -> impl Iterator<Item = &View> {
        let list = self.of_variable[variable].map_or(&[][..], |list| &self.lists[list as usize]);
        list.iter().map(|&view| &self.views[view as usize])
    }

    /// Notes that `store` has given `variable` a new value.
    #[inline]
    pub fn store(&self, ir: &mut Editor, variable: Id, value: Id, store: Id, code: &mut Vec<Id>) {
        for view in self.of(variable) {
            let own = ir.debug.locations[ir[store].location];
            let is_in_frame = own.scope.is_some() && own.inlined_at == view.record.inlined_at;
            let (state, location) =
                (state_of(ir, Some(value)), if is_in_frame { ir[store].location } else { view.nowhere });
            code.push(ir.add_record(Record { state, ..view.record }, location));
        }
    }

    /// Notes that several values of `variable` meet, in `phi` if there is one. `is_visible` is given the block of a
    /// declaration.
    #[inline]
    pub fn join(
        &self,
        ir: &mut Editor,
        variable: Id,
        phi: Option<Id>,
        is_visible: impl Fn(usize) -> bool,
        code: &mut Vec<Id>,
    ) {
        for view in self.of(variable).filter(|view| is_visible(view.block)) {
            let state = state_of(ir, phi);
            code.push(ir.add_record(Record { state, ..view.record }, view.nowhere));
        }
    }
}
