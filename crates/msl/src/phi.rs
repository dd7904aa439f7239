//! Phis are variables, to which the edges into their block assign.

use chiaro_ir::{Flow, Function, Id, Module, RECORD};
use chiaro_spirv::Op;
use rustc_hash::FxHashMap;

use crate::writer::Writer;

/// The values of a phi, each with the label of the block that it comes from.
pub(crate) fn sources(module: &Module, phi: Id) -> impl Iterator<Item = (Id, Id)> {
    module.operands(phi).as_chunks().0.iter().filter_map(|[value, from]| value.as_id().zip(from.as_id()))
}

#[derive(Default)]
pub(crate) struct Phis {
    /// By phi and label of the source.
    incoming: FxHashMap<(Id, Id), Id>,
    /// A phi that is only handed on to the next shares that one's variable, which keeps an `else if` flat.
    shared: FxHashMap<Id, Id>,
}

impl Phis {
    /// The uses must have been counted.
    pub fn new(writer: &Writer, function: &Function, flow: &Flow) -> Self {
        let (module, mut phis) = (writer.module, Self::default());
        let is_switch = |&block: &usize| module[function.blocks[block].terminator()].op == Op::Switch;
        // A switch assigns to the phis of all its targets at once, so those need variables of their own.
        let only_hands_on = |block: usize| {
            let code = &function.blocks[block].instructions;
            code.iter().all(|&id| matches!(module[id].op, Op::Phi | RECORD | Op::Branch))
                && !flow.predecessors(block).iter().any(is_switch)
        };
        let hands_on: Vec<_> = (0..function.blocks.len()).map(only_hands_on).collect();
        for (index, block) in function.blocks.iter().enumerate().rev() {
            for (phi, (value, from)) in
                block.phis(module).iter().flat_map(|&phi| sources(module, phi).map(move |source| (phi, source)))
            {
                let (source, uses) = (flow.position(from), writer.values.uses[value]);
                if module[value].op == Op::Phi
                    && source < index
                    && hands_on[source]
                    && uses.count == 1
                    && !uses.are_elsewhere
                {
                    phis.shared.insert(value, phis.variable(phi));
                } else if value != phi {
                    phis.incoming.insert((phi, from), value);
                }
            }
        }
        phis
    }

    pub fn variable(&self, phi: Id) -> Id {
        self.shared.get(&phi).copied().unwrap_or(phi)
    }

    /// What the edge from the block `from` must assign to `phi`, if anything.
    pub fn copied(&self, phi: Id, from: Id) -> Option<Id> {
        self.incoming.get(&(phi, from)).copied()
    }
}
