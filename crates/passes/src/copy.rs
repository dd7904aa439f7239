//! Copies of runs of blocks, for inlining and unrolling.

use chiaro_base::IdMap;
use chiaro_ir::debug::{LocationId, Record};
use chiaro_ir::{Block, Editor, Id};
use chiaro_spirv::Op;

#[derive(Default)]
pub(crate) struct Copier {
    copies: IdMap<Id, Option<Id>>,
    originals: Vec<Id>,
}

impl Copier {
    /// Forgets all copies so far.
    pub fn reset(&mut self) {
        self.originals.drain(..).for_each(|original| self.copies[original] = None);
    }

    /// Has copies use `copy` where the originals use `original`, which is then not copied itself.
    #[inline]
    pub fn set(&mut self, original: Id, copy: Id) {
        self.copies[original] = Some(copy);
        self.originals.push(original);
    }

    #[inline]
    pub fn get(&self, id: Id) -> Id {
        self.copies[id].unwrap_or(id)
    }

    /// `relocate` gives the location of each copy.
    pub fn copy_blocks(
        &mut self,
        ir: &mut Editor,
        blocks: &[Block],
        mut relocate: impl FnMut(&mut Editor, LocationId) -> LocationId,
    ) -> Vec<Block> {
        blocks.iter().for_each(|block| self.set(block.label, crate::build::label(ir)));
        let (mut copied, mut phis) = (Vec::with_capacity(blocks.len()), Vec::new());
        for block in blocks {
            let mut instructions = Vec::with_capacity(block.instructions.len());
            for &id in &block.instructions {
                if self.copies[id].is_some() {
                    continue;
                }
                let location = ir[id].location;
                let location = relocate(ir, location);
                if let Some(record) = ir.current_record(id) {
                    let (state, inlined_at) =
                        (record.state.map(|id| self.get(id)), ir.debug.locations[location].inlined_at);
                    instructions.push(ir.add_record(Record { state, inlined_at, ..record }, location));
                    continue;
                }
                let copy = ir.copy(id);
                ir.set_location(copy, location);
                if ir[id].op == Op::Phi {
                    phis.push(copy)
                } else {
                    ir.map_operands(copy, |id| self.get(id))
                }
                self.set(id, copy);
                instructions.push(copy);
            }
            copied.push(Block { label: self.get(block.label), instructions });
        }
        phis.into_iter().for_each(|phi| ir.map_operands(phi, |id| self.get(id)));
        copied
    }
}
