//! Qualifiers as decorations.

use chiaro_hir::{self as hir, Contents, Flags, Member, Qualifiers, Scalar, Slot, TypeId};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{Decoration, ExecutionMode, Op};

use crate::Code;
use crate::lowerer::Lowerer;

const INTERFACE_FLAGS: [(Flags, Decoration); 11] = [
    (Flags::FLAT, Decoration::Flat),
    (Flags::NO_PERSPECTIVE, Decoration::NoPerspective),
    (Flags::EXPLICIT_INTERPOLATION, Decoration::ExplicitInterpAMD),
    (Flags::PER_VERTEX, Decoration::PerVertexKHR),
    (Flags::CENTROID, Decoration::Centroid),
    (Flags::SAMPLE, Decoration::Sample),
    (Flags::PATCH, Decoration::Patch),
    (Flags::PER_PRIMITIVE, Decoration::PerPrimitiveEXT),
    (Flags::PER_VIEW, Decoration::PerViewNV),
    (Flags::PER_TASK, Decoration::PerTaskNV),
    (Flags::INVARIANT, Decoration::Invariant),
];

const MEMORY_FLAGS: [(Flags, Decoration); 3] = [
    (Flags::RESTRICT, Decoration::Restrict),
    (Flags::READ_ONLY, Decoration::NonWritable),
    (Flags::WRITE_ONLY, Decoration::NonReadable),
];

/// Vulkan's memory model says these at each access instead.
const OLD_MODEL_FLAGS: [(Flags, Decoration); 2] =
    [(Flags::VOLATILE, Decoration::Volatile), (Flags::ANY_COHERENT.union(Flags::VOLATILE), Decoration::Coherent)];

impl Lowerer<'_> {
    pub fn mark(&mut self, target: Id, member: Option<u32>, decoration: Decoration, literals: &[u32]) {
        let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
        self.ir.annotate(op, target, member, decoration, literals.iter().copied().map(Operand::Literal));
    }

    fn mark_flags(&mut self, target: Id, member: Option<u32>, flags: Flags, table: &[(Flags, Decoration)]) {
        for &(_, decoration) in table.iter().filter(|(wanted, _)| flags.intersects(*wanted)) {
            self.mark(target, member, decoration, &[]);
        }
    }

    pub fn mark_slots(
        &mut self,
        target: Id,
        member: Option<u32>,
        qualifiers: &Qualifiers,
        table: &[(Slot, Decoration)],
    ) {
        for &(slot, decoration) in table {
            if let Some(value) = qualifiers.get(slot) {
                self.mark(target, member, decoration, &[value]);
            }
        }
    }

    pub fn mark_memory(&mut self, target: Id, member: Option<u32>, flags: Flags) {
        self.mark_flags(target, member, flags, &MEMORY_FLAGS);
        if !self.has_vulkan_memory_model() {
            self.mark_flags(target, member, flags, &OLD_MODEL_FLAGS);
        }
    }

    /// What variables and the members of blocks have in common.
    pub fn mark_interface(&mut self, target: Id, member: Option<u32>, qualifiers: &Qualifiers) {
        self.mark_flags(target, member, qualifiers.flags, &INTERFACE_FLAGS);
        self.mark_slots(
            target,
            member,
            qualifiers,
            &[(Slot::Location, Decoration::Location), (Slot::Component, Decoration::Component)],
        );
        if self.captures_output() {
            self.mark_slots(target, member, qualifiers, &[(Slot::XfbOffset, Decoration::Offset)]);
        }
        if let Some(built_in) = qualifiers.built_in {
            self.mark(target, member, Decoration::BuiltIn, &[built_in.0]);
        }
        self.annotate(target, member, qualifiers);
    }

    pub fn captures_output(&self) -> bool {
        self.entry_point.modes.iter().any(|mode| mode.mode == ExecutionMode::Xfb)
    }

    pub fn decorate_member(&mut self, ty: Id, index: u32, member: &Member, is_in_block: bool) {
        if member.qualifiers.precision.is_relaxed() && self.can_relax(member.ty) {
            self.mark(ty, Some(index), Decoration::RelaxedPrecision, &[]);
        }
        if is_in_block {
            self.mark_interface(ty, Some(index), &member.qualifiers);
            self.mark_memory(ty, Some(index), member.qualifiers.flags);
        } else {
            self.annotate(ty, Some(index), &member.qualifiers);
        }
    }

    /// Only 32-bit numbers, and images of them, have a precision to relax.
    pub fn can_relax(&self, ty: TypeId) -> bool {
        let contents = self.hir.types.contents(ty);
        let relaxable = [Scalar::F32, Scalar::I32, Scalar::U32]
            .map(Contents::scalar)
            .into_iter()
            .fold(Contents::HANDLE, Contents::union);
        contents.intersects(relaxable) && !contents.intersects(Contents::STRUCT | Contents::COOPERATIVE)
    }

    /// What every variable and parameter gets, wherever it lives.
    pub fn decorate_declaration(&mut self, id: Id, variable: &hir::Variable) {
        self.name(id, None, variable.name);
        if variable.qualifiers.precision.is_relaxed() && self.can_relax(variable.ty) {
            self.mark(id, None, Decoration::RelaxedPrecision, &[]);
        }
    }

    /// Says whether the references that a variable holds may alias (`SPV_KHR_physical_storage_buffer`).
    pub fn mark_aliasing(&mut self, variable: Id, pointee: Id, flags: Flags) {
        if self.holds_references(pointee) {
            let is_restricted = flags.contains(Flags::RESTRICT);
            self.mark(
                variable,
                None,
                if is_restricted { Decoration::RestrictPointer } else { Decoration::AliasedPointer },
                &[],
            );
        }
    }

    /// Passes the source's own decorations through.
    pub fn annotate(&mut self, target: Id, member: Option<u32>, qualifiers: &Qualifiers) {
        for annotation in &self.hir.annotations[qualifiers.annotations] {
            let has = |is_wanted: fn(&hir::Operand) -> bool| annotation.operands.iter().any(is_wanted);
            let has_strings = has(|operand| matches!(operand, hir::Operand::String(_)));
            let has_ids = has(|operand| matches!(operand, hir::Operand::Constant(_) | hir::Operand::Variable(_)));
            let op = match (member, has_strings, has_ids) {
                (None, true, _) => Op::DecorateString,
                (None, _, true) => Op::DecorateId,
                (None, ..) => Op::Decorate,
                (Some(_), true, _) => Op::MemberDecorateString,
                (Some(_), _, true) => {
                    return self.fail(Code::NoSpirvForm, "a member's decoration cannot take constants");
                }
                (Some(_), ..) => Op::MemberDecorate,
            };
            let operands = self.fixed_operands(&annotation.operands);
            self.ir.annotate(op, target, member, annotation.decoration, operands);
            if matches!(
                annotation.decoration,
                Decoration::WeightTextureQCOM | Decoration::BlockMatchTextureQCOM | Decoration::BlockMatchSamplerQCOM
            ) {
                self.image_uses.push((target, annotation.decoration));
            }
        }
    }
}
