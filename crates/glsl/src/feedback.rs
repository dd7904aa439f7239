//! Transform feedback (GLSL 4.60 §4.4.2.1).

use std::collections::BTreeMap;
use std::ops::Range;

use chiaro_base::Span;
use chiaro_hir::layout::{Extent, Rules};
use chiaro_hir::{Packing, Qualifiers, Slot, Storage, StructId, TypeId, VariableId};
use chiaro_spirv::{ExecutionMode, StorageClass};

use crate::checker::Checker;
use crate::code::Code;
use crate::resource_limits::Limit;

#[derive(Default)]
pub(crate) struct Feedback {
    buffers: BTreeMap<u32, Buffer>,
    /// Whether any `xfb_` qualifier has been written.
    pub is_used: bool,
}

#[derive(Default)]
struct Buffer {
    stride: Option<(u32, Span)>,
    captured: Vec<(Range<u64>, Span)>,
    alignment: u64,
}

impl Checker<'_> {
    /// Captured values are packed by their components, and an aggregate is padded to its widest.
    fn captured_extent(&mut self, ty: TypeId) -> Extent {
        let extent = self.layouts.extent(self.module, ty, Rules { packing: Packing::Scalar, row_major: false });
        Extent { size: extent.size.checked_next_multiple_of(extent.alignment).unwrap_or(u64::MAX), ..extent }
    }

    /// Hands a block's `xfb_offset` on to its members, one after the other.
    pub fn spread_feedback_offset(&mut self, block: StructId, qualifiers: &mut Qualifiers) {
        let Some(mut next) = qualifiers.get(Slot::XfbOffset).map(u64::from) else { return };
        qualifiers.clear(Slot::XfbOffset);
        for index in 0..self.module.types.structs[block].members.len() {
            let extent = self.captured_extent(self.module.types.structs[block].members[index].ty);
            let member = &mut self.module.types.structs[block].members[index].qualifiers;
            let offset = member.get(Slot::XfbOffset).map_or(next.next_multiple_of(extent.alignment), u64::from);
            member.set(Slot::XfbOffset, offset.try_into().unwrap_or(u32::MAX));
            next = offset.saturating_add(extent.size).min(u32::MAX.into());
        }
    }

    pub fn set_feedback_stride(&mut self, qualifiers: &Qualifiers, span: Span) {
        let Some(stride) = qualifiers.get(Slot::XfbStride) else { return };
        let number = qualifiers.get(Slot::XfbBuffer).unwrap_or(0);
        let (known, first) = *self.feedback.buffers.entry(number).or_default().stride.get_or_insert((stride, span));
        if known != stride {
            self.session
                .error(Code::Layout, span, format!("buffer {number} already has the stride {known}"))
                .label(first, "set here")
                .emit();
        }
    }

    pub fn capture_output(&mut self, id: VariableId) {
        let variable = &self.module[id];
        if !self.feedback.is_used || variable.storage != Storage::Global(StorageClass::Output) {
            return;
        }
        let (qualifiers, members) = (
            variable.qualifiers,
            self.block_of(variable).map(|block| self.module.types.structs[block].members.clone()),
        );
        self.capture(qualifiers, variable.ty, variable.span);
        for mut member in members.into_iter().flatten() {
            member.qualifiers.inherit(&qualifiers, &[Slot::XfbBuffer]);
            self.capture(member.qualifiers, member.ty, member.span);
        }
    }

    fn capture(&mut self, qualifiers: Qualifiers, ty: TypeId, span: Span) {
        self.set_feedback_stride(&qualifiers, span);
        let Some(offset) = qualifiers.get(Slot::XfbOffset).map(u64::from) else { return };
        let Extent { size, alignment, .. } = self.captured_extent(ty);
        if self.is_unsized(ty) {
            self.error(Code::Array, span, "an array needs a size to be captured");
        } else if offset % alignment != 0 {
            self.error(Code::Layout, span, format!("`xfb_offset` must be a multiple of {alignment} here"));
        }
        let buffer = self.feedback.buffers.entry(qualifiers.get(Slot::XfbBuffer).unwrap_or(0)).or_default();
        let bytes = offset..offset.saturating_add(size);
        buffer.alignment = buffer.alignment.max(alignment);
        if let Some(&(_, other)) =
            buffer.captured.iter().find(|(other, _)| other.start < bytes.end && bytes.start < other.end)
        {
            self.session
                .error(Code::Overlap, span, format!("the feedback offset {offset} is taken"))
                .label(other, "by this")
                .emit();
        }
        buffer.captured.push((bytes, span));
    }

    /// Checks each buffer's stride, and returns them all.
    pub fn feedback_strides(&mut self) -> BTreeMap<u32, u32> {
        let most = 4 * self.limit(Limit::MaxTransformFeedbackInterleavedComponents) as u64;
        let mut strides = BTreeMap::new();
        for (number, Buffer { stride, captured, alignment }) in std::mem::take(&mut self.feedback.buffers) {
            let alignment = if captured.is_empty() { 4 } else { alignment };
            let end = captured
                .iter()
                .map(|(bytes, _)| bytes.end.min(u32::MAX.into()))
                .max()
                .unwrap_or(0)
                .next_multiple_of(alignment);
            let (stride, span) = stride.map_or((end, Span::NONE), |(stride, span)| (stride.into(), span));
            strides.insert(number, stride as u32);
            let fault = match stride {
                _ if stride < end => format!("is too small for the {end} bytes that it captures"),
                _ if stride % alignment != 0 => format!("is not a multiple of {alignment}"),
                _ if stride > most => format!("is past the limit of {most}"),
                _ => continue,
            };
            self.link_error(format!("`xfb_stride` {stride} of buffer {number} {fault}"), &[(span, "set here")]);
        }
        strides
    }

    /// Leaves on each output what SPIR-V wants of buffers, strides and streams.
    pub fn decorate_outputs(&mut self, strides: &BTreeMap<u32, u32>) {
        let outputs: Vec<_> = self
            .module
            .globals
            .iter()
            .copied()
            .filter(|&id| self.module[id].storage == Storage::Global(StorageClass::Output))
            .collect();
        let has_streams =
            outputs.iter().any(|&id| self.module[id].qualifiers.get(Slot::Stream).is_some_and(|stream| stream > 0));
        if self.feedback.is_used {
            self.stage_layout.set_flag(ExecutionMode::Xfb);
        }
        for id in outputs {
            let block = self.block_of(&self.module[id]);
            let qualifiers = &mut self.module.variables[id].qualifiers;
            match qualifiers.get(Slot::XfbBuffer).filter(|_| self.feedback.is_used).map(|buffer| strides.get(&buffer)) {
                Some(Some(&stride)) => qualifiers.set(Slot::XfbStride, stride),
                Some(None) => qualifiers.set(Slot::XfbStride, 0),
                None => qualifiers.clear(Slot::XfbBuffer),
            }
            if !has_streams {
                qualifiers.clear(Slot::Stream);
            }
            let Some(block) = block else { continue };
            for member in &mut self.module.types.structs[block].members {
                [Slot::XfbBuffer, Slot::XfbStride, Slot::Stream]
                    .into_iter()
                    .for_each(|slot| member.qualifiers.clear(slot));
            }
        }
    }
}
