//! What an instruction does besides giving a result, and what memory it touches.

use chiaro_ir::{Editor, Id, Marks, Module};
use chiaro_spirv::{GlslStd450 as Glsl, ImageOperands, MemoryAccess, Op, StorageClass};

use crate::build::operand;
use crate::facts::Facts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// The result follows from the operands, and is cheap and harmless to compute where it is not wanted.
    Cheap,
    /// The result follows from the operands.
    Pure,
    /// The result also depends on memory, or on neighbouring invocations. Without a use, the instruction can go.
    Reads,
    /// Like `Reads`, but invocations may count on meeting here, so memory that they share may change.
    Meets,
    Unknown,
}

#[inline]
pub(crate) fn effect(ir: &Editor, facts: &Facts, id: Id) -> Effect {
    let op = ir[id].op;
    let within = |first, last| (first..=last).contains(&op);
    match op {
        Op::Load if memory(ir, facts, id) == Memory::Volatile => Effect::Unknown,
        Op::Load | Op::Phi | Op::Variable | Op::SampledImage | Op::ImageTexelPointer => Effect::Reads,
        // Some of these are undefined behaviour on the wrong operands.
        Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::ArrayLength
        | Op::VectorExtractDynamic
        | Op::VectorInsertDynamic => Effect::Pure,
        Op::UDiv
        | Op::SDiv
        | Op::UMod
        | Op::SRem
        | Op::SMod
        | Op::FRem
        | Op::FMod
        | Op::ConvertFToU
        | Op::ConvertFToS => Effect::Pure,
        Op::Undef | Op::FmaKHR => Effect::Cheap,
        _ if within(Op::MatrixTimesScalar, Op::OuterProduct) => Effect::Pure,
        _ if within(Op::VectorShuffle, Op::Transpose) || within(Op::ConvertSToF, Op::BitCount) => Effect::Cheap,
        Op::ExtInst if ir.id_at(id, 0) == facts.glsl => glsl_effect(Glsl(ir.literal_at(id, 1).unwrap_or(0))),
        Op::CopyLogical | Op::Image | Op::CooperativeMatrixLengthKHR => Effect::Pure,
        _ if within(Op::SDot, Op::SUDotAccSat) => Effect::Pure,
        Op::ImageRead | Op::ImageSparseRead => {
            let is_volatile = ImageOperands(ir.literal_at(id, 2).unwrap_or(0))
                .intersects(ImageOperands::VolatileTexel | ImageOperands::MakeTexelVisible);
            if is_volatile || facts.has_volatile_globals { Effect::Unknown } else { Effect::Reads }
        }
        _ if is_image_read(op) || within(Op::DPdx, Op::FwidthCoarse) => Effect::Reads,
        _ if within(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => Effect::Meets,
        _ => Effect::Unknown,
    }
}

fn glsl_effect(instruction: Glsl) -> Effect {
    match instruction {
        // These write through a pointer.
        Glsl::Modf | Glsl::Frexp => Effect::Unknown,
        Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => Effect::Reads,
        _ if (Glsl::Round..=Glsl::Fract).contains(&instruction) => Effect::Cheap,
        _ if (Glsl::FMin..=Glsl::Step).contains(&instruction) => Effect::Cheap,
        _ if (Glsl::Round..=Glsl::NClamp).contains(&instruction) => Effect::Pure,
        _ => Effect::Unknown,
    }
}

/// Sampling, fetching and queries.
pub(crate) fn is_image_read(op: Op) -> bool {
    (Op::ImageSampleImplicitLod..=Op::ImageQuerySamples).contains(&op) && !matches!(op, Op::ImageWrite | Op::Image)
        || (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseTexelsResident).contains(&op)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    /// It cannot change while the shader runs.
    Constant,
    /// This variable, which no other invocation sees.
    Own(Id),
    /// Any of it may be the same as any other.
    Workgroup,
    /// Any of it may be the same as any other.
    Buffer,
    /// Nothing is known of what it holds, but reading it has no effect.
    Other,
    /// Volatile or coherent: every access happens as written.
    Volatile,
}

/// What a load or a store touches.
pub(crate) fn memory(ir: &Editor, facts: &Facts, access: Id) -> Memory {
    let root = root(ir, operand(ir, access, 0));
    let Some((class, pointee)) = ir[root].ty.and_then(|ty| ir.as_pointer(ty)) else { return Memory::Volatile };
    let mask = ir.literal_at(access, if ir[access].op == Op::Store { 2 } else { 1 }).unwrap_or(0);
    let is_ordered = mask & !(MemoryAccess::Aligned | MemoryAccess::Nontemporal).0 != 0;
    match class {
        // The qualifiers of an image are about its texels, not its handle.
        StorageClass::UniformConstant => Memory::Constant,
        _ if is_ordered || ir.marks(root).contains(Marks::VOLATILE) || facts.holds_volatile(pointee) => {
            Memory::Volatile
        }
        StorageClass::PhysicalStorageBuffer => Memory::Buffer,
        _ if ir[root].op != Op::Variable => Memory::Other,
        StorageClass::Function | StorageClass::Private => Memory::Own(root),
        StorageClass::Uniform if ir.marks(ir.innermost_type(pointee)).contains(Marks::BUFFER_BLOCK) => Memory::Buffer,
        StorageClass::Uniform | StorageClass::PushConstant | StorageClass::Input => Memory::Constant,
        StorageClass::StorageBuffer => Memory::Buffer,
        StorageClass::Workgroup => Memory::Workgroup,
        _ => Memory::Other,
    }
}

#[inline]
pub(crate) fn is_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// The pointer from which access chains lead to `pointer`.
#[inline]
pub(crate) fn root(module: &Module, mut pointer: Id) -> Id {
    while is_chain(module[pointer].op) {
        pointer = operand(module, pointer, 0);
    }
    pointer
}
