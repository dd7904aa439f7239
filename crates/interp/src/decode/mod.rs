//! Turns instructions into steps. Each topic's file says both how its instructions are read and what they do.

mod access;
mod arithmetic;
mod atomic;
mod checks;
mod composite;
mod cooperative;
mod flow;
mod image;
mod interface;
mod notes;
mod pointer;
mod printf;
mod quad;
mod subgroup;
mod subnormal;
mod suspects;
mod variable;

use std::sync::Arc;

use chiaro_base::IdMap;
use chiaro_eval::Scalar;
use chiaro_ir::{Id, Module, RECORD};
use chiaro_spirv::{GlslStd450, Op};
use rustc_hash::FxHashMap;

use crate::machine::Machine;
use crate::program::{Program, Step};
use crate::registers::{Register, Registers};
use crate::report::Result;
use crate::shader::text;
use crate::types::{Layout, Type};
use crate::{Error, Inputs, Settings, Shader};

/// For the registers of one workgroup.
const MOST_REGISTER_BYTES: u64 = 1 << 30;

pub use variable::Space;

/// Who watches a run.
#[derive(Clone, Copy)]
pub enum Audience<'a> {
    Nobody,
    /// Sees each instruction.
    Observer,
    /// Also has lanes remember their debug records, and the last of these instructions that they passed.
    Debugger(&'a IdMap<Id, bool>),
}

impl Audience<'_> {
    pub fn of<T>(observer: &Option<T>) -> Self {
        if observer.is_some() { Self::Observer } else { Self::Nobody }
    }
}

type Leaves = Arc<[(u64, Scalar)]>;

struct Decoder<'a> {
    shader: &'a Shader<'a>,
    module: &'a Module,
    program: Program<'a>,
    audience: Audience<'a>,
    find_nan: bool,
    /// The instruction that is being decoded.
    current: Id,
    /// The values that may hold what was never initialised.
    is_suspect: IdMap<Id, bool>,
    /// The local variables that never do.
    is_initialized: IdMap<Id, bool>,
    /// Whether anything is read that may be uninitialised. If not, no phi or parameter is suspect either.
    has_suspects: bool,
    /// Where it is not that of the pointer's type alone.
    layouts: FxHashMap<Id, Layout>,
    leaves: FxHashMap<Layout, Leaves>,
    /// The private, input and output variables that are in use.
    globals: Vec<Id>,
    /// Where a function leaves its result, and where a phi's value waits until its block starts.
    mailboxes: FxHashMap<Id, Register>,
    /// The first step of each function and block.
    starts: FxHashMap<Id, u32>,
}

pub fn decode<'a>(
    shader: &'a Shader<'a>,
    inputs: &Inputs,
    settings: &Settings<'_>,
    audience: Audience<'a>,
) -> Result<Program<'a>> {
    let program = Program {
        shader,
        steps: Vec::new(),
        sources: Vec::new(),
        start: 0,
        slots: 0,
        constants: Vec::new(),
        values: IdMap::default(),
        addresses: FxHashMap::default(),
        origins: vec![shader.entry_point.function],
        regions: Vec::new(),
        shared: Default::default(),
        inputs: Default::default(),
        outputs: Default::default(),
        is_serial: false,
        resource_counts: FxHashMap::default(),
        notes: FxHashMap::default(),
        trails: IdMap::default(),
    };
    let (is_suspect, is_initialized, layouts, leaves, globals, mailboxes, starts) = Default::default();
    let mut decoder = Decoder {
        shader,
        module: shader.module,
        program,
        audience,
        find_nan: settings.find_nan,
        current: shader.entry_point.function,
        is_suspect,
        is_initialized,
        has_suspects: true,
        layouts,
        leaves,
        globals,
        mailboxes,
        starts,
    };
    decoder.bind(inputs)?;
    decoder.find_suspects();
    shader.functions.iter().try_for_each(|function| decoder.function(function))?;
    decoder.prologue()?;
    Ok(decoder.program)
}

impl<'a> Decoder<'a> {
    /// Any but those that end a block.
    fn instruction(&mut self) -> Result {
        let op = self.module[self.current].op;
        match op {
            RECORD => self.note(),
            Op::SelectionMerge | Op::LoopMerge | Op::AssumeTrueKHR => Ok(()),
            // Every write is seen at once, and the fragments of a pixel run in order.
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {
                self.program.is_serial = true;
                Ok(())
            }
            Op::Phi => self.phi(),
            Op::FunctionCall => self.call(),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(op),
            Op::ReadClockKHR => self.read_clock(),
            Op::Variable => self.initialize(self.current),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => self.access_chain(op),
            Op::ArrayLength => self.array_length(),
            Op::Load => self.load(),
            Op::Store => self.store(),
            Op::CopyMemory => self.copy_memory(),
            Op::ExtInst => self.extended(),
            _ => {
                let name = op.entry().map_or("", |entry| entry.name());
                let starts =
                    |prefixes: &[&str]| prefixes.iter().any(|prefix| name[2.min(name.len())..].starts_with(prefix));
                match () {
                    () if starts(&["Atomic"]) => self.atomic(op),
                    () if starts(&["Image", "SampledImage"]) => self.image(op),
                    () if starts(&["GroupNonUniform", "Subgroup"]) => self.subgroup(op),
                    () if starts(&["CooperativeMatrix"]) => self.cooperative(op),
                    () if starts(&["DPd", "Fwidth", "Demote", "IsHelper"]) => self.quad(op),
                    () => self.composite(op).and_then(|is_done| if is_done { Ok(()) } else { self.arithmetic(op) }),
                }
            }
        }
    }

    fn extended(&mut self) -> Result {
        let (set, number) = (text(self.module.operands(self.id(0)?)), self.literal(1)?);
        match &*set {
            "GLSL.std.450" => self.glsl(GlslStd450(number)),
            chiaro_spirv::printf::SET => self.printf(),
            _ if set.starts_with("NonSemantic.") => Ok(()),
            _ => Err(self.unsupported(format_args!("instruction {number} of {set}"))),
        }
    }

    fn malformed(&self) -> Error {
        self.shader.malformed(self.current)
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(self.module, self.current, what)
    }

    fn unsupported_op(&self) -> Error {
        self.unsupported(format_args!("{:?}", self.module[self.current].op))
    }

    fn ensure(&self, holds: bool) -> Result {
        if holds { Ok(()) } else { Err(self.malformed()) }
    }

    fn push(&mut self, step: Step) {
        self.program.steps.push(step);
        self.program.sources.push(self.current);
    }

    fn emit(&mut self, action: impl Fn(&mut Machine<'_>) + Send + Sync + 'static) -> Result {
        self.push(Step::Do(Box::new(action)));
        Ok(())
    }

    /// A step that treats each active lane by itself.
    fn emit_each(&mut self, action: impl Fn(&mut Machine<'_>, usize) + Send + Sync + 'static) -> Result {
        self.emit(move |machine| machine.lanes().for_each(|lane| action(machine, lane)))
    }

    fn copy(&mut self, result: Register, source: Register) -> Result {
        self.ensure(result.count == source.count)?;
        self.emit(move |machine| machine.subgroup.registers.copy(result, source))
    }

    fn id(&self, index: usize) -> Result<Id> {
        self.module.id_at(self.current, index).ok_or_else(|| self.malformed())
    }

    fn literal(&self, index: usize) -> Result<u32> {
        self.module.literal_at(self.current, index).ok_or_else(|| self.malformed())
    }

    /// An operand that must be an integer constant.
    fn word(&self, index: usize) -> Result<u32> {
        self.shader.word(self.id(index)?)
    }

    /// An error that has no place of its own gets that of the current instruction.
    fn type_of(&self, value: Id) -> Result<&'a Type> {
        let place = || crate::Place::of(self.module, self.current);
        self.shader.type_of(value).map_err(|error| Error { place: error.place.or_else(place), ..error })
    }

    fn allocate(&mut self, count: u32, scalar: Scalar) -> Result<Register> {
        let (slot, lanes) = (self.program.slots, self.shader.lanes);
        let subgroups = self.shader.local_size.iter().product::<u32>().div_ceil(lanes);
        if (u64::from(slot) + u64::from(count)) * Registers::bytes_per_slot(lanes) * u64::from(subgroups)
            > MOST_REGISTER_BYTES
        {
            return Err(Error::new("the values and variables of one workgroup are past the limit of 1 GiB"));
        }
        self.program.slots += count;
        Ok(Register { slot, count, scalar })
    }

    fn allocate_like(&mut self, value: Id) -> Result<Register> {
        let ty = self.type_of(value)?;
        self.allocate(ty.slots, ty.scalar)
    }

    /// Where a value lives. It gets its slots when it is first mentioned.
    fn register(&mut self, id: Id) -> Result<Register> {
        if let Some(register) = self.program.values[id] {
            return Ok(register);
        }
        let (register, address) = (self.allocate_like(id)?, self.address(id)?);
        let is_constant = self.shader.constants.contains_key(&id);
        let bits = if is_constant { self.shader.constant(id)? } else { address.as_slice() };
        self.program.constants.extend((0..).zip(bits).map(|(component, &bits)| (register.part(component, 1), bits)));
        Ok(*self.program.values[id].insert(register))
    }

    fn result(&mut self) -> Result<Register> {
        self.register(self.current)
    }

    /// Lets the result share the slots of another value, which cannot change while the result is in use.
    fn alias(&mut self, source: Register) -> Result {
        let ty = self.type_of(self.current)?;
        self.ensure(ty.slots == source.count)?;
        self.program.values[self.current] = Some(Register { scalar: ty.scalar, ..source });
        Ok(())
    }

    /// An operand that is only moved, and so may be uninitialised.
    fn moved(&mut self, index: usize) -> Result<Register> {
        let id = self.id(index)?;
        self.is_suspect[self.current] |= self.is_suspect[id];
        self.register(id)
    }

    /// An operand whose value matters.
    fn operand(&mut self, index: usize) -> Result<Register> {
        let id = self.id(index)?;
        let register = self.register(id)?;
        if let (true, Some(ty)) = (self.is_suspect[id], self.module[id].ty) {
            self.check_initialized(register, ty)?;
        }
        Ok(register)
    }

    /// Of a type for which there is a register.
    fn leaves(&mut self, layout: Layout) -> Result<Leaves> {
        if !self.leaves.contains_key(&layout) {
            self.leaves.insert(layout, self.shader.leaves(layout)?.into());
        }
        Ok(self.leaves[&layout].clone())
    }
}
