//! Instructions and their operands.

use chiaro_base::{List, define_id};
use chiaro_spirv::Op;

use crate::debug::LocationId;

define_id! {
    /// An instruction, and its result if it has one. The writer chooses the numbers that SPIR-V shows.
    pub struct Id;
}

/// Our own opcode for the place of a [`Record`](crate::debug::Record) among a block's instructions. Its one operand is
/// the record's index, so the value that the record names never counts as used.
pub const RECORD: Op = Op(u16::MAX);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Id(Id),
    /// One word of a number, an enumerant or a string.
    Literal(u32),
}

impl Operand {
    pub fn literal(value: impl Into<u32>) -> Self {
        Self::Literal(value.into())
    }

    #[inline]
    pub fn as_id(self) -> Option<Id> {
        if let Self::Id(id) = self { Some(id) } else { None }
    }

    #[inline]
    pub fn as_literal(self) -> Option<u32> {
        if let Self::Literal(word) = self { Some(word) } else { None }
    }
}

impl From<Id> for Operand {
    fn from(id: Id) -> Self {
        Self::Id(id)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    /// Stored, since the grammar may not know the opcode.
    pub has_result: bool,
    pub ty: Option<Id>,
    /// Without the result and its type.
    pub operands: List<Operand>,
    pub location: LocationId,
}

const _: () = assert!(size_of::<Instruction>() == 20 && size_of::<Operand>() == 8);

/// Whether `op` is the last instruction of its block.
pub fn ends_block(op: Op) -> bool {
    matches!(
        op,
        Op::Branch
            | Op::BranchConditional
            | Op::Switch
            | Op::Return
            | Op::ReturnValue
            | Op::Unreachable
            | Op::Kill
            | Op::TerminateInvocation
            | Op::IgnoreIntersectionKHR
            | Op::TerminateRayKHR
            | Op::EmitMeshTasksEXT
            | Op::AbortKHR
    )
}

/// A literal string: its bytes and a terminating zero, four to a word.
pub fn string_operands(text: &str) -> impl Iterator<Item = Operand> {
    string_words(text).map(Operand::Literal)
}

pub(crate) fn string_words(text: &str) -> impl Iterator<Item = u32> {
    let (whole, rest) = text.as_bytes().as_chunks::<4>();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().copied().chain([last]).map(u32::from_le_bytes)
}

/// The literal string at the start of `operands`.
pub fn read_string(operands: &[Operand]) -> String {
    let bytes = operands.iter().map_while(|operand| operand.as_literal()).flat_map(u32::to_le_bytes);
    String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into_owned()
}
