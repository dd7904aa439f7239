//! Functions, blocks, branches and phis.

use chiaro_base::List;
use chiaro_direct3d::Operation;
use chiaro_ir::debug::State;
use chiaro_ir::{Flow, Function, Id, Operand, RECORD};
use chiaro_spirv::{LoopControl, Op, SelectionControl};

use crate::build::{Builder, Frame};
use crate::code::{Action, BlockId, Code, Hint, StepId, Ty, Value, Values, int};
use crate::generator::{Generator, Item, lane};
use crate::survey::Survey;

/// Calls that the passes have left are copied out here, by recursion.
const MOST_FRAMES: usize = 32;

/// Where a callee goes on, and the results that it has brought there so far.
struct Exit {
    block: BlockId,
    results: Vec<(Values, BlockId)>,
}

impl Generator<'_> {
    /// The code of an entry point.
    pub fn entry_function(&mut self, function: &Function) -> Code {
        (self.builder, self.source, self.survey) =
            (Builder::default(), function.id, Survey::new(self.facts.ir, function.id));
        self.function(function, None);
        self.shadows.clear();
        std::mem::take(&mut self.builder.code)
    }

    pub fn call_function(&mut self, operands: &[Operand]) -> Values {
        let ir = self.facts.ir;
        let callee = ir.functions.iter().find(|function| operands.first() == Some(&function.id.into()));
        let Some(callee) = callee.filter(|callee| !callee.blocks.is_empty() && self.builder.frames.len() < MOST_FRAMES)
        else {
            self.unsupported("a call that cannot be inlined");
            return Values::new();
        };
        for (&parameter, argument) in callee.parameters.iter().zip(operands[1..].iter().filter_map(|it| it.as_id())) {
            self.list(argument);
            self.items[parameter] = self.items[argument].clone();
        }
        let mut exit = Exit { block: self.builder.new_block(), results: Vec::new() };
        let (source, outer) = (self.source, self.builder.call);
        self.builder.call = Some(self.builder.code.calls.push((source, outer)));
        self.function(callee, Some(&mut exit));
        (self.source, self.builder.call) = (source, outer);
        self.builder.enter(exit.block);
        let zero = self.zero(self.facts.type_of(callee.id));
        let join = |(index, zero): (usize, Value)| {
            let pairs: Values =
                exit.results.iter().flat_map(|(values, block)| [lane(values, index), Value::Block(*block)]).collect();
            if pairs.is_empty() { zero } else { self.emit(Action::Phi, zero.ty(), &pairs) }
        };
        zero.into_iter().enumerate().map(join).collect()
    }

    fn function(&mut self, function: &Function, mut exit: Option<&mut Exit>) {
        let (ir, mut flow) = (self.facts.ir, Flow::default());
        flow.analyze(ir, function);
        let reachable: Vec<_> = (0..function.blocks.len()).filter(|&position| flow.is_reachable(position)).collect();
        let firsts: Vec<_> = function.blocks.iter().map(|_| self.builder.new_block()).collect();
        if exit.is_some() {
            self.emit(Action::Branch, Ty::Void, &[Value::Block(firsts[0])]);
        }
        self.builder.frames.push(Frame { flow, position: 0, start: firsts[0] });
        // A call splits its block.
        let mut lasts = vec![None; firsts.len()];
        for &position in &reachable {
            self.builder.enter(firsts[position]);
            self.frame().position = position;
            if position == 0 && exit.is_none() {
                self.declare_globals();
                if self.is_inferred {
                    self.clear_outputs();
                }
            }
            for &id in &function.blocks[position].instructions {
                if self.fault.is_some() {
                    return;
                }
                self.source = id;
                self.is_precise = self.options.is_strict || self.facts.is_precise[id];
                match ir[id].op {
                    RECORD => self.note(id),
                    Op::Phi => self.open_phi(id),
                    Op::Variable => self.declare(id),
                    op if chiaro_ir::ends_block(op) => {
                        self.end_block(id, &firsts, exit.as_deref_mut());
                        self.hint(function, position);
                    }
                    _ => self.instruction(id),
                }
            }
            lasts[position] = Some(self.builder.block());
        }
        for &position in &reachable {
            function.blocks[position].phis(ir).iter().for_each(|&phi| self.close_phi(phi, firsts[position], &lasts));
        }
        self.builder.frames.pop();
    }

    fn frame(&mut self) -> &mut Frame {
        self.builder.frames.last_mut().expect("a function is being translated")
    }

    fn note(&mut self, id: Id) {
        let operands = match self.facts.ir.record(id).map(|record| record.state) {
            Some(State::Value(value)) if self.can_show(value) => self.values(value),
            Some(State::Memory(pointer)) => self.roots_of(pointer),
            _ => Values::new(),
        };
        self.emit(Action::Note, Ty::Void, &operands);
    }

    /// What only a debugger asks for must not fail, or the code would depend on it.
    fn can_show(&self, value: Id) -> bool {
        const MOST_SCALARS: u32 = 256;
        let (ty, mut types) = (self.facts.type_of(value), Vec::new());
        if self.facts.count(ty) > MOST_SCALARS {
            return false;
        }
        self.facts.scalars(ty, &mut types);
        let is_constant = (Op::ConstantTrue..=Op::SpecConstantComposite).contains(&self.facts.ir[value].op);
        !types.contains(&Ty::Other) && (is_constant || matches!(self.items[value], Item::Scalars(_)))
    }

    fn open_phi(&mut self, id: Id) {
        let zero = self.zero(self.facts.type_of(id));
        let phis: Values = zero.into_iter().map(|zero| self.emit(Action::Phi, zero.ty(), &[])).collect();
        self.define(id, &phis);
    }

    /// LLVM wants an entry for each edge, where SPIR-V has one for each block.
    fn close_phi(&mut self, id: Id, block: BlockId, lasts: &[Option<BlockId>]) {
        let mut incoming: Vec<(List<Value>, BlockId)> = Vec::new();
        for pair in self.facts.ir.operands(id).as_chunks::<2>().0 {
            if let &[Operand::Id(value), Operand::Id(label)] = pair
                && let Some(from) = lasts[self.frame().flow.position(label)]
            {
                let edges = self.builder.code.successors(from).filter(|&target| target == block).count();
                incoming.extend(std::iter::repeat_n((self.list(value), from), edges));
            }
        }
        let phis: Vec<StepId> = self.values(id).into_iter().filter_map(Value::step).collect();
        for (index, phi) in phis.into_iter().enumerate() {
            let pairs =
                incoming.iter().flat_map(|&(list, from)| [lane(&self.scalars[list], index), Value::Block(from)]);
            self.builder.code.steps[phi].operands = self.builder.code.operands.push(pairs);
        }
    }

    fn end_block(&mut self, id: Id, firsts: &[BlockId], exit: Option<&mut Exit>) {
        let (op, operands) = (self.facts.ir[id].op, self.facts.ir.operands(id));
        let target = |this: &mut Self, index: usize| {
            let label = operands.get(index).and_then(|label| label.as_id());
            Value::Block(firsts[label.map_or(0, |label| this.frame().flow.position(label))])
        };
        let (action, operands) = match (op, exit) {
            (Op::Branch, _) => (Action::Branch, vec![target(self, 0)]),
            // A loop that only runs once. Its merge is reached either way.
            (Op::BranchConditional, _) if self.is_dead_back_edge(operands) => (Action::Branch, vec![target(self, 2)]),
            (Op::BranchConditional, _) => {
                (Action::Branch, vec![self.scalar(operands, 0), target(self, 1), target(self, 2)])
            }
            (Op::Switch, _) if operands.len() == 2 => (Action::Branch, vec![target(self, 1)]),
            (Op::Switch, _) => {
                let mut pairs = vec![self.scalar(operands, 0), target(self, 1)];
                let (ty, word) = (pairs[0].ty(), |index: usize| {
                    operands.get(index).and_then(|it| it.as_literal()).map_or(0, i64::from)
                });
                let width = if ty == Ty::I64 { 2 } else { 1 };
                for at in (2..operands.len()).step_by(width + 1) {
                    pairs.extend([Value::integer(ty, word(at + 1) << 32 | word(at)), target(self, at + width)]);
                }
                (Action::Switch, pairs)
            }
            (Op::Return | Op::ReturnValue, Some(exit)) => {
                let result = operands.first().and_then(|result| result.as_id()).map(|result| self.values(result));
                exit.results.push((result.unwrap_or_default(), self.builder.block()));
                (Action::Branch, vec![Value::Block(exit.block)])
            }
            _ => (self.end_shader(op, operands), Vec::new()),
        };
        self.emit(action, Ty::Void, &operands);
    }

    fn is_dead_back_edge(&mut self, operands: &[Operand]) -> bool {
        let (is_never, frame) = (self.scalar(operands, 0).bits() == Some(0), self.frame());
        is_never && operands[1].as_id().is_some_and(|label| frame.flow.position(label) <= frame.position)
    }

    /// Gives the action that ends the block.
    fn end_shader(&mut self, op: Op, operands: &[Operand]) -> Action {
        match op {
            Op::Return | Op::Unreachable => self.flush_outputs(),
            Op::Kill | Op::TerminateInvocation => drop(self.apply(Operation::Discard, &[int(1)])),
            Op::EmitMeshTasksEXT => {
                let [x, y, z] = [0, 1, 2].map(|index| self.scalar(operands, index));
                let payload = self.whole_struct(operands, 3);
                self.call(Operation::DispatchMesh, Ty::Other, &[x, y, z, payload]);
            }
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => {
                self.apply(
                    if op == Op::TerminateRayKHR { Operation::AcceptHitAndEndSearch } else { Operation::IgnoreHit },
                    &[],
                );
                return Action::Unreachable;
            }
            _ => drop(self.unsupported(&format!("Op{op:?}"))),
        }
        Action::Return
    }

    /// A selection's hint stands on its header, and a loop's on the branch back.
    fn hint(&mut self, function: &Function, position: usize) {
        let (ir, flow) = (self.facts.ir, &self.frame().flow);
        let header = flow.successors(position).iter().copied().find(|&target| target <= position);
        let control = |position: usize, op: Op, index| {
            let merge = function.blocks[position].merge_instruction(ir).filter(|&merge| ir[merge].op == op);
            merge.and_then(|merge| ir.literal_at(merge, index)).unwrap_or(0)
        };
        let hint = match (header, SelectionControl(control(position, Op::SelectionMerge, 1))) {
            (Some(header), _) => LoopControl(control(header, Op::LoopMerge, 2))
                .intersects(LoopControl::DontUnroll)
                .then_some(Hint::KeepLoop),
            (_, SelectionControl::Flatten) => Some(Hint::Flatten),
            (_, SelectionControl::DontFlatten) => Some(Hint::Branch),
            _ => None,
        };
        if let Some(last) = self.builder.code.steps.values_mut().last_mut() {
            last.hint = hint;
        }
    }
}
