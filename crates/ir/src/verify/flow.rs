//! A function's control flow: dominators, back edges and merges.

use chiaro_spirv::Op;

use crate::{Error, Function, Id, Module};

const UNREACHED: u32 = u32::MAX;

/// Blocks go by their position in the function.
pub(super) struct Graph {
    /// Sorted, and without repeats.
    predecessors: Vec<Vec<u32>>,
    /// The part of a preorder of the dominator tree that each block's subtree takes.
    subtrees: Vec<std::ops::Range<u32>>,
}

impl Graph {
    pub fn new(module: &Module, function: &Function, block_of: impl Fn(Id) -> Option<u32>) -> Result<Self, Error> {
        let count = function.blocks.len();
        let (mut successors, mut predecessors) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut is_merge = vec![false; count];
        let mut is_loop = vec![false; count];
        for (index, block) in function.blocks.iter().enumerate() {
            for &id in block.instructions.iter().rev().take(2) {
                let skipped = match module[id].op {
                    Op::Branch | Op::SelectionMerge | Op::LoopMerge => 0,
                    Op::BranchConditional | Op::Switch => 1,
                    _ => continue,
                };
                let targets = module.uses(id).skip(skipped).map(|label| block_of(label).filter(|&target| target != 0));
                let targets: Option<Vec<u32>> = targets.collect();
                let targets =
                    targets.ok_or_else(|| Error::at(module, id, "a target is not a later block of the function"))?;
                if crate::ends_block(module[id].op) {
                    successors[index] = targets;
                } else if std::mem::replace(&mut is_merge[targets[0] as usize], true) {
                    return Err(Error::at(module, id, "two constructs share a merge block"));
                }
                is_loop[index] |= module[id].op == Op::LoopMerge;
            }
            for &target in &successors[index] {
                let sources: &mut Vec<u32> = &mut predecessors[target as usize];
                if sources.last() != Some(&(index as u32)) {
                    sources.push(index as u32);
                }
            }
        }
        let order = reverse_postorder(&successors);
        let mut rank = vec![UNREACHED; count];
        (0..).zip(&order).for_each(|(position, &block)| rank[block as usize] = position);
        let dominators = dominators(&order, &rank, &predecessors);
        let graph = Self { subtrees: subtrees(&order, &dominators), predecessors };
        for &block in &order[1..] {
            let fail = |problem| Err(Error::at(module, function.blocks[block as usize].label, problem));
            if dominators[block as usize] > block {
                return fail("a block comes before its dominator");
            }
            let goes_back =
                |&&source: &&u32| graph.is_reachable(source) && rank[source as usize] >= rank[block as usize];
            let mut back_edges = graph.predecessors[block as usize].iter().filter(goes_back);
            if back_edges.next().is_some_and(|&source| !is_loop[block as usize] || !graph.dominates(block, source)) {
                return fail("a branch goes back to what is not the header of its loop");
            }
            if back_edges.next().is_some() {
                return fail("a loop has two back edges");
            }
        }
        Ok(graph)
    }

    pub fn is_reachable(&self, block: u32) -> bool {
        !self.subtrees[block as usize].is_empty()
    }

    pub fn dominates(&self, above: u32, below: u32) -> bool {
        self.subtrees[above as usize].contains(&self.subtrees[below as usize].start)
    }

    /// The values of `phi` with the blocks that they come from, which must be the predecessors of `block`.
    pub fn phi_sources(
        &self,
        module: &Module,
        phi: Id,
        block: u32,
        block_of: impl Fn(Id) -> Option<u32>,
    ) -> Result<impl Iterator<Item = (Id, u32)>, Error> {
        let pairs = module.operands(phi).as_chunks().0.iter();
        let mut sources: Vec<_> =
            pairs.filter_map(|[value, from]| Some((value.as_id()?, block_of(from.as_id()?)?))).collect();
        sources.sort_unstable_by_key(|&(_, from)| from);
        let are_predecessors = sources.iter().map(|(_, from)| from).eq(&self.predecessors[block as usize]);
        if !are_predecessors || sources.len() * 2 != module[phi].operands.len() {
            return Err(Error::at(module, phi, "a phi's blocks are not its block's predecessors"));
        }
        Ok(sources.into_iter())
    }
}

fn reverse_postorder(successors: &[Vec<u32>]) -> Vec<u32> {
    let (mut order, mut is_entered) = (Vec::new(), vec![false; successors.len()]);
    let mut stack = vec![(0, successors[0].iter())];
    while let Some((block, rest)) = stack.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut is_entered[next as usize], true)) {
            Some(&next) => stack.push((next, successors[next as usize].iter())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Cooper, Harvey and Kennedy's method. One round is enough where every back edge leads to a dominator.
fn dominators(order: &[u32], rank: &[u32], predecessors: &[Vec<u32>]) -> Vec<u32> {
    let mut dominators = vec![0; rank.len()];
    for &block in &order[1..] {
        let meet = |mut left: u32, mut right: u32| {
            while left != right {
                let later = if rank[left as usize] > rank[right as usize] { &mut left } else { &mut right };
                *later = dominators[*later as usize];
            }
            left
        };
        // From the last to the first, so that a loop with many exits is climbed once and not once for each.
        let earlier =
            predecessors[block as usize].iter().rev().filter(|&&source| rank[source as usize] < rank[block as usize]);
        dominators[block as usize] = earlier.copied().reduce(meet).unwrap_or(0);
    }
    dominators
}

fn subtrees(order: &[u32], dominators: &[u32]) -> Vec<std::ops::Range<u32>> {
    let mut sizes = vec![1; dominators.len()];
    for &block in order[1..].iter().rev() {
        sizes[dominators[block as usize] as usize] += sizes[block as usize];
    }
    // Each range grows as the block's children take their parts of it.
    let mut subtrees = vec![UNREACHED..UNREACHED; dominators.len()];
    subtrees[0] = 0..1;
    for &block in &order[1..] {
        let parent = &mut subtrees[dominators[block as usize] as usize];
        let start = parent.end;
        parent.end += sizes[block as usize];
        subtrees[block as usize] = start..start + 1;
    }
    subtrees
}
