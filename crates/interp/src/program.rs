//! A shader, decoded.

use std::ops::Range;

use chiaro_base::IdMap;
use chiaro_ir::Id;
use chiaro_ir::debug::VariableId;
use chiaro_spirv::BuiltIn;
use rustc_hash::FxHashMap;

use crate::machine::Machine;
use crate::registers::Register;
use crate::{Place, Sampler, Shader};

/// What an instruction does in the active lanes. Types, operands and modes have all been looked at by now.
pub type Action = Box<dyn Fn(&mut Machine<'_>) + Send + Sync>;

/// The blocks of a function are laid out so that a construct comes before its merge block, and a loop's body before
/// its continue target. Running the lanes that are furthest behind therefore makes lanes meet as early as they can.
pub enum Step {
    Do(Action),
    /// Ends a block of this many instructions.
    End(u32, Exit),
    Call(u32),
    Barrier,
    /// Stands before each instruction of a run that is watched.
    Observe,
    Finish,
}

/// Targets are indices of steps.
pub enum Exit {
    Jump(u32),
    Branch {
        condition: Register,
        accept: u32,
        reject: u32,
    },
    /// The cases are sorted.
    Switch {
        selector: Register,
        cases: Box<[(u64, u32)]>,
        default: u32,
    },
    Return,
    Terminate,
}

/// What the upper bits of a pointer, or an image or a sampler, stand for.
#[derive(Clone, Default)]
pub struct Region {
    pub buffer: Option<usize>,
    pub sampler: Sampler,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    Smooth,
    Linear,
    Flat,
}

/// One scalar of an input or an output that has a location.
#[derive(Clone, Copy)]
pub struct Varying {
    pub variable: Id,
    pub location: u32,
    pub component: u32,
    pub register: Register,
    pub interpolation: Interpolation,
}

#[derive(Default)]
pub struct Interface {
    pub built_ins: Vec<(BuiltIn, Register)>,
    pub varyings: Vec<Varying>,
}

impl Interface {
    pub fn built_in(&self, wanted: BuiltIn) -> Option<Register> {
        self.built_ins.iter().find(|(built_in, _)| *built_in == wanted).map(|&(_, register)| register)
    }
}

#[derive(Default)]
pub struct SharedLayout {
    pub bytes: usize,
    /// The size of the smallest scalar.
    pub granule: Option<u32>,
    pub variables: Vec<(Id, Range<usize>)>,
    pub zeroed: Vec<Range<usize>>,
}

/// Where lanes keep the latest of those debug records of a variable that differ only in their values.
#[derive(Clone, Copy)]
pub struct Note {
    /// One of the records.
    pub like: Id,
    /// The tick at which the record was passed, or 0; and its instruction.
    pub header: Register,
    /// A copy of the value or the pointer, unless the variable is unavailable.
    pub value: Option<Register>,
}

pub struct Program<'a> {
    pub shader: &'a Shader<'a>,
    pub steps: Vec<Step>,
    /// The instruction behind each step.
    pub sources: Vec<Id>,
    pub start: u32,
    pub slots: u32,
    /// The slots that hold constants, with their bits.
    pub constants: Vec<(Register, u64)>,
    pub values: IdMap<Id, Option<Register>>,
    /// The pointers that are the same whenever they are computed.
    pub addresses: FxHashMap<Id, u64>,
    /// The variables that uninitialised values come from. The first stands for those that have no number.
    pub origins: Vec<Id>,
    pub regions: Vec<Region>,
    pub shared: SharedLayout,
    pub inputs: Interface,
    pub outputs: Interface,
    /// Whether workgroups or primitives may depend on one another's writes, and so must run one after another.
    pub is_serial: bool,
    /// The number of resources in each array of them.
    pub resource_counts: FxHashMap<Id, u32>,
    pub notes: FxHashMap<VariableId, Vec<Note>>,
    /// For each instruction, the last two marks that lanes passed in this call of its function. A mark is the index of its
    /// instruction plus one, and the later comes last.
    pub trails: IdMap<Id, Option<Register>>,
}

impl Program<'_> {
    /// An instruction that the compiler made up has no place, so the nearest one before it stands in.
    pub fn place(&self, step: usize) -> Option<Place> {
        const REACH: usize = 32;
        self.sources[..=step].iter().rev().take(REACH).find_map(|&id| Place::of(self.shader.module, id))
    }
}
