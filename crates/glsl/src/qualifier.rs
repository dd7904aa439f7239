//! The qualifiers of a declaration as they are written, and their order (GLSL 4.60 §4.3, §4.11).

use chiaro_base::Span;
use chiaro_hir::{Annotation, Features, Flags, Precision, Qualifiers};
use chiaro_spirv::{ImageFormat, StorageClass};

use crate::availability::{Availability, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::ARB_shading_language_420pack;
use crate::intrinsic::Instruction;
use crate::stage::Stage;
use crate::stage_layout::WrittenSetting;

const ANY_ORDER: Availability = since(420, 310).or(&[ARB_shading_language_420pack]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StorageQualifier {
    In,
    Out,
    InOut,
    Attribute,
    Varying,
    Uniform,
    Buffer,
    Shared,
    /// The storage of an extension, which is one SPIR-V class.
    Class(StorageClass),
}

bitflags::bitflags! {
    /// The qualifiers that change what a declaration is, and so leave no trace on it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Markers: u8 {
        const PUSH_CONSTANT = 1 << 0;
        const SHADER_RECORD = 1 << 1;
        const BUFFER_REFERENCE = 1 << 2;
        const BY_REFERENCE = 1 << 3;
        const LITERAL = 1 << 4;
        const TILE_ATTACHMENT = 1 << 5;
        const DESCRIPTOR_HEAP = 1 << 6;
        /// Any of GL_ARB_bindless_texture's choices, which matter to OpenGL's drivers alone.
        const BINDLESS = 1 << 7;
    }
}

/// The order in which older versions want qualifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    #[default]
    Precise,
    Invariant,
    Interpolation,
    Auxiliary,
    Const,
    Storage,
    Precision,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Qualification {
    /// [`Span::NONE`] if there are no qualifiers.
    pub span: Span,
    pub is_const: bool,
    pub storage: Option<StorageQualifier>,
    pub common: Qualifiers,
    pub has_layout: bool,
    pub format: ImageFormat,
    pub constant_id: Option<u32>,
    pub descriptor_stride: Option<u32>,
    pub markers: Markers,
    pub settings: Vec<WrittenSetting>,
    pub annotations: Vec<Annotation>,
    pub instruction: Option<Instruction>,
    rank: Rank,
}

impl Qualification {
    pub fn is_empty(&self) -> bool {
        self.span.is_none()
    }
}

/// The keyword of the first of `flags`.
pub(crate) fn flag_name(flags: Flags) -> String {
    let name = flags.iter_names().next().map_or("", |(name, _)| name).to_lowercase();
    match name.as_str() {
        "explicit_interpolation" => "__explicitInterpAMD".into(),
        "row_major" | "column_major" => name,
        "per_view" => "perviewNV".into(),
        "per_task" => "taskNV".into(),
        "per_vertex" | "per_primitive" | "non_uniform" => name.replace('_', "") + "EXT",
        _ => name.replace('_', ""),
    }
}

impl Checker<'_> {
    pub fn add_const(&mut self, qualification: &mut Qualification, span: Span) {
        self.check_order(qualification, Rank::Const, span);
        if std::mem::replace(&mut qualification.is_const, true) {
            self.error(Code::Qualifier, span, "`const` is given twice");
        }
    }

    pub fn add_storage(&mut self, qualification: &mut Qualification, storage: StorageQualifier, span: Span) {
        use StorageQualifier::{In, InOut, Out};
        self.check_order(qualification, Rank::Storage, span);
        match (qualification.storage, storage) {
            (None, _) => qualification.storage = Some(storage),
            (Some(In), Out) | (Some(Out), In) => qualification.storage = Some(InOut),
            _ => _ = self.error(Code::Qualifier, span, "a declaration can have only one storage qualifier"),
        }
    }

    pub fn add_precision(&mut self, qualification: &mut Qualification, precision: Precision, span: Span) {
        self.check_order(qualification, Rank::Precision, span);
        if std::mem::replace(&mut qualification.common.precision, precision) != Precision::None {
            self.error(Code::Qualifier, span, "a declaration can have only one precision qualifier");
        }
    }

    pub fn add_flag(&mut self, qualification: &mut Qualification, flag: Flags, span: Span) {
        const GROUPS: [(Flags, Option<Rank>); 5] = [
            (Flags::PRECISE, Some(Rank::Precise)),
            (Flags::INVARIANT, Some(Rank::Invariant)),
            (Flags::INTERPOLATION.difference(Flags::PER_VERTEX), Some(Rank::Interpolation)),
            (Flags::AUXILIARY, Some(Rank::Auxiliary)),
            (Flags::ANY_COHERENT, None),
        ];
        let (group, rank) = GROUPS.into_iter().find(|(group, _)| group.contains(flag)).unwrap_or((flag, None));
        if let Some(rank) = rank {
            self.check_order(qualification, rank, span);
        }
        let rival = qualification.common.flags & group;
        if rival == flag {
            self.error(Code::Qualifier, span, format!("`{}` is given twice", flag_name(flag)));
        } else if !rival.is_empty() {
            self.error(
                Code::Qualifier,
                span,
                format!("`{}` and `{}` exclude each other", flag_name(rival), flag_name(flag)),
            );
        }
        qualification.common.flags |= flag;
        self.flags_in_use |= flag;
        if (Flags::ANY_COHERENT - Flags::COHERENT - Flags::SHADER_CALL_COHERENT)
            .union(Flags::NON_PRIVATE)
            .contains(flag)
        {
            self.module.features |= Features::VULKAN_MEMORY_MODEL;
        }
    }

    pub fn begin_layout(&mut self, qualification: &mut Qualification, span: Span) {
        if std::mem::replace(&mut qualification.has_layout, true) {
            self.require(&ANY_ORDER, span, "a second `layout`");
        }
    }

    fn check_order(&mut self, qualification: &mut Qualification, rank: Rank, span: Span) {
        if rank < qualification.rank && !self.language.has(&ANY_ORDER) {
            let error = self.session.error(Code::Qualifier, span, "this qualifier must come earlier in this version");
            error.help("the order is `precise`, `invariant`, interpolation, `centroid`, storage, precision").emit();
        }
        qualification.rank = qualification.rank.max(rank);
    }

    /// Reports each qualifier that `site` ("a parameter") cannot have: layouts, and flags beyond `allowed`.
    pub fn allow_only(&mut self, qualification: &Qualification, allowed: Flags, site: &str) {
        if qualification.has_layout {
            self.error(Code::Layout, qualification.span, format!("{site} cannot have a layout qualifier"));
        }
        self.allow_flags(qualification.common.flags - Flags::MATRIX_ORDER, allowed, qualification.span, site);
    }

    pub fn allow_flags(&mut self, flags: Flags, allowed: Flags, span: Span, site: &str) {
        if !allowed.contains(flags) {
            self.error(Code::Qualifier, span, format!("{site} cannot be `{}`", flag_name(flags - allowed)));
        }
    }

    /// Where a global lives, as far as its qualifiers say. Handles among uniforms go elsewhere.
    pub fn storage_class(&mut self, qualification: &Qualification) -> StorageClass {
        use StorageQualifier::*;
        let (span, markers) = (qualification.span, qualification.markers);
        if qualification.is_const && qualification.storage.is_some() {
            self.error(Code::Qualifier, span, "a global cannot have both `const` and a storage qualifier");
        }
        if matches!(qualification.storage, Some(In | Out)) {
            self.require(const { &since(130, 300) }, span, "`in` or `out` on a global");
        }
        match qualification.storage {
            None => StorageClass::Private,
            Some(In | Attribute) => StorageClass::Input,
            Some(Varying) if self.language.stage == Stage::Fragment => StorageClass::Input,
            Some(Out | Varying) => StorageClass::Output,
            Some(InOut) => {
                self.error(Code::Qualifier, span, "only a parameter can be `inout`");
                StorageClass::Private
            }
            Some(Uniform) if markers.contains(Markers::PUSH_CONSTANT) => StorageClass::PushConstant,
            Some(Uniform) => StorageClass::Uniform,
            Some(Buffer) if markers.contains(Markers::SHADER_RECORD) => StorageClass::ShaderRecordBufferKHR,
            Some(Buffer) if markers.contains(Markers::BUFFER_REFERENCE) => StorageClass::PhysicalStorageBuffer,
            Some(Buffer) => StorageClass::StorageBuffer,
            Some(Shared) => StorageClass::Workgroup,
            Some(Class(class)) => class,
        }
    }

    /// What the typed tree keeps of `qualification`, for a declaration of `ty`.
    pub fn resolve_qualifiers(
        &mut self,
        qualification: &Qualification,
        ty: chiaro_hir::TypeId,
        span: Span,
    ) -> Qualifiers {
        let mut qualifiers = qualification.common;
        qualifiers.precision = self.declared_precision(ty, qualifiers.precision, span);
        if !qualification.annotations.is_empty() {
            qualifiers.annotations = self.module.annotations.push(qualification.annotations.iter().cloned());
        }
        qualifiers
    }
}
