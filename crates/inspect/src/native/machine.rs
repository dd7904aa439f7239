//! Follows a function's code from top to bottom, to see how far it moves the stack pointer and what it calls.
//!
//! A decoder turns each instruction into [`Effect`]s. A register is known if it holds a constant or an address in the
//! frame. That covers calls through registers and spills, and the loops and helpers that probe a large frame.

use std::ops::Range;

use rustc_hash::FxHashMap;

pub(super) type Register = usize;

pub(super) const STACK: Register = 31;
/// Always holds 0, so that a constant is an offset like any other.
pub(super) const ZERO: Register = 32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    Unknown,
    Sum(Register, i64),
    Difference(Register, Register),
    /// What memory holds at the sum.
    Load(Register, i64),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Effect {
    Set(Register, Operand),
    /// Of the last register, at the sum of the others.
    Store(Register, i64, Register),
    /// Rounds a register down to a multiple.
    Align(Register, u64),
    /// Compares the stack pointer with a register, as the loop of a probe does until they are equal.
    Probe(Register),
    Call(Operand),
    Branch(u64),
    Jump(Operand),
    Return,
}

/// Takes code and its address, and gives each effect with the address of its instruction.
type Decode = fn(&[u8], u64, &mut dyn FnMut(u64, Effect));

/// What differs between processors, besides their instructions.
pub(super) struct Processor {
    pub decode: Decode,
    /// The bytes that a call itself pushes.
    pub return_address: i64,
    /// A bit for each register that a callee may change.
    pub scratch: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Constant(u64),
    /// So many bytes below the top of the frame.
    Depth(i64),
}

pub(super) struct Call {
    pub from: u64,
    pub target: Option<u64>,
    pub is_jump: bool,
}

#[derive(Default)]
pub(super) struct Facts {
    pub frame_size: u64,
    pub is_dynamic: bool,
    pub calls: Vec<Call>,
}

struct Machine<'a> {
    processor: &'a Processor,
    range: Range<u64>,
    /// Reads the table of imported addresses.
    table: &'a dyn Fn(u64) -> Option<u64>,
    registers: [Option<Known>; 33],
    depth: i64,
    /// By depth.
    spills: FxHashMap<i64, Option<Known>>,
    /// The depth with which each address is branched to.
    arrivals: FxHashMap<u64, i64>,
    /// The depth at the last branch or call. Code that nothing is seen to lead to most likely has it too.
    usual_depth: i64,
    /// The depth at a jump through a table, which its cases have.
    table_depth: i64,
    /// A loop has begun that probes a size known only at run time. Its step is no part of the frame.
    is_probing: bool,
    facts: Facts,
}

pub(super) fn run(processor: &Processor, bytes: &[u8], start: u64, table: &dyn Fn(u64) -> Option<u64>) -> Facts {
    let (range, depth) = (start..start.saturating_add(bytes.len() as u64), processor.return_address);
    let (spills, arrivals, facts) = Default::default();
    let mut machine = Machine {
        processor,
        range,
        table,
        registers: [None; 33],
        depth,
        spills,
        arrivals,
        usual_depth: depth,
        table_depth: 0,
        is_probing: false,
        facts,
    };
    machine.set(STACK, Some(Known::Depth(depth)));
    (processor.decode)(bytes, start, &mut |address, effect| machine.step(address, effect));
    machine.facts
}

impl Machine<'_> {
    fn get(&self, register: Register) -> Option<Known> {
        match register {
            STACK => Some(Known::Depth(self.depth)),
            ZERO => Some(Known::Constant(0)),
            _ => self.registers[register],
        }
    }

    fn set(&mut self, register: Register, value: Option<Known>) {
        self.registers[register] = value;
        if let (STACK, Some(Known::Depth(depth))) = (register, value) {
            (self.depth, self.facts.frame_size) = (depth, self.facts.frame_size.max(depth.max(0) as u64));
        }
    }

    fn value(&self, operand: Operand) -> Option<Known> {
        match operand {
            Operand::Unknown => None,
            Operand::Sum(register, offset) => Some(match self.get(register)? {
                Known::Constant(base) => Known::Constant(base.wrapping_add_signed(offset)),
                Known::Depth(depth) => Known::Depth(depth.wrapping_sub(offset)),
            }),
            Operand::Difference(left, right) => match self.get(right)? {
                Known::Constant(amount) => self.value(Operand::Sum(left, (amount as i64).wrapping_neg())),
                Known::Depth(_) => None,
            },
            Operand::Load(base, offset) => match self.value(Operand::Sum(base, offset))? {
                Known::Constant(address) => (self.table)(address).map(Known::Constant),
                Known::Depth(depth) => *self.spills.get(&depth)?,
            },
        }
    }

    fn address(&self, operand: Operand) -> Option<u64> {
        if let Known::Constant(address) = self.value(operand)? { Some(address) } else { None }
    }

    fn step(&mut self, from: u64, effect: Effect) {
        if let Some(depth) = self.arrivals.remove(&from) {
            self.depth = depth;
        }
        match effect {
            Effect::Set(STACK, Operand::Sum(STACK, ..=-4096)) if std::mem::take(&mut self.is_probing) => {}
            Effect::Set(register, operand) => {
                let value = self.value(operand);
                let is_allocation =
                    matches!(operand, Operand::Difference(left, _) if matches!(self.get(left), Some(Known::Depth(_))));
                self.facts.is_dynamic |= is_allocation && value.is_none();
                self.set(register, value);
            }
            Effect::Store(base, offset, register) => {
                if let Some(Known::Depth(depth)) = self.value(Operand::Sum(base, offset)) {
                    self.spills.insert(depth, self.get(register));
                }
            }
            Effect::Align(register, alignment) => {
                // At worst all of it is lost, unless the stack is aligned that well anyway.
                let is_needed = register == STACK && alignment > 16;
                let lost = if is_needed { (alignment as i64).wrapping_neg() } else { 0 };
                self.set(
                    register,
                    self.value(Operand::Sum(register, lost)).filter(|known| matches!(known, Known::Depth(_))),
                );
            }
            Effect::Probe(register) if self.get(register).is_none() => self.is_probing = true,
            Effect::Probe(register) => {
                self.set(STACK, self.get(register).filter(|&end| matches!(end, Known::Depth(end) if end > self.depth)))
            }
            Effect::Call(target) => {
                self.facts.calls.push(Call { from, target: self.address(target), is_jump: false });
                (self.usual_depth, self.is_probing) = (self.depth, false);
                // A helper that probes the stack is given the size in a register, and keeps it.
                let is_size = |known: &Known| matches!(known, Known::Constant(_)) && from - self.range.start < 64;
                let size = self.registers[0].filter(is_size);
                self.forget_scratch();
                self.registers[0] = size;
            }
            Effect::Branch(target) => self.leave_for(from, target),
            Effect::Jump(_) | Effect::Return => {
                if let Effect::Jump(target) = effect {
                    match self.address(target) {
                        Some(target) => self.leave_for(from, target),
                        None => self.table_depth = self.table_depth.max(self.depth),
                    }
                }
                self.depth = self.usual_depth.max(self.table_depth);
                self.forget_scratch();
            }
        }
    }

    fn leave_for(&mut self, from: u64, target: u64) {
        if !self.range.contains(&target) {
            return self.facts.calls.push(Call { from, target: Some(target), is_jump: true });
        }
        self.usual_depth = self.depth;
        self.arrivals.entry(target).or_insert(self.depth);
    }

    fn forget_scratch(&mut self) {
        (0..STACK)
            .filter(|register| self.processor.scratch >> register & 1 != 0)
            .for_each(|register| self.registers[register] = None);
    }
}
