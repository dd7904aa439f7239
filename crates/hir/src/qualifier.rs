//! What a declaration says of a variable, member or block, besides its type.

use chiaro_base::List;
use chiaro_spirv::{BuiltIn, Decoration};

use crate::Operand;

/// In ascending order, so that an operation's precision is the greatest of its operands'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    #[default]
    None,
    Low,
    Medium,
    High,
}

impl Precision {
    pub fn is_relaxed(self) -> bool {
        matches!(self, Self::Low | Self::Medium)
    }
}

/// The rules that place a block's members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
    /// OpenGL's `shared` and `packed` leave the choice to the driver. We choose std140.
    Shared,
    Packed,
    /// Vulkan's relaxed block layout: a vector is aligned like its component, unless it would straddle 16 bytes.
    RelaxedStd140,
    RelaxedStd430,
    /// Direct3D's constant buffers: rows of 16 bytes, of which whatever follows may use the end of the last. Here a
    /// row-major vector stands for a matrix of one column, and has a row for each component.
    Registers,
    /// As in C, and in Direct3D's structured buffers: [`Scalar`](Self::Scalar) with padding at the end of a struct.
    Natural,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u64 {
        const SMOOTH = 1 << 0;
        const FLAT = 1 << 1;
        const NO_PERSPECTIVE = 1 << 2;
        const EXPLICIT_INTERPOLATION = 1 << 3;
        const PER_VERTEX = 1 << 4;
        const CENTROID = 1 << 5;
        const SAMPLE = 1 << 6;
        const PATCH = 1 << 7;
        const PER_PRIMITIVE = 1 << 8;
        const PER_VIEW = 1 << 9;
        const PER_TASK = 1 << 10;
        const INVARIANT = 1 << 11;
        /// No operation that contributes to the value may be contracted or reassociated.
        const PRECISE = 1 << 12;
        const NON_UNIFORM = 1 << 13;
        /// A `const` whose value is only known at run time.
        const IMMUTABLE = 1 << 14;

        const COHERENT = 1 << 15;
        const DEVICE_COHERENT = 1 << 16;
        const QUEUE_FAMILY_COHERENT = 1 << 17;
        const WORKGROUP_COHERENT = 1 << 18;
        const SUBGROUP_COHERENT = 1 << 19;
        const SHADER_CALL_COHERENT = 1 << 20;
        const NON_PRIVATE = 1 << 21;
        const VOLATILE = 1 << 22;
        const RESTRICT = 1 << 23;
        const READ_ONLY = 1 << 24;
        const WRITE_ONLY = 1 << 25;
        const NON_TEMPORAL = 1 << 26;

        /// A local that is only ever its initialiser. Debuggers learn where each of its members came from.
        const ASSEMBLED = 1 << 40;

        const ROW_MAJOR = 1 << 27;
        const COLUMN_MAJOR = 1 << 28;

        /// An array of resources that is a view of a descriptor heap. An `ArrayStride` annotation sets its stride.
        const IN_HEAP = 1 << 48;
    }
}

impl Flags {
    const fn all_of(flags: &[Self]) -> Self {
        match flags {
            [] => Self::empty(),
            [first, rest @ ..] => first.union(Self::all_of(rest)),
        }
    }

    pub const INTERPOLATION: Self =
        Self::all_of(&[Self::SMOOTH, Self::FLAT, Self::NO_PERSPECTIVE, Self::EXPLICIT_INTERPOLATION, Self::PER_VERTEX]);
    pub const AUXILIARY: Self = Self::all_of(&[Self::CENTROID, Self::SAMPLE, Self::PATCH]);
    pub const MESH_RATE: Self = Self::all_of(&[Self::PER_PRIMITIVE, Self::PER_VIEW, Self::PER_TASK]);
    pub const ANY_COHERENT: Self = Self::all_of(&[
        Self::COHERENT,
        Self::DEVICE_COHERENT,
        Self::QUEUE_FAMILY_COHERENT,
        Self::WORKGROUP_COHERENT,
        Self::SUBGROUP_COHERENT,
        Self::SHADER_CALL_COHERENT,
    ]);
    pub const MEMORY: Self = Self::all_of(&[
        Self::ANY_COHERENT,
        Self::NON_PRIVATE,
        Self::VOLATILE,
        Self::RESTRICT,
        Self::READ_ONLY,
        Self::WRITE_ONLY,
        Self::NON_TEMPORAL,
    ]);
    pub const MATRIX_ORDER: Self = Self::ROW_MAJOR.union(Self::COLUMN_MAJOR);
}

/// A qualifier that takes a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Location,
    Component,
    Index,
    Set,
    Binding,
    /// Of a block's member, or of an atomic counter.
    Offset,
    Align,
    XfbBuffer,
    XfbStride,
    XfbOffset,
    Stream,
    InputAttachmentIndex,
    /// The alignment of references to this block.
    ReferenceAlign,
}

const SLOTS: usize = Slot::ReferenceAlign as usize + 1;

/// A decoration that is passed through as it stands.
#[derive(Clone, Debug)]
pub struct Annotation {
    pub decoration: Decoration,
    /// Literals, constants or strings.
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Qualifiers {
    pub flags: Flags,
    pub precision: Precision,
    pub packing: Option<Packing>,
    pub built_in: Option<BuiltIn>,
    pub annotations: List<Annotation>,
    /// One bit for each slot that has a value.
    filled: u16,
    slots: [u32; SLOTS],
}

impl Qualifiers {
    pub fn get(&self, slot: Slot) -> Option<u32> {
        self.has(slot).then_some(self.slots[slot as usize])
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.filled >> slot as u16 & 1 != 0
    }

    pub fn has_any_slot(&self) -> bool {
        self.filled != 0
    }

    pub fn set(&mut self, slot: Slot, value: u32) {
        self.filled |= 1 << slot as u16;
        self.slots[slot as usize] = value;
    }

    pub fn clear(&mut self, slot: Slot) {
        self.filled &= !(1 << slot as u16);
    }

    /// Takes from `outer` those of `slots` that have no value here.
    pub fn inherit(&mut self, outer: &Self, slots: &[Slot]) {
        for &slot in slots {
            if let Some(value) = self.get(slot).or(outer.get(slot)) {
                self.set(slot, value);
            }
        }
    }
}
