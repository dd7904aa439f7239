//! Functions and their blocks.

use chiaro_spirv::Op;

use super::lines::Cursor;
use super::parse::{Raw, Role};
use super::{ReadError, Reader};
use crate::debug::LocationId;
use crate::{Block, Function, Id, RECORD, ends_block};

/// Whether `raw` becomes an instruction of a function.
fn is_code(raw: &Raw<'_>) -> bool {
    raw.role == Role::Code && !matches!(raw.op, Op::Line | Op::NoLine | Op::Nop | Op::FunctionEnd)
}

impl Reader<'_> {
    pub(super) fn functions(&mut self, code: &[Raw<'_>]) -> Result<(), ReadError> {
        // Operands may name what comes later, so every id is settled first. Records take theirs after all of these.
        let first = self.module.next_id().index();
        for (index, raw) in (first..).zip(code.iter().filter(|raw| is_code(raw))) {
            self.ids.extend(raw.result.map(|number| (number, Id::new(index))));
        }
        let mut cursor = Cursor::default();
        for raw in code {
            self.follow(&mut cursor, raw);
            if is_code(raw) {
                let location = if raw.op == Op::Label { LocationId::NONE } else { self.location(&mut cursor) };
                self.add(raw, location)?;
            }
        }
        let (mut ids, mut open) = ((first..).map(Id::new), None);
        cursor = Cursor::default();
        for raw in code {
            self.follow(&mut cursor, raw);
            let id = if is_code(raw) { ids.next() } else { self.record(&cursor, raw) };
            self.place(&mut open, raw, id)?;
        }
        match (open, code.last()) {
            (Some(_), Some(last)) => Err(last.error("the module ends inside a function")),
            _ => Ok(()),
        }
    }

    fn place(&mut self, open: &mut Option<Function>, raw: &Raw<'_>, id: Option<Id>) -> Result<(), ReadError> {
        match (raw.op, id, open.as_mut()) {
            (Op::Function, Some(id), None) => {
                let scope = raw.result.and_then(|number| self.described.definitions.get(&number)).copied();
                *open = Some(Function { id, parameters: Vec::new(), blocks: Vec::new(), scope });
            }
            (Op::FunctionEnd, _, Some(function)) => {
                function.blocks.iter_mut().for_each(|block| self.move_records(block));
                self.module.functions.extend(open.take());
            }
            (Op::FunctionParameter, Some(id), Some(function)) if function.blocks.is_empty() => {
                function.parameters.push(id);
            }
            (Op::Label, Some(label), Some(function)) => function.blocks.push(Block { label, instructions: Vec::new() }),
            (Op::Function | Op::FunctionParameter | Op::FunctionEnd, ..) => {
                return Err(raw.error("an instruction is out of place"));
            }
            (_, Some(id), function) => match function.and_then(|function| function.blocks.last_mut()) {
                Some(block) => block.instructions.push(id),
                // A non-semantic instruction may stand between functions, and may be left out.
                None if raw.op == Op::ExtInst => {}
                None => return Err(raw.error("an instruction stands outside any block")),
            },
            (_, None, _) => {}
        }
        Ok(())
    }

    /// Moves records behind a block's variables and phis, and ahead of its merge and terminator.
    fn move_records(&self, block: &mut Block) {
        let op = |id: &Id| self.module[*id].op;
        let ids = &mut block.instructions;
        let leading = ids.iter().take_while(|id| matches!(op(id), RECORD | Op::Variable | Op::Phi)).count();
        ids[..leading].sort_by_key(|id| op(id) == RECORD);
        let is_trailing = |op| matches!(op, RECORD | Op::SelectionMerge | Op::LoopMerge) || ends_block(op);
        let start = ids.len() - ids.iter().rev().take_while(|id| is_trailing(op(id))).count();
        ids[start..].sort_by_key(|id| op(id) != RECORD);
    }
}
