//! Reading the framebuffer: subpass inputs, GL_EXT_shader_tile_image and GL_QCOM_tile_shading.

use chiaro_base::Span;
use chiaro_hir::{Qualifiers, Slot, Type, TypeId};
use chiaro_spirv::{Dim, StorageClass};

use crate::availability::{Api, Availability, extension};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::resource_limits::Limit;
use crate::stage::{Stage, Stages};

pub(crate) const TILE_IMAGES: Availability =
    extension(&[EXT_shader_tile_image]).only_in(Stages::FRAGMENT).only_for(Api::Vulkan);
pub(crate) const TILE_SHADING: Availability =
    extension(&[QCOM_tile_shading]).only_in(Stages::FRAGMENT.union(Stages::COMPUTE)).only_for(Api::Vulkan);

pub(crate) fn is_attachment(dim: Dim) -> bool {
    matches!(dim, Dim::SubpassData | Dim::TileImageDataEXT)
}

impl Checker<'_> {
    /// The rules on a global that is an attachment, or is stored as one.
    pub fn check_attachment(&mut self, class: StorageClass, qualifiers: &Qualifiers, ty: TypeId, span: Span) {
        let dim = self.storage_image(ty).map(|image| image.dim).filter(|&dim| is_attachment(dim));
        let is_tile_image = class == StorageClass::TileImageEXT;
        if dim.is_none() && !is_tile_image || ty == TypeId::ERROR {
            return;
        }
        let is_other_kind =
            |variable| self.storage_image(variable).is_some_and(|it| is_attachment(it.dim) && Some(it.dim) != dim);
        let has_index =
            qualifiers.has(Slot::InputAttachmentIndex) || self.language.is_enabled(EXT_optional_input_attachment_index);
        let end = qualifiers.get(Slot::Location).map(|first| self.module.types.leaves(ty).saturating_add(first.into()));
        let fault = if is_tile_image != (dim == Some(Dim::TileImageDataEXT)) {
            "`tileImageEXT` and the types like `attachmentEXT` belong together"
        } else if self.module.globals.iter().any(|&id| is_other_kind(self.module[id].ty)) {
            "a shader cannot have both subpass inputs and tile images"
        } else if is_tile_image && end.is_none_or(|end| end > self.limit(Limit::MaxDrawBuffers) as u64) {
            "a tile image needs a location below `gl_MaxDrawBuffers`"
        } else if !is_tile_image && (self.language.stage != Stage::Fragment || !has_index) {
            "a subpass input belongs in a fragment shader, and needs `input_attachment_index`"
        } else {
            return;
        };
        self.error(Code::Layout, span, fault);
    }

    /// Whether `ty` may be `tile_attachmentQCOM`.
    pub fn is_flat_image(&self, ty: TypeId) -> bool {
        let element = self.module.types.get(self.module.types.innermost(ty));
        matches!(element, Type::Image(image) | Type::SampledImage(image) if image.dim == Dim::Dim2D)
    }

    /// A tile image reads what the output at its location writes, so their scalars must agree.
    pub fn match_tile_images(&mut self) {
        let located = |class| {
            self.globals_in(class).filter_map(|variable| {
                let (first, types) = (u64::from(variable.qualifiers.get(Slot::Location)?), &self.module.types);
                let element = types.innermost(variable.ty);
                let scalar = self.storage_image(element).map(|image| image.component).or(types.component(element))?;
                let count = types.leaves(variable.ty) / types.leaves(element).max(1);
                Some((first..first.saturating_add(count), scalar.kind(), variable.span))
            })
        };
        let clash = located(StorageClass::TileImageEXT).find_map(|(ours, kind, span)| {
            let overlaps = |theirs: &std::ops::Range<u64>| ours.start < theirs.end && theirs.start < ours.end;
            located(StorageClass::Output)
                .find(|output| overlaps(&output.0) && output.1 != kind)
                .map(|output| (span, output.2))
        });
        if let Some((image, output)) = clash {
            let message = "this tile image and the output at its location have different component types";
            self.session.error(Code::Overlap, image, message).label(output, "the output").emit();
        }
    }
}
