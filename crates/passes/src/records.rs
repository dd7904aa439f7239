//! Keeping records true, and few, when the values that they name go.

use chiaro_base::IdMap;
use chiaro_ir::debug::{LocationId, Record, State, VariableId};
use chiaro_ir::{Block, Editor, Id, Operand};
use chiaro_spirv::Op;
use smallvec::SmallVec;

use crate::build::{operand, part_count, type_of};

/// The instructions that are looked through for the parts of one value.
const MOST_STEPS: usize = 16;
const MOST_PARTS: u32 = 64;

/// Adds the record `marker` to `code`. If its value is dead, it is followed by records of the parts that are not.
#[inline]
pub(crate) fn salvage(ir: &mut Editor, marker: Id, is_dead: impl Fn(Id) -> bool, code: &mut Vec<Id>) {
    code.push(marker);
    let Some(record) = ir.current_record(marker).filter(|record| record.state.id().is_some_and(&is_dead)) else {
        return;
    };
    ir.restate(marker, State::Unavailable);
    if let State::Value(value) = record.state {
        let location = ir[marker].location;
        Salvager { ir, is_dead, record, location, code, steps: MOST_STEPS }.describe(value, &[]);
    }
}

struct Salvager<'a, 'module, IsDead> {
    ir: &'a mut Editor<'module>,
    is_dead: IsDead,
    record: Record,
    location: LocationId,
    code: &'a mut Vec<Id>,
    steps: usize,
}

impl<IsDead: Fn(Id) -> bool> Salvager<'_, '_, IsDead> {
    fn note(&mut self, path: &[u32], state: State) {
        self.code.push(self.ir.record_of_part(self.record, path, state, self.location));
    }

    /// Describes what it can of the part at `path`, which is unavailable so far.
    fn describe(&mut self, value: Id, path: &[u32]) {
        let op = self.ir[value].op;
        if !(self.is_dead)(value) && op != Op::Undef {
            return self.note(path, State::Value(value));
        }
        let Some(steps) = self.steps.checked_sub(1) else { return };
        self.steps = steps;
        let within = |indices: &[Operand]| -> SmallVec<[u32; 8]> {
            path.iter().copied().chain(indices.iter().filter_map(|index| index.as_literal())).collect()
        };
        let count = part_count(self.ir, type_of(self.ir, value)).filter(|&count| count <= MOST_PARTS);
        match op {
            Op::CompositeConstruct if count == Some(self.ir.operands(value).len() as u32) => {
                for index in 0..count.unwrap_or(0) {
                    self.describe(operand(self.ir, value, index as usize), &within(&[Operand::Literal(index)]));
                }
            }
            Op::CompositeInsert if count.is_some() => {
                let (part, whole, inner) =
                    (operand(self.ir, value, 0), operand(self.ir, value, 1), within(&self.ir.operands(value)[2..]));
                self.describe(whole, path);
                self.note(&inner, State::Unavailable);
                self.describe(part, &inner);
            }
            _ => {}
        }
    }
}

/// The extractions and stores of one assignment to a split variable share a line. Where some stores have become records,
/// those go behind the rest, so that a debugger which halts at the first of the rest finds no variable half written.
pub(crate) fn sink_parts(ir: &Editor, block: &mut Block) {
    let is_part = |id: Id| {
        let is_value = |record: &Record| !matches!(record.state, State::Memory(_));
        matches!(ir[id].op, Op::Store | Op::CompositeExtract) || ir.record(id).is_some_and(is_value)
    };
    let location = |id: Id| ir.debug.locations[ir[id].location];
    let mut rest = &mut block.instructions[..];
    while let Some(&mut first) = rest.first_mut() {
        // A part that was split again has left stores without a line among them.
        let shared = [location(first), location(first).without_line()];
        let length = rest.iter().take_while(|&&id| is_part(id) && shared.contains(&location(id))).count();
        let run;
        (run, rest) = rest.split_at_mut(length.max(1));
        run.sort_by_key(|&id| ir.record(id).is_some());
    }
}

/// Drops records that another overrides before a debugger can halt.
#[derive(Default)]
pub(crate) struct Pruner {
    /// Counts the runs of records.
    run: u32,
    /// The next record of each variable that stays, and its run.
    next: IdMap<VariableId, Option<(u32, Record)>>,
}

impl Pruner {
    pub fn prune(&mut self, ir: &Editor, block: &mut Block) {
        block.instructions.reverse();
        block.instructions.retain(|&id| {
            let Some(&record) = ir.record(id) else {
                self.run += 1;
                return true;
            };
            let paths = &ir.debug.paths;
            let is_overridden = self.next[record.variable].is_some_and(|(run, next)| {
                run == self.run
                    && next.inlined_at == record.inlined_at
                    && paths[record.path].starts_with(&paths[next.path])
            });
            if !is_overridden {
                self.next[record.variable] = Some((self.run, record));
                // Any may come to lead its line, if only when the module is optimised again.
                self.run += u32::from(ir.is_assignment(id));
            }
            !is_overridden
        });
        block.instructions.reverse();
    }
}
