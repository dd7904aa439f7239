//! Turns structured control flow into `if`, `switch` and loops, with a stack of tasks in place of recursion.

use chiaro_ir::{Flow, Function, Id};
use chiaro_spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::Kind;
use crate::expression::Expression;
use crate::phi::Phis;
use crate::value::{Effects, LONGEST_EXPRESSION};
use crate::writer::Writer;

/// Blocks go by their position in the function.
enum Task {
    Block(usize),
    /// The phis' copies, and then whatever leads to the second block.
    Edge(usize, usize),
    Else,
    /// With the merge block, if the branch heads a construct.
    EndIf(Option<usize>),
    /// Its labels, and the block into which it may fall.
    Case(String, usize),
    Enter(usize),
    EndCase,
    EndSwitch,
    Step,
    EndLoop,
}

/// A construct that is open.
#[derive(Clone, Copy, Default)]
struct Frame {
    line: usize,
    /// Where control goes if it runs off the end.
    follow: Option<usize>,
    /// The innermost loop, and the innermost switch within that, as indices of frames.
    cycle: Option<usize>,
    switch: Option<usize>,
    header: usize,
    /// The line of the `else`, or the first of a loop's step.
    second_part: usize,
    /// Of a loop: the variables that were declared before it, and before its step.
    declared: [usize; 2],
    /// Of a loop: it has a `continue`. Of a switch: it is left in order to leave the loop around it.
    has_jump: bool,
    /// Of the function before the branch, and of the condition.
    effects: [Effects; 2],
}

pub(crate) struct Walk<'w, 'a> {
    writer: &'w mut Writer<'a>,
    function: &'a Function,
    flow: &'w Flow,
    tasks: Vec<Task>,
    frames: Vec<Frame>,
    is_written: Vec<bool>,
    /// By a loop's header: the flag that carries a `break` out of a switch.
    exit_flags: FxHashMap<usize, String>,
    phis: Phis,
    /// What the last edge gave to its only phi, and that as it was at the `else` of each `if`, by the `if`'s line.
    last_copy: Expression,
    first_arms: FxHashMap<usize, Expression>,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn run(writer: &'w mut Writer<'a>, function: &'a Function, flow: &'w Flow) {
        let phis = Phis::new(writer, function, flow);
        let mut walk = Self {
            writer,
            function,
            flow,
            tasks: vec![Task::Block(0)],
            frames: vec![Frame::default()],
            is_written: vec![false; function.blocks.len()],
            exit_flags: FxHashMap::default(),
            last_copy: Expression::default(),
            first_arms: FxHashMap::default(),
            phis,
        };
        while let Some(task) = walk.tasks.pop().filter(|_| walk.writer.failure.is_none()) {
            match task {
                Task::Block(block) => walk.block(block),
                Task::Edge(from, to) => {
                    walk.copy_phis(from, to);
                    walk.enter(to);
                }
                Task::Enter(block) => walk.enter(block),
                Task::Else => walk.otherwise(),
                Task::EndIf(merge) => walk.end_if(merge),
                Task::Case(labels, follow) => walk.case(labels, follow),
                Task::EndCase => walk.end_case(),
                Task::EndSwitch => walk.end_switch(),
                Task::Step => walk.step(),
                Task::EndLoop => walk.end_loop(),
            }
        }
    }

    fn top(&mut self) -> &mut Frame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn open(&mut self, kind: Kind, header: usize, follow: Option<usize>) {
        let (line, &mut Frame { cycle, switch, .. }) = (self.writer.line(kind), self.top());
        let declared = [self.writer.body.declared.len(); 2];
        self.frames.push(Frame { line, follow, cycle, switch, header, declared, ..Frame::default() });
    }

    fn close(&mut self) -> Frame {
        self.frames.pop().unwrap_or_default()
    }

    fn block(&mut self, index: usize) {
        if std::mem::replace(&mut self.is_written[index], true) {
            return self.writer.fail("the module's control flow is not structured");
        }
        let (module, block) = (self.writer.module, &self.function.blocks[index]);
        let (terminator, merge) = (block.terminator(), block.merge_instruction(module));
        if let Some(target) = self.flow[index].continue_target {
            self.writer.locate(merge.unwrap_or(terminator));
            self.begin_loop(index, target);
        }
        let code = &block.instructions[block.phis(module).len()..block.instructions.len() - 1];
        for &id in code.iter().filter(|&&id| Some(id) != merge) {
            self.writer.instruction(id, block);
        }
        self.writer.locate(terminator);
        let target = |at| self.flow.position(self.writer.operand(terminator, at));
        match module[terminator].op {
            Op::Branch => self.tasks.push(Task::Edge(index, target(0))),
            Op::BranchConditional => self.branch(index, terminator, [target(1), target(2)]),
            Op::Switch => self.switch(index, terminator),
            _ => self.writer.leave(terminator, self.frames.len() == 1),
        }
    }

    /// Whether going to `target` is a `break` or a `continue`.
    fn is_jump(&self, target: usize) -> bool {
        let frame = self.frames[self.frames.len() - 1];
        let [cycle, switch] = [frame.cycle, frame.switch].map(|at| at.map(|at| &self.flow[self.frames[at].header]));
        let targets = cycle.into_iter().flat_map(|cycle| [cycle.merge, cycle.continue_target]);
        frame.follow != Some(target) && targets.chain(switch.map(|switch| switch.merge)).any(|end| end == Some(target))
    }

    fn enter(&mut self, target: usize) {
        let frame = *self.top();
        if frame.follow == Some(target) {
            return;
        }
        let Some(cycle) = frame.cycle.filter(|_| self.is_jump(target)) else {
            return match self.is_jump(target) {
                true => _ = self.writer.line(Kind::Jump("break".into())),
                false => self.tasks.push(Task::Block(target)),
            };
        };
        let Frame { header, line, .. } = self.frames[cycle];
        if self.flow[header].continue_target == Some(target) {
            self.frames[cycle].has_jump = true;
            self.writer.line(Kind::Jump("continue".into()));
            return;
        }
        if let Some(switch) = frame.switch.filter(|_| self.flow[header].merge == Some(target)) {
            self.frames[switch].has_jump = true;
            let flag = self.exit_flags.entry(header).or_insert_with(|| {
                let flag = self.writer.names.local("leaves_loop");
                self.writer.body.lines[line].hoisted.push(format!("bool {flag} = false"));
                flag
            });
            self.writer.statement(format!("{flag} = true"));
        }
        self.writer.line(Kind::Jump("break".into()));
    }

    /// All phis change at once, so a value that names one which is changed before it is put aside first.
    fn copy_phis(&mut self, from: usize, to: usize) {
        let (writer, [source, target]) = (&mut *self.writer, [from, to].map(|block| &self.function.blocks[block]));
        let (mut copies, mut changed) = (Vec::new(), FxHashSet::default());
        for &phi in target.phis(writer.module) {
            let Some(value) = self.phis.copied(phi, source.label) else { continue };
            let mut text: Expression = match writer.is_condition(source, value) {
                true => (writer.operand(source.terminator(), 1) == target.label).to_string().into(),
                false => writer.value(value),
            };
            if to <= from {
                let mut words = text.text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
                if words.any(|word| changed.contains(word)) {
                    let ty = writer.type_name(writer.type_of(phi));
                    text = writer.temporary(ty, text);
                }
                changed.extend(writer.local(phi));
            }
            copies.push((self.phis.variable(phi), text));
        }
        writer.flush();
        if let [(_, text)] = &copies[..] {
            self.last_copy = text.clone();
        }
        copies.into_iter().for_each(|(phi, text)| writer.assign(phi, text));
    }

    fn branch(&mut self, header: usize, terminator: Id, [accept, reject]: [usize; 2]) {
        self.writer.values.effects = Effects::default();
        let condition = self.writer.argument(terminator, 0);
        self.writer.flush();
        let merge = self.flow[header].merge.filter(|_| self.flow[header].continue_target.is_none());
        let follow = merge.or(self.top().follow);
        // Without a merge, an arm that jumps away needs no `else` for the other.
        let exit = [accept, reject].iter().position(|&target| merge.is_none() && self.is_jump(target));
        let (first, second) = if exit == Some(1) { (reject, accept) } else { (accept, reject) };
        self.open(Kind::If { condition, wanted: exit != Some(1), end: 0 }, header, follow);
        self.top().effects = [std::mem::take(&mut self.writer.body.effects), self.writer.values.effects];
        let line = self.top().line;
        self.writer.body.open_scope(line, false);
        match exit {
            Some(_) => self.tasks.extend([Task::Edge(header, second), Task::EndIf(None)]),
            None => self.tasks.extend([Task::EndIf(merge), Task::Edge(header, second), Task::Else]),
        }
        self.tasks.push(Task::Edge(header, first));
    }

    fn otherwise(&mut self) {
        let line = self.top().line;
        self.first_arms.insert(line, std::mem::take(&mut self.last_copy));
        self.writer.body.close_scope();
        self.writer.body.open_scope(line, false);
        let body = &mut self.writer.body;
        let is_empty = body.lines.len() == line + 1;
        match &mut body.lines[line].kind {
            Kind::If { wanted, .. } if is_empty => *wanted = !*wanted,
            _ => self.top().second_part = self.writer.line(Kind::Else),
        }
    }

    fn end_if(&mut self, merge: Option<usize>) {
        let (frame, body) = (self.close(), &mut self.writer.body);
        body.close_scope();
        let mut effects = body.effects;
        body.effects.add(frame.effects[0]);
        effects.add(frame.effects[1]);
        self.tasks.extend(merge.map(Task::Enter));
        if merge.is_some_and(|merge| self.as_expression(frame, merge, effects)) {
            return;
        }
        if frame.second_part > 0 && frame.second_part == self.writer.body.lines.len() - 1 {
            self.writer.body.lines.pop();
        }
        let last = self.writer.line(Kind::End);
        if let Kind::If { end, .. } = &mut self.writer.body.lines[frame.line].kind {
            *end = last;
        }
    }

    /// Writes a selection whose arms only give a value to a phi as `?:`, `&&` or `||`.
    fn as_expression(&mut self, frame: Frame, merge: usize, effects: Effects) -> bool {
        let (module, lines) = (self.writer.module, &mut self.writer.body.lines);
        let &[phi] = self.function.blocks[merge].phis(module) else { return false };
        let (Some(accept), reject) = (self.first_arms.remove(&frame.line), std::mem::take(&mut self.last_copy)) else {
            return false;
        };
        let is_only_copies = lines.len() == frame.line + 4
            && frame.second_part == frame.line + 2
            && self.flow.predecessors(merge).len() == 2
            && self.flow.predecessors(merge).iter().all(|&source| self.is_written[source])
            && accept.text.len() + reject.text.len() <= LONGEST_EXPRESSION;
        if !is_only_copies {
            return false;
        }
        let (variable, declares) =
            (self.phis.variable(phi), matches!(lines[frame.line + 1].kind, Kind::Declaration { .. }));
        let Some(Kind::If { condition, .. }) = lines.drain(frame.line..).next().map(|line| line.kind) else {
            return false;
        };
        let expression = match (accept.text.as_str(), reject.text.as_str()) {
            (_, "false") => condition.binary("&&", accept),
            ("true", _) => condition.binary("||", reject),
            _ => condition.choose(accept, reject),
        };
        if let Some(name) = declares.then(|| self.writer.body.forget(variable)).flatten() {
            self.writer.names.release(&name);
        }
        if variable == phi {
            self.writer.values.effects = effects;
            self.writer.define(phi, expression);
        } else {
            self.last_copy = expression.clone();
            self.writer.assign(variable, expression);
        }
        true
    }

    fn switch(&mut self, header: usize, terminator: Id) {
        let (module, flow) = (self.writer.module, self.flow);
        let (ty, merge) = (self.writer.numeric_of(self.writer.operand(terminator, 0)), flow[header].merge.unwrap_or(0));
        let default = flow.position(self.writer.operand(terminator, 1));
        let mut labels = FxHashMap::<usize, String>::default();
        for case in module.operands(terminator)[2..].split_inclusive(|operand| operand.as_id().is_some()) {
            let Some((target, number)) = case.split_last().and_then(|(label, words)| label.as_id().zip(Some(words)))
            else {
                continue;
            };
            let number = self.writer.scalar_literal(ty.scalar, crate::constant::number(number));
            labels.entry(flow.position(target)).or_default().extend(["case ", &number.text, ": "]);
        }
        labels.entry(default).or_default().push_str("default: ");
        let selector = self.writer.argument(terminator, 0);
        // A case that another falls into must get its phis' values before either runs.
        let (inside, outside): (Vec<usize>, Vec<usize>) =
            flow.successors(header).iter().partition(|&&target| target == merge || !self.is_jump(target));
        inside.iter().for_each(|&target| self.copy_phis(header, target));
        self.writer.flush();
        self.open(Kind::Switch(selector.text), header, None);
        self.top().switch = Some(self.frames.len() - 1);

        let mut cases = Vec::new();
        let next = self.fall_throughs(header, merge, &inside);
        let entered: FxHashSet<_> = next.values().collect();
        let mut firsts: Vec<_> = inside.iter().copied().filter(|target| !entered.contains(target)).collect();
        firsts.sort_by_key(|&target| (target == default, target));
        for first in firsts.into_iter().filter(|&first| first != merge || default != merge) {
            for case in std::iter::successors(Some(first), |case| next.get(case).copied()) {
                let follow = next.get(&case).copied().unwrap_or(usize::MAX);
                let start = if case == merge { Task::Enter(merge) } else { Task::Block(case) };
                cases.extend([Task::Case(labels.remove(&case).unwrap_or_default(), follow), start, Task::EndCase]);
            }
        }
        for target in outside {
            let labels = labels.remove(&target).unwrap_or_default();
            cases.extend([Task::Case(labels, usize::MAX), Task::Edge(header, target), Task::EndCase]);
        }
        self.tasks.push(Task::EndSwitch);
        self.tasks.extend(cases.into_iter().rev());
    }

    /// The case into which each case falls.
    fn fall_throughs(&self, header: usize, merge: usize, cases: &[usize]) -> FxHashMap<usize, usize> {
        let mut next = FxHashMap::default();
        for &case in cases.iter().filter(|&&case| case != merge) {
            let sources = self.flow.predecessors(case).iter().filter(|&&source| source != header && source < case);
            for &source in sources {
                let dominators = std::iter::successors(Some(source), |&block| self.flow[block].dominator);
                next.extend(dominators.take_while(|&block| block > header).last().map(|first| (first, case)));
            }
        }
        next
    }

    fn case(&mut self, labels: String, follow: usize) {
        self.top().follow = Some(follow);
        self.writer.line(Kind::Case(labels));
        let line = self.top().line;
        self.writer.body.open_scope(line, false);
    }

    fn end_case(&mut self) {
        self.writer.body.close_scope();
        self.writer.line(Kind::End);
    }

    fn end_switch(&mut self) {
        let frame = self.close();
        self.writer.line(Kind::End);
        let flag = frame.cycle.and_then(|cycle| self.exit_flags.get(&self.frames[cycle].header));
        if let Some(flag) = flag.filter(|_| frame.has_jump) {
            self.writer.jump_if(flag.clone(), "break".into());
            self.top().switch.into_iter().for_each(|outer| self.frames[outer].has_jump = true);
        }
        self.tasks.extend(self.flow[frame.header].merge.map(Task::Enter));
    }

    fn begin_loop(&mut self, header: usize, continue_target: usize) {
        self.writer.flush();
        self.open(Kind::Do, header, Some(continue_target));
        // Room for the step, in case it has to come first.
        self.writer.line(Kind::Nothing);
        let (index, line) = (self.frames.len() - 1, self.top().line);
        (self.top().cycle, self.top().switch) = (Some(index), None);
        self.writer.body.open_scope(line, true);
        self.tasks.extend([Task::EndLoop, Task::Step]);
    }

    fn step(&mut self) {
        let (Frame { line, header, .. }, body) = (*self.top(), &mut self.writer.body);
        body.close_scope();
        body.open_scope(line, true);
        let (declared, second_part) = (body.declared.len(), self.writer.line(Kind::Nothing));
        let frame = self.top();
        (frame.follow, frame.second_part, frame.declared[1]) = (Some(header), second_part, declared);
        self.tasks.extend(self.flow[header].continue_target.filter(|&target| target != header).map(Task::Block));
    }

    fn end_loop(&mut self) {
        let frame = self.close();
        let scope = self.writer.body.close_scope();
        let (step, declared, has_continue) = (frame.second_part, frame.declared, frame.has_jump);
        self.writer.finish_loop(crate::loops::Cycle { line: frame.line, step, scope, declared, has_continue });
        self.tasks.extend(self.flow[frame.header].merge.map(Task::Enter));
    }
}
