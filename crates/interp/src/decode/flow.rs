//! Functions, blocks, phis and barriers.

use chiaro_ir::{Block, Function, Id, Module, Operand, RECORD};
use chiaro_spirv::{Op, Scope};
use rustc_hash::FxHashMap;

use super::Decoder;
use crate::FaultKind;
use crate::program::{Exit, Step};
use crate::registers::Register;
use crate::report::Result;

/// The labels that a block's merge instruction and terminator name.
fn targets<'a>(module: &'a Module, ending: &'a [Id]) -> impl Iterator<Item = Id> + 'a {
    ending.iter().flat_map(|&id| module.uses(id)).filter(|&id| module[id].op == Op::Label)
}

/// A reverse postorder in which a merge block, and then a continue target, are visited first and so come last.
fn structured_order<'a>(module: &Module, function: &'a Function) -> Vec<&'a Block> {
    let mut unvisited: FxHashMap<Id, &Block> = function.blocks.iter().map(|block| (block.label, block)).collect();
    let (mut order, mut stack) = (Vec::new(), vec![(function.blocks[0].label, None)]);
    while let Some((label, finished)) = stack.pop() {
        order.extend(finished);
        let Some(block) = unvisited.remove(&label) else { continue };
        let (body, terminator) = block.instructions.split_at(block.instructions.len() - 1);
        let merge = body.last().filter(|&&id| matches!(module[id].op, Op::SelectionMerge | Op::LoopMerge));
        let merges: Vec<_> = targets(module, merge.map_or(&[], std::slice::from_ref)).collect();
        stack.push((label, Some(block)));
        stack.extend(targets(module, terminator).chain(merges.into_iter().rev()).map(|target| (target, None)));
    }
    order.reverse();
    order
}

impl Decoder<'_> {
    pub(super) fn function(&mut self, function: &Function) -> Result {
        let (module, first_step) = (self.module, self.program.steps.len());
        self.starts.insert(function.id, first_step as u32);
        function.parameters.iter().for_each(|&parameter| self.is_suspect[parameter] = self.has_suspects);
        // For each block: the phis that it feeds, with their values.
        let mut feeds: FxHashMap<Id, Vec<(Id, Id)>> = FxHashMap::default();
        for &phi in function.blocks.iter().flat_map(|block| &block.instructions).filter(|&&id| module[id].op == Op::Phi)
        {
            for pair in module.operands(phi).as_chunks().0 {
                if let [Operand::Id(value), Operand::Id(source)] = *pair {
                    feeds.entry(source).or_default().push((phi, value));
                }
            }
        }
        self.start_trail(function)?;
        for block in structured_order(module, function) {
            self.block(function, block, feeds.get(&block.label).map_or(&[], Vec::as_slice))?;
        }
        // So far, targets have been the indices of labels.
        let resolve = |target: &mut u32| *target = self.starts[&Id::new(*target as usize)];
        for step in &mut self.program.steps[first_step..] {
            match step {
                Step::End(_, Exit::Jump(target)) => resolve(target),
                Step::End(_, Exit::Branch { accept, reject, .. }) => [accept, reject].into_iter().for_each(resolve),
                Step::End(_, Exit::Switch { cases, default, .. }) => {
                    cases.iter_mut().map(|(_, target)| target).chain([default]).for_each(resolve);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn block(&mut self, function: &Function, block: &Block, feeds: &[(Id, Id)]) -> Result {
        self.starts.insert(block.label, self.program.steps.len() as u32);
        for &id in &block.instructions {
            self.current = id;
            self.observe()?;
            if !chiaro_ir::ends_block(self.module[id].op) {
                self.instruction()?;
            }
        }
        for &(phi, value) in feeds {
            let (mailbox, value) = (self.mailbox(phi)?, self.register(value)?);
            self.copy(mailbox, value)?;
        }
        let does_work = |&&id: &&Id| !matches!(self.module[id].op, RECORD | Op::SelectionMerge | Op::LoopMerge);
        let instructions = block.instructions.iter().filter(does_work).count() as u32;
        let exit = self.exit(function)?;
        self.push(Step::End(instructions, exit));
        Ok(())
    }

    fn mailbox(&mut self, id: Id) -> Result<Register> {
        if !self.mailboxes.contains_key(&id) {
            let register = self.allocate_like(id)?;
            self.mailboxes.insert(id, register);
        }
        Ok(self.mailboxes[&id])
    }

    fn exit(&mut self, function: &Function) -> Result<Exit> {
        let target = |label: Id| label.index() as u32;
        Ok(match self.module[self.current].op {
            Op::Branch => Exit::Jump(target(self.id(0)?)),
            Op::BranchConditional => {
                Exit::Branch { condition: self.operand(0)?, accept: target(self.id(1)?), reject: target(self.id(2)?) }
            }
            Op::Switch => {
                let (selector, mut cases, mut words) = (self.operand(0)?, Vec::new(), Vec::new());
                for &operand in &self.module.operands(self.current)[2..] {
                    match operand {
                        Operand::Literal(word) => words.push(u64::from(word)),
                        Operand::Id(label) => {
                            let value = words.drain(..).rev().fold(0, |high, low| high << 32 | low);
                            cases.push((selector.scalar.truncate(value), target(label)));
                        }
                    }
                }
                cases.sort_unstable();
                Exit::Switch { selector, cases: cases.into(), default: target(self.id(1)?) }
            }
            Op::Return => Exit::Return,
            Op::ReturnValue => {
                let (mailbox, value) = (self.mailbox(function.id)?, self.moved(0)?);
                self.is_suspect[function.id] |= self.is_suspect[self.current];
                self.copy(mailbox, value)?;
                Exit::Return
            }
            Op::Kill | Op::TerminateInvocation => Exit::Terminate,
            Op::Unreachable => {
                self.emit_each(|machine, lane| {
                    machine.fault(FaultKind::Unreachable, lane, |_| "code that must be unreachable is reached".into());
                })?;
                Exit::Terminate
            }
            _ => return Err(self.unsupported_op()),
        })
    }

    pub(super) fn phi(&mut self) -> Result {
        self.is_suspect[self.current] = self.has_suspects;
        let (result, mailbox) = (self.result()?, self.mailbox(self.current)?);
        self.copy(result, mailbox)
    }

    pub(super) fn call(&mut self) -> Result {
        let id = self.id(0)?;
        let callee = self.shader.functions.iter().find(|function| function.id == id).ok_or_else(|| self.malformed())?;
        for (index, &parameter) in (1..).zip(&callee.parameters) {
            let (parameter, argument) = (self.register(parameter)?, self.register(self.id(index)?)?);
            self.copy(parameter, argument)?;
        }
        self.push(Step::Call(self.starts[&id]));
        self.is_suspect[self.current] = self.is_suspect[id];
        let (result, mailbox) = (self.result()?, self.mailbox(id)?);
        if result.count > 0 { self.copy(result, mailbox) } else { Ok(()) }
    }

    /// A subgroup's lanes are always in step, so its own barriers only excuse races. Memory is always coherent.
    pub(super) fn barrier(&mut self, op: Op) -> Result {
        match (op, Scope(self.word(0)?)) {
            (Op::ControlBarrier, Scope::Workgroup) => self.push(Step::Barrier),
            (Op::ControlBarrier, _) => {
                self.emit(|machine| machine.shared.subgroup_barrier(machine.subgroup.index as usize))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Time is the count of steps, so that runs repeat.
    pub(super) fn read_clock(&mut self) -> Result {
        let result = self.result()?;
        self.emit_each(move |machine, lane| {
            machine.set_all(result, lane, [result.scalar.truncate(machine.clock), machine.clock >> 32]);
        })
    }

    /// Sets up the global variables, and calls the entry point.
    pub(super) fn prologue(&mut self) -> Result {
        let function = self.shader.entry_point.function;
        self.current = function;
        self.ensure(self.shader.functions.last().is_some_and(|entry| entry.parameters.is_empty()))?;
        self.program.start = self.program.steps.len() as u32;
        while let Some(variable) = self.globals.pop() {
            self.initialize(variable)?;
        }
        self.forget_notes()?;
        self.push(Step::Call(self.starts[&function]));
        self.push(Step::Finish);
        Ok(())
    }
}
