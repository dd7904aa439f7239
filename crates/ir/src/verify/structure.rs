//! The rules of structured control flow (§2.11), on which the passes and the back ends count.
//!
//! One walk gives each block that can be reached its innermost construct. A branch either stays in that or is one of
//! the structured exits.

use chiaro_spirv::Op;

use crate::{Error, Flow, Function, Id, Module};

/// `module` must have passed [`verify`](super::verify).
pub(crate) fn check(module: &Module) -> Result<(), Error> {
    let mut flow = Flow::default();
    for function in &module.functions {
        flow.number(function);
        let blocks = vec![Place::default(); function.blocks.len()];
        let mut walk =
            Walk { module, function, flow: &flow, blocks, constructs: vec![Construct::default()], waiting: Vec::new() };
        walk.enter(0, 0);
        while let Some(block) = walk.waiting.pop() {
            walk.visit(block).map_err(|(id, problem)| Error::at(module, id, problem))?;
        }
    }
    Ok(())
}

/// The function itself is the first. Blocks go by their position.
#[derive(Clone, Copy, Default)]
struct Construct {
    merge: Option<usize>,
    /// Of a switch or one of its cases, the header.
    switch: Option<usize>,
    /// The merge of the innermost switch, if no loop lies between.
    switch_merge: Option<usize>,
    cycle: Option<Loop>,
}

/// The innermost loop around a construct.
#[derive(Clone, Copy)]
struct Loop {
    header: usize,
    merge: usize,
    continue_target: usize,
    is_continuing: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    construct: Option<usize>,
    /// A merge block, a continue target or the start of a case, to which only certain branches may lead.
    is_declared: bool,
    /// Of the start of a case, the header of its switch.
    case_of: Option<usize>,
    is_reached: bool,
}

struct Walk<'a> {
    module: &'a Module,
    function: &'a Function,
    flow: &'a Flow,
    blocks: Vec<Place>,
    constructs: Vec<Construct>,
    waiting: Vec<usize>,
}

type Checked<T> = Result<T, &'static str>;

impl Walk<'_> {
    fn visit(&mut self, index: usize) -> Result<(), (Id, &'static str)> {
        let block = &self.function.blocks[index];
        let (terminator, header) = (block.terminator(), block.merge_instruction(self.module));
        let mut targets: Vec<_> = block.targets(self.module).map(|label| self.flow.position(label)).collect();
        targets.sort_unstable();
        targets.dedup();
        let mut construct = self.blocks[index].construct.unwrap_or(0);
        if let Some(header) = header {
            construct = self.open(index, header, construct, &targets).map_err(|problem| (header, problem))?;
        }
        let selects = header.is_some_and(|header| self.module[header].op == Op::SelectionMerge);
        self.leave(construct, terminator, &targets, selects).map_err(|problem| (terminator, problem))
    }

    /// Starts the construct that block `index` heads with `instruction`, inside `outer`.
    fn open(&mut self, index: usize, instruction: Id, outer: usize, targets: &[usize]) -> Checked<usize> {
        let [merge, target] =
            [0, 1].map(|at| self.module.id_at(instruction, at).map(|label| self.flow.position(label)));
        let merge = merge.ok_or("a construct has no merge block")?;
        let mut construct = Construct { merge: Some(merge), switch: None, ..self.constructs[outer] };
        // Older compilers let a construct end at the continue target of the loop around it.
        if construct.cycle.is_none_or(|cycle| cycle.continue_target != merge || cycle.is_continuing) {
            self.declare(merge, outer).ok_or("a merge block is also reached from outside its construct")?;
        }
        if let Some(continue_target) = target {
            let cycle = Loop { header: index, merge, continue_target, is_continuing: false };
            (construct.switch_merge, construct.cycle) = (None, Some(cycle));
            if continue_target != index {
                let continuing =
                    self.add(Construct { cycle: Some(Loop { is_continuing: true, ..cycle }), ..construct });
                self.declare(continue_target, continuing).ok_or("a continue target is not the loop's own block")?;
            }
        } else if self.module[self.function.blocks[index].terminator()].op == Op::Switch {
            (construct.switch, construct.switch_merge) = (Some(index), Some(merge));
            for &start in targets.iter().filter(|&&start| !self.blocks[start].is_declared).collect::<Vec<_>>() {
                let case = self.add(construct);
                self.declare(start, case).ok_or("a case is also reached from outside its switch")?;
                self.blocks[start].case_of = Some(index);
            }
        }
        Ok(self.add(construct))
    }

    fn leave(&mut self, construct: usize, terminator: Id, targets: &[usize], selects: bool) -> Checked<()> {
        let own = self.constructs[construct];
        if let Some(cycle) = own.cycle.filter(|cycle| cycle.is_continuing) {
            let ends = targets.is_empty() && self.module[terminator].op != Op::Unreachable;
            if ends || targets.contains(&cycle.merge) && !targets.contains(&cycle.header) {
                return Err("a continue construct is left before its back edge");
            }
        }
        let mut ways_on = 0;
        for &target in targets {
            let place = self.blocks[target];
            if own
                .cycle
                .is_some_and(|cycle| target == cycle.header && (cycle.is_continuing || cycle.continue_target == target))
            {
                continue;
            }
            match place.construct {
                Some(home) if place.is_declared && self.may_exit(own, target) => self.enter(target, home),
                home if !place.is_declared && home.is_none_or(|home| home == construct) => {
                    self.enter(target, construct);
                    ways_on += 1;
                }
                _ => return Err("a branch leaves or enters a construct in a way that is not structured"),
            }
        }
        if ways_on > 1 && !selects { Err("a selection has no merge instruction") } else { Ok(()) }
    }

    /// Whether a branch from `own` may lead to the declared block `target`.
    fn may_exit(&self, own: Construct, target: usize) -> bool {
        let is_case = own.switch.is_some() && own.switch == self.blocks[target].case_of;
        let leaves_loop =
            |cycle: Loop| target == cycle.merge || target == cycle.continue_target && !cycle.is_continuing;
        is_case || [own.merge, own.switch_merge].contains(&Some(target)) || own.cycle.is_some_and(leaves_loop)
    }

    fn add(&mut self, construct: Construct) -> usize {
        self.constructs.push(construct);
        self.constructs.len() - 1
    }

    /// Fails if the block has its place already.
    fn declare(&mut self, block: usize, construct: usize) -> Option<()> {
        let place = &mut self.blocks[block];
        place.is_declared = true;
        place.construct.replace(construct).is_none().then_some(())
    }

    fn enter(&mut self, block: usize, construct: usize) {
        self.blocks[block].construct = Some(construct);
        if !std::mem::replace(&mut self.blocks[block].is_reached, true) {
            self.waiting.push(block);
        }
    }
}
