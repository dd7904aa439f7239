//! Executes a program, one subgroup at a time.

use rustc_hash::FxHashMap;

use crate::memory::Memory;
use crate::program::{Exit, Program, Step};
use crate::registers::{Mask, Register, Registers, lanes_of};
use crate::shared::Shared;
use crate::trace::Trace;
use crate::{Buffer, Error, Fault, FaultKind, Invocation, Outcome};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub return_step: u32,
    lanes: Mask,
    /// How many of those that wait belong to the callers.
    outer_waiting: usize,
}

/// All the state of a subgroup.
#[derive(Clone, Default)]
pub struct Subgroup {
    pub registers: Registers,
    /// One for each lane that exists.
    pub invocations: Vec<Invocation>,
    /// Within the workgroup.
    pub index: u32,
    pub present: Mask,
    /// Not terminated.
    pub alive: Mask,
    pub active: Mask,
    /// They compute, but leave no trace.
    pub helpers: Mask,
    pub next_step: usize,
    /// Where lanes wait for their turn. Within a frame, the earliest step is last.
    waiting: Vec<(u32, Mask)>,
    pub frames: Vec<Frame>,
}

/// Why a subgroup has stopped. Unless it has finished, it can be resumed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Finished,
    AtBarrier,
    OutOfTime,
}

#[derive(Clone)]
pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    /// The one that runs.
    pub subgroup: Subgroup,
    pub memory: Memory<'a>,
    pub shared: Shared,
    /// Without the buffers.
    pub outcome: Outcome,
    /// Instructions executed, each counted once for its subgroup.
    pub clock: u64,
    /// What the clock said when the workgroup, or the subgroup of vertices or pixels, started.
    pub started: u64,
    /// The position among the outcome's faults, by step.
    known_faults: FxHashMap<(usize, FaultKind), usize>,
    pub has_found_nan: bool,
    /// In a replay, it takes what would go to the outcome.
    pub trace: Option<Trace>,
}

impl Subgroup {
    pub fn new(program: &Program<'_>) -> Self {
        let mut registers = Registers::new(program.slots, program.shader.lanes);
        program.constants.iter().for_each(|&(register, bits)| registers.splat(register, bits));
        Self { registers, ..Self::default() }
    }

    /// Readies the subgroup to run from the start, with at least one invocation.
    pub fn start(&mut self, program: &Program<'_>, index: u32, invocations: impl Iterator<Item = Invocation>) {
        self.invocations.clear();
        self.invocations.extend(invocations);
        self.present = Mask::MAX >> (Mask::BITS as usize - self.invocations.len());
        (self.index, self.alive, self.helpers) = (index, self.present, 0);
        self.waiting.clear();
        self.frames.clear();
        self.go_to(program.start, self.present);
    }

    #[inline]
    fn go_to(&mut self, step: u32, lanes: Mask) {
        (self.next_step, self.active, self.registers.kept) = (step as usize, lanes, self.present & !lanes);
    }

    #[inline]
    fn own_waiting(&self) -> &[(u32, Mask)] {
        &self.waiting[self.frames.last().map_or(0, |frame| frame.outer_waiting)..]
    }

    /// The steps of the calls that a lane is in, outermost first, and the step at which it waits if it is not active.
    /// A lane that has returned ahead of the others is still at its call. `None` if it has ended.
    pub fn whereabouts(&self, lane: usize) -> Option<(Vec<usize>, Option<usize>)> {
        let has_lane = |lanes: Mask| (lanes & self.alive) >> lane & 1 == 1;
        let depth = self.frames.iter().rposition(|frame| has_lane(frame.lanes))?;
        let calls = self.frames[1..=depth].iter().map(|frame| frame.return_step as usize - 1).collect();
        let waiting = self.waiting.iter().find(|&&(_, lanes)| has_lane(lanes)).map(|&(step, _)| step as usize);
        (depth > 0 || waiting.is_some() || has_lane(self.active)).then_some((calls, waiting))
    }

    fn wait_at(&mut self, step: u32, lanes: Mask) {
        let index =
            self.waiting.len() - self.own_waiting().iter().rev().take_while(|&&(other, _)| other <= step).count();
        match self.waiting.get_mut(index) {
            Some((other, waiting)) if *other == step => *waiting |= lanes,
            _ => self.waiting.insert(index, (step, lanes)),
        }
    }

    /// Turns to the lanes that are furthest behind, or else returns. `false` if no lane is left.
    fn take_turn(&mut self) -> bool {
        loop {
            if let Some(&(step, lanes)) = self.own_waiting().last() {
                self.waiting.pop();
                self.go_to(step, lanes);
                return true;
            }
            let Some(frame) = self.frames.pop() else { return false };
            if frame.lanes & self.alive != 0 {
                self.go_to(frame.return_step, frame.lanes & self.alive);
                return true;
            }
        }
    }

    #[inline]
    fn jump(&mut self, step: u32) -> bool {
        if self.own_waiting().last().is_none_or(|&(earliest, _)| step < earliest) {
            self.next_step = step as usize;
            return true;
        }
        self.wait_at(step, self.active);
        self.take_turn()
    }

    /// `false` if no lane is left.
    #[inline]
    fn leave_block(&mut self, exit: &Exit) -> bool {
        match *exit {
            Exit::Jump(target) => return self.jump(target),
            Exit::Branch { condition, accept, reject } => match self.registers.truths(condition) & self.active {
                0 => return self.jump(reject),
                accepted if accepted == self.active => return self.jump(accept),
                accepted => {
                    self.wait_at(accept, accepted);
                    self.wait_at(reject, self.active & !accepted);
                }
            },
            Exit::Switch { selector, ref cases, default } => {
                for lane in lanes_of(self.active) {
                    let case = cases.binary_search_by_key(&self.registers.get(selector, 0, lane), |&(value, _)| value);
                    self.wait_at(case.map_or(default, |index| cases[index].1), 1 << lane);
                }
            }
            Exit::Return => {}
            Exit::Terminate => self.alive &= !self.active,
        }
        self.take_turn()
    }
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, buffers: &'a [Buffer]) -> Self {
        Self {
            program,
            subgroup: Subgroup::new(program),
            memory: Memory::new(buffers),
            shared: Shared::new(program.shared.bytes, program.shared.granule.unwrap_or(1), program.shader.lanes),
            outcome: Outcome::default(),
            clock: 0,
            started: 0,
            known_faults: FxHashMap::default(),
            has_found_nan: false,
            trace: None,
        }
    }

    /// Starts a workgroup, or a subgroup of vertices or pixels.
    pub fn start_unit(&mut self) {
        self.started = self.clock;
        self.trace.iter_mut().for_each(Trace::start_unit);
    }

    /// Runs the subgroup until it pauses, at the latest after the block in which the clock passes `deadline`.
    ///
    /// `halts` is asked after each action, and with `true` before each observed instruction. If it agrees, the result is
    /// `None`.
    #[inline]
    pub fn resume(&mut self, deadline: u64, mut halts: impl FnMut(&mut Self, bool) -> bool) -> Option<Pause> {
        let steps = &self.program.steps[..];
        loop {
            let step = &steps[self.subgroup.next_step];
            self.subgroup.next_step += 1;
            if let Step::Do(action) = step {
                (**action)(self);
                if halts(self, false) {
                    return None;
                }
                continue;
            }
            let subgroup = &mut self.subgroup;
            match step {
                Step::Do(_) => {}
                &Step::End(instructions, ref exit) => {
                    self.clock += u64::from(instructions);
                    self.outcome.instructions += u64::from(instructions) * u64::from(subgroup.active.count_ones());
                    if !subgroup.leave_block(exit) {
                        return Some(Pause::Finished);
                    }
                    if self.clock > deadline {
                        return Some(Pause::OutOfTime);
                    }
                }
                &Step::Call(target) => {
                    let (return_step, outer_waiting) = (subgroup.next_step as u32, subgroup.waiting.len());
                    subgroup.frames.push(Frame { return_step, lanes: subgroup.active, outer_waiting });
                    subgroup.next_step = target as usize;
                }
                Step::Barrier => return Some(Pause::AtBarrier),
                Step::Observe if halts(self, true) => return None,
                Step::Observe => {}
                Step::Finish => return Some(Pause::Finished),
            }
        }
    }

    /// Ends the run at the step limit.
    pub fn give_up(&mut self, most_steps: u64) {
        let (program, subgroup) = (self.program, &self.subgroup);
        let invocation = subgroup.invocations[subgroup.active.trailing_zeros() as usize];
        let mut ahead = program.sources[subgroup.next_step..].iter();
        let place = ahead.find_map(|&id| crate::Place::of(program.shader.module, id));
        let function = program.shader.functions.iter().find(|function| {
            function.blocks.iter().any(|block| block.instructions.contains(&program.sources[subgroup.next_step]))
        });
        let function = function.map_or_else(String::new, |function| program.shader.describe(function.id, "a function"));
        let message = format!("{invocation} is still running in {function} at the limit of {most_steps} steps");
        self.outcome.failure = Some(Error { message, place });
    }

    /// Reports undefined behaviour at the step that is running. A helper lane has none, as its inputs are made up.
    #[cold]
    pub fn fault(&mut self, kind: FaultKind, lane: usize, message: impl FnOnce(&Self) -> String) {
        if self.subgroup.helpers >> lane & 1 == 1 {
            return;
        }
        if self.trace.is_some() {
            return self.trace_fault(kind, lane, message);
        }
        let step = self.subgroup.next_step - 1;
        if let Some(&index) = self.known_faults.get(&(step, kind)) {
            self.outcome.faults[index].count += 1;
            return;
        }
        let (instruction, place) = (self.program.sources[step], self.program.place(step));
        let (message, invocation) = (message(self), self.subgroup.invocations[lane]);
        self.known_faults.insert((step, kind), self.outcome.faults.len());
        self.outcome.faults.push(Fault { kind, message, instruction, place, invocation, count: 1 });
    }

    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        lanes_of(self.subgroup.active)
    }

    /// The active lanes that are not helpers.
    #[inline]
    pub fn real_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        lanes_of(self.subgroup.active & !self.subgroup.helpers)
    }

    pub fn is_active(&self, lane: usize) -> bool {
        lane < Mask::BITS as usize && self.subgroup.active >> lane & 1 == 1
    }

    #[inline]
    pub fn get(&self, register: Register, component: u32, lane: usize) -> u64 {
        self.subgroup.registers.get(register, component, lane)
    }

    #[inline]
    pub fn signed(&self, register: Register, component: u32, lane: usize) -> i64 {
        register.scalar.signed(self.get(register, component, lane))
    }

    #[inline]
    pub fn float(&self, register: Register, component: u32, lane: usize) -> f64 {
        register.scalar.to_f64(self.get(register, component, lane))
    }

    #[inline]
    pub fn set(&mut self, register: Register, component: u32, lane: usize, bits: u64) {
        self.subgroup.registers.set(register, component, lane, bits);
    }

    /// Sets the first components.
    #[inline]
    pub fn set_all(&mut self, register: Register, lane: usize, components: impl IntoIterator<Item = u64>) {
        (0..).zip(components).for_each(|(component, bits)| self.set(register, component, lane, bits));
    }
}
