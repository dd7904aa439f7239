//! How the code uses each variable, which decides where that is kept.

use chiaro_base::IdMap;
use chiaro_ir::{Function, Id, Module};
use chiaro_spirv::Op;
use rustc_hash::FxHashSet;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Uses: u8 {
        const READ = 1 << 0;
        const WRITTEN = 1 << 1;
        /// With an index that is not constant.
        const INDEXED = 1 << 2;
    }
}

#[derive(Default)]
pub struct Survey {
    pub uses: IdMap<Id, Uses>,
    /// The members of variables that are used. `None` stands for all.
    members: FxHashSet<(Id, Option<u32>)>,
}

impl Survey {
    /// Of an entry point, and the functions that are none.
    pub fn new(ir: &Module, entry: Id) -> Self {
        let is_reached = |function: &&Function| {
            function.id == entry || ir.entry_points.iter().all(|other| other.function != function.id)
        };
        let blocks = ir.functions.iter().filter(is_reached).flat_map(|function| &function.blocks);
        let (mut this, mut origins) = (Self::default(), IdMap::<Id, Option<Id>>::default());
        for &id in blocks.flat_map(|block| &block.instructions) {
            let op = ir[id].op;
            let is_chain = matches!(op, Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject);
            for (position, used) in ir.uses(id).enumerate() {
                let Some(variable) = origins[used].or((ir[used].op == Op::Variable).then_some(used)) else { continue };
                if used == variable {
                    this.members
                        .insert((variable, ir.id_at(id, 1).filter(|_| is_chain).and_then(|index| ir.as_word(index))));
                }
                this.uses[variable] |= match (op, position) {
                    _ if is_chain => {
                        origins[id] = Some(variable);
                        if ir.uses(id).skip(1).all(|index| ir[index].op == Op::Constant) {
                            Uses::empty()
                        } else {
                            Uses::INDEXED
                        }
                    }
                    (Op::Load, _) | (Op::CopyMemory, 1) => Uses::READ,
                    (Op::Store | Op::CopyMemory, _) => Uses::WRITTEN,
                    _ => Uses::all(),
                };
            }
        }
        this
    }

    pub fn is_used(&self, variable: Id, member: Option<u32>) -> bool {
        match member {
            None => !self.uses[variable].is_empty(),
            _ => self.members.contains(&(variable, member)) || self.members.contains(&(variable, None)),
        }
    }
}
