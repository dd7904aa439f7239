//! The graph, the dominators and the constructs of a function.

use std::ops::{Index, Range};

use chiaro_base::IdMap;
use chiaro_spirv::Op;

use crate::{Block, Function, Id, Module};

impl Block {
    /// The instruction that ends the block.
    #[inline]
    pub fn terminator(&self) -> Id {
        self.instructions[self.instructions.len() - 1]
    }

    /// The `OpSelectionMerge` or `OpLoopMerge`, if the block heads a construct.
    #[inline]
    pub fn merge_instruction(&self, module: &Module) -> Option<Id> {
        let &id = self.instructions.iter().nth_back(1)?;
        matches!(module[id].op, Op::SelectionMerge | Op::LoopMerge).then_some(id)
    }

    #[inline]
    pub fn phis(&self, module: &Module) -> &[Id] {
        &self.instructions[..self.instructions.iter().take_while(|&&id| module[id].op == Op::Phi).count()]
    }

    /// Only a function's first block has any.
    pub fn variables(&self, module: &Module) -> &[Id] {
        &self.instructions[..self.instructions.iter().take_while(|&&id| module[id].op == Op::Variable).count()]
    }

    /// The labels that the block may branch to, with repeats.
    #[inline]
    pub fn targets<'a>(&self, module: &'a Module) -> impl DoubleEndedIterator<Item = Id> + use<'a> {
        let operands = module.operands(self.terminator());
        let labels = match module[self.terminator()].op {
            Op::Branch => operands,
            Op::BranchConditional | Op::Switch => &operands[1..],
            _ => &[],
        };
        labels.iter().filter_map(|operand| operand.as_id())
    }
}

/// What is known of a block. Blocks go by their position in the function.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The header of the innermost construct around the block. A header is outside its own construct.
    pub construct: Option<usize>,
    /// Of a header.
    pub merge: Option<usize>,
    /// Of a loop's header.
    pub continue_target: Option<usize>,
    pub is_merge: bool,
    pub is_continue_target: bool,
    /// Whether the block is in the continue construct of any loop.
    pub is_continuing: bool,
    /// The number of constructs around the block.
    pub depth: usize,
    /// The first block, and those that cannot be reached, have none.
    pub dominator: Option<usize>,
    /// The part of a preorder of the dominator tree that the block's subtree takes.
    subtree: Range<usize>,
    successors: Range<usize>,
    predecessors: Range<usize>,
}

/// One `Flow` serves function after function, so that each costs only its own size.
#[derive(Default)]
pub struct Flow {
    positions: IdMap<Id, u32>,
    nodes: Vec<Node>,
    successors: Vec<usize>,
    predecessors: Vec<usize>,
}

impl Flow {
    /// The blocks must be in structured order: only back edges go backwards, and a construct is the run of blocks from
    /// its header up to its merge, with the continue construct last.
    pub fn analyze(&mut self, module: &Module, function: &Function) {
        self.number(function);
        self.nodes.clear();
        self.nodes.resize(function.blocks.len(), Node::default());
        self.find_edges(module, function);
        self.find_constructs(module, function);
        self.find_dominators();
    }

    /// Makes [`position`](Self::position) work, and nothing else. The blocks may be in any order.
    pub fn number(&mut self, function: &Function) {
        (0..).zip(&function.blocks).for_each(|(position, block)| self.positions[block.label] = position);
    }

    #[inline]
    pub fn position(&self, label: Id) -> usize {
        self.positions[label] as usize
    }

    /// Without repeats.
    #[inline]
    pub fn successors(&self, block: usize) -> &[usize] {
        &self.successors[self[block].successors.clone()]
    }

    /// In order, and without repeats.
    #[inline]
    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[self[block].predecessors.clone()]
    }

    #[inline]
    pub fn is_reachable(&self, block: usize) -> bool {
        !self[block].subtree.is_empty()
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.is_reachable(below) && self[above].subtree.contains(&self[below].subtree.start)
    }

    /// The reachable blocks, each directly followed by all those that it dominates.
    pub fn preorder(&self) -> Vec<usize> {
        let mut order = vec![0; self[0].subtree.end];
        for (block, node) in self.nodes.iter().enumerate().filter(|(_, node)| !node.subtree.is_empty()) {
            order[node.subtree.start] = block;
        }
        order
    }

    /// Whether `target` is only entered by running off the end of the construct of `header`: not by a `break` or a
    /// `continue`, which would need the construct to stay.
    pub fn is_entered_plainly(&self, header: usize, target: usize) -> bool {
        let is_plain = |block: usize| {
            self[block].construct == Some(header) && self[block].merge.is_none() && self.successors(block).len() == 1
        };
        self.predecessors(target).iter().all(|&block| block == header || is_plain(block))
    }

    fn find_edges(&mut self, module: &Module, function: &Function) {
        self.successors.clear();
        let mut last_source = vec![usize::MAX; self.nodes.len()];
        for (source, block) in function.blocks.iter().enumerate() {
            let start = self.successors.len();
            for label in block.targets(module) {
                let target = self.position(label);
                if std::mem::replace(&mut last_source[target], source) != source {
                    self.successors.push(target);
                    self.nodes[target].predecessors.end += 1;
                }
            }
            self.nodes[source].successors = start..self.successors.len();
        }
        let mut start = 0;
        for node in &mut self.nodes {
            start += std::mem::replace(&mut node.predecessors, start..start).end;
        }
        self.predecessors.resize(start, 0);
        for source in 0..self.nodes.len() {
            for &target in &self.successors[self.nodes[source].successors.clone()] {
                let range = &mut self.nodes[target].predecessors;
                self.predecessors[range.end] = source;
                range.end += 1;
            }
        }
    }

    fn find_constructs(&mut self, module: &Module, function: &Function) {
        let mut open = None::<usize>;
        for (index, block) in function.blocks.iter().enumerate() {
            while let Some(header) = open.filter(|&header| self[header].merge <= Some(index)) {
                open = self[header].construct;
            }
            if let Some(header) = open {
                let Node { depth, is_continuing, continue_target, .. } = self[header];
                let node = &mut self.nodes[index];
                (node.construct, node.depth) = (open, depth + 1);
                node.is_continuing = is_continuing || continue_target.is_some_and(|target| target <= index);
            }
            if let Some(instruction) = block.merge_instruction(module) {
                let [merge, target] = [0, 1].map(|at| module.id_at(instruction, at).map(|label| self.position(label)));
                (self.nodes[index].merge, self.nodes[index].continue_target) = (merge, target);
                merge.into_iter().for_each(|merge| self.nodes[merge].is_merge = true);
                target.into_iter().for_each(|target| self.nodes[target].is_continue_target = true);
                open = Some(index);
            }
        }
    }

    /// Cooper, Harvey and Kennedy's method, which needs one round where back edges lead to dominators.
    fn find_dominators(&mut self) {
        let count = self.nodes.len();
        for block in 1..count {
            let meet = |mut left: usize, mut right: usize| {
                while left != right {
                    let later = if left > right { &mut left } else { &mut right };
                    *later = self[*later].dominator.unwrap_or(0);
                }
                left
            };
            let is_earlier = |&source: &usize| source < block && (source == 0 || self[source].dominator.is_some());
            // From the last to the first, so that a loop with many exits is climbed once and not once for each.
            self.nodes[block].dominator =
                self.predecessors(block).iter().rev().copied().filter(is_earlier).reduce(meet);
        }
        let mut sizes = vec![1; count];
        for block in (1..count).rev() {
            self[block].dominator.into_iter().for_each(|dominator| sizes[dominator] += sizes[block]);
        }
        // Each range grows as the block's children take their parts of it.
        self.nodes[0].subtree = 0..1;
        for (block, size) in sizes.into_iter().enumerate() {
            if let Some(dominator) = self[block].dominator {
                let start = self[dominator].subtree.end;
                self.nodes[dominator].subtree.end += size;
                self.nodes[block].subtree = start..start + 1;
            }
        }
    }
}

impl Index<usize> for Flow {
    type Output = Node;

    #[inline]
    fn index(&self, block: usize) -> &Node {
        &self.nodes[block]
    }
}
