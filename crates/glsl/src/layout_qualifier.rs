//! The names inside `layout(…)`, and where each may stand (GLSL 4.60 §4.4).

use chiaro_base::{Span, Symbol};
use chiaro_hir::{Contents, ExpressionId, Flags, ImageType, Packing, Qualifiers, Scalar, Slot, Type, TypeId};
use chiaro_spirv::{Dim, ImageFormat, StorageClass};

use crate::attachment::TILE_SHADING;
use crate::availability::{ALWAYS, Api, Availability, desktop, extension, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::{self, *};
use crate::qualifier::{Markers, Qualification};
use crate::resource_limits::Limit;
use crate::stage::{Stage, Stages};

pub(crate) const ENHANCED_LAYOUTS: Availability = desktop(440).or(&[ARB_enhanced_layouts]);
const FEEDBACK: Availability = ENHANCED_LAYOUTS.only_in(Stages::VERTEX_PROCESSING);
const LOCATIONS: &[Extension] = &[ARB_explicit_attrib_location, ARB_separate_shader_objects];
const VULKAN: Availability = ALWAYS.only_for(Api::Vulkan);
const HEAPS: Availability = extension(&[EXT_descriptor_heap]).only_for(Api::Vulkan);
const BINDLESS: Availability = extension(&[ARB_bindless_texture]).only_for(Api::NotSpirv);

#[derive(Clone, Copy)]
enum Meaning {
    Number(Slot),
    ConstantId,
    DescriptorStride,
    Packing(Packing),
    Order(Flags),
    Marker(Markers),
}

static LAYOUTS: &[(&str, Meaning, Availability)] = &[
    (
        "binding",
        Meaning::Number(Slot::Binding),
        since(420, 310).or(&[ARB_shading_language_420pack, ARB_shader_atomic_counters]),
    ),
    ("set", Meaning::Number(Slot::Set), ALWAYS),
    ("location", Meaning::Number(Slot::Location), since(330, 300).or(LOCATIONS)),
    ("component", Meaning::Number(Slot::Component), ENHANCED_LAYOUTS),
    (
        "index",
        Meaning::Number(Slot::Index),
        desktop(330).or(LOCATIONS).or(&[EXT_blend_func_extended]).only_in(Stages::FRAGMENT),
    ),
    ("offset", Meaning::Number(Slot::Offset), since(420, 310).or(&[ARB_enhanced_layouts, ARB_shader_atomic_counters])),
    ("align", Meaning::Number(Slot::Align), ENHANCED_LAYOUTS),
    ("xfb_buffer", Meaning::Number(Slot::XfbBuffer), FEEDBACK),
    ("xfb_stride", Meaning::Number(Slot::XfbStride), FEEDBACK),
    ("xfb_offset", Meaning::Number(Slot::XfbOffset), FEEDBACK),
    ("stream", Meaning::Number(Slot::Stream), desktop(150).only_in(Stages::GEOMETRY)),
    ("input_attachment_index", Meaning::Number(Slot::InputAttachmentIndex), VULKAN),
    ("buffer_reference_align", Meaning::Number(Slot::ReferenceAlign), extension(&[EXT_buffer_reference])),
    ("constant_id", Meaning::ConstantId, ALWAYS.only_for(Api::Spirv)),
    ("std140", Meaning::Packing(Packing::Std140), ALWAYS),
    (
        "std430",
        Meaning::Packing(Packing::Std430),
        since(430, 310).or(&[ARB_shader_storage_buffer_object, EXT_scalar_block_layout]),
    ),
    ("scalar", Meaning::Packing(Packing::Scalar), extension(&[EXT_scalar_block_layout]).only_for(Api::Vulkan)),
    ("shared", Meaning::Packing(Packing::Shared), ALWAYS.only_for(Api::NotSpirv)),
    ("packed", Meaning::Packing(Packing::Packed), ALWAYS.only_for(Api::NotSpirv)),
    ("row_major", Meaning::Order(Flags::ROW_MAJOR), ALWAYS),
    ("column_major", Meaning::Order(Flags::COLUMN_MAJOR), ALWAYS),
    ("tile_attachmentqcom", Meaning::Marker(Markers::TILE_ATTACHMENT), TILE_SHADING),
    ("descriptor_heap", Meaning::Marker(Markers::DESCRIPTOR_HEAP), HEAPS),
    ("descriptor_stride", Meaning::DescriptorStride, HEAPS),
    ("bindless_sampler", Meaning::Marker(Markers::BINDLESS), BINDLESS),
    ("bindless_image", Meaning::Marker(Markers::BINDLESS), BINDLESS),
    ("bound_sampler", Meaning::Marker(Markers::BINDLESS), BINDLESS),
    ("bound_image", Meaning::Marker(Markers::BINDLESS), BINDLESS),
    ("push_constant", Meaning::Marker(Markers::PUSH_CONSTANT), VULKAN),
    (
        "shaderrecordext",
        Meaning::Marker(Markers::SHADER_RECORD),
        extension(&[EXT_ray_tracing]).only_in(Stages::RAY_TRACING),
    ),
    (
        "shaderrecordnv",
        Meaning::Marker(Markers::SHADER_RECORD),
        extension(&[NV_ray_tracing]).only_in(Stages::RAY_TRACING),
    ),
    (
        "buffer_reference",
        Meaning::Marker(Markers::BUFFER_REFERENCE),
        extension(&[EXT_buffer_reference]).only_for(Api::Vulkan),
    ),
];

/// GLSL's name for a format is SPIR-V's in lower case, with `_` before `snorm` and between unlike channels.
pub(crate) fn format_name(format: ImageFormat) -> String {
    match format {
        ImageFormat::R11fG11fB10f => "r11f_g11f_b10f".into(),
        _ => format!("{format:?}").to_lowercase().replace("snorm", "_snorm").replace("10a2", "10_a2"),
    }
}

fn format_named(name: &str) -> Option<ImageFormat> {
    let joined = name.replace('_', "");
    let entry = chiaro_spirv::OperandKind::ImageFormat
        .enumerants()
        .iter()
        .find(|entry| entry.name().eq_ignore_ascii_case(&joined))?;
    Some(ImageFormat(entry.number())).filter(|&format| format != ImageFormat::Unknown && format_name(format) == name)
}

fn format_component(format: ImageFormat) -> Scalar {
    match format_name(format) {
        name if name == "r64ui" => Scalar::U64,
        name if name == "r64i" => Scalar::I64,
        name if name.ends_with("ui") => Scalar::U32,
        name if name.ends_with('i') => Scalar::I32,
        _ => Scalar::F32,
    }
}

fn format_availability(format: ImageFormat) -> Availability {
    use ImageFormat as F;
    match format {
        F::R64i | F::R64ui => extension(&[EXT_shader_image_int64]),
        F::Rgba32f
        | F::Rgba16f
        | F::R32f
        | F::Rgba8
        | F::Rgba8Snorm
        | F::Rgba32i
        | F::Rgba16i
        | F::Rgba8i
        | F::R32i
        | F::Rgba32ui
        | F::Rgba16ui
        | F::Rgba8ui
        | F::R32ui => since(420, 310).or(&[ARB_shader_image_load_store]),
        _ => desktop(420).or(&[ARB_shader_image_load_store]),
    }
}

/// The kinds of declaration that take layout qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Site {
    Variable,
    Block,
    Member,
    /// `layout(…) uniform;`
    Default,
}

impl Checker<'_> {
    /// A layout qualifier's value that is not a literal.
    pub fn check_layout_expression(&mut self, value: ExpressionId) {
        if self.module.integer_of(value).is_some_and(|number| number >= 0) {
            self.require(&ENHANCED_LAYOUTS, self.span_of(value), "an expression in a layout qualifier");
        }
    }

    /// One `name` or `name = value` inside `layout(…)`.
    pub fn add_layout(
        &mut self,
        qualification: &mut Qualification,
        name: Symbol,
        value: Option<ExpressionId>,
        span: Span,
    ) {
        let name = self.text(name).to_ascii_lowercase();
        let number = match value.map(|value| self.layout_number(value)) {
            Some(None) => return,
            number => number.flatten(),
        };
        let Some(&(_, meaning, availability)) = LAYOUTS.iter().find(|row| row.0 == name) else {
            return self.add_other_layout(qualification, &name, number, span);
        };
        if self.is_relaxed() && matches!(meaning, Meaning::Packing(Packing::Shared | Packing::Packed)) {
            return self.warning(Code::Layout, span, format!("Vulkan has no `{name}` layout, so the default is used"));
        }
        // SPIR-V's consumers know offsets in every version.
        if self.language.target.is_none() || !matches!(meaning, Meaning::Number(Slot::Offset | Slot::Align)) {
            self.require(&availability, span, format_args!("`{name}`"));
        }
        self.feedback.is_used |=
            matches!(meaning, Meaning::Number(Slot::XfbBuffer | Slot::XfbStride | Slot::XfbOffset));
        match (meaning, number) {
            (Meaning::Number(slot), Some(number)) => match self.range_fault(slot, number) {
                Some(fault) => _ = self.error(Code::Layout, span, format!("`{name}` must be {fault}")),
                None => qualification.common.set(slot, number),
            },
            (Meaning::ConstantId, Some(number)) => qualification.constant_id = Some(number),
            (Meaning::DescriptorStride, Some(number)) => qualification.descriptor_stride = Some(number),
            (Meaning::Packing(packing), None) => qualification.common.packing = Some(packing),
            (Meaning::Order(order), None) => {
                qualification.common.flags = (qualification.common.flags - Flags::MATRIX_ORDER) | order
            }
            (Meaning::Marker(marker), None) => qualification.markers |= marker,
            _ => self.report_layout_value(&name, number, span),
        }
    }

    fn add_other_layout(&mut self, qualification: &mut Qualification, name: &str, number: Option<u32>, span: Span) {
        if let Some(setting) = self.read_setting(name, number, span) {
            qualification.settings.extend(setting);
        } else if let Some(format) = format_named(name).filter(|_| number.is_none()) {
            self.require(&format_availability(format), span, format_args!("`{name}`"));
            qualification.format = format;
        } else {
            let near = crate::scope::nearest(name, LAYOUTS.iter().map(|row| row.0).chain(crate::stage_layout::names()));
            let error = self.session.error(Code::Layout, span, format!("there is no layout qualifier `{name}`"));
            if let Some(near) = near {
                error.help(format!("did you mean `{near}`?")).emit()
            } else {
                error.emit()
            };
        }
    }

    pub fn report_layout_value(&mut self, name: &str, given: Option<u32>, span: Span) {
        let fault = if given.is_some() { "takes no value" } else { "needs a value" };
        self.error(Code::Layout, span, format!("`{name}` {fault}"));
    }

    fn layout_number(&mut self, value: ExpressionId) -> Option<u32> {
        let is_integer = matches!(self.type_of(value), TypeId::INT | TypeId::UINT);
        let (code, fault) = match self.module.integer_of(value).filter(|_| is_integer).map(i32::try_from) {
            Some(Ok(number @ 0..)) => return Some(number as u32),
            Some(_) => (Code::Layout, "from 0 to 2147483647"),
            None if self.is_error(value) => return None,
            None => (Code::NotConstant, "a constant integer expression"),
        };
        self.error(code, self.span_of(value), format!("a layout qualifier's value must be {fault}"));
        None
    }

    fn range_fault(&self, slot: Slot, number: u32) -> Option<String> {
        let below = |end: i32| (i64::from(number) >= end.into()).then(|| format!("less than {end}"));
        match slot {
            Slot::Align | Slot::ReferenceAlign => (!number.is_power_of_two()).then(|| "a power of two".into()),
            Slot::Component => below(4),
            Slot::Index => below(2),
            Slot::Location => below(4095),
            Slot::Set if !self.language.is_vulkan() => (number != 0).then(|| "0 outside Vulkan".into()),
            Slot::XfbBuffer => below(self.limit(Limit::MaxTransformFeedbackBuffers)),
            Slot::XfbStride => {
                below(self.limit(Limit::MaxTransformFeedbackInterleavedComponents).saturating_mul(4).saturating_add(1))
            }
            _ => None,
        }
    }

    /// Checks that each layout qualifier belongs on a declaration of `ty` in `class`.
    pub fn check_layout(
        &mut self,
        qualification: &Qualification,
        site: Site,
        class: StorageClass,
        ty: TypeId,
        span: Span,
    ) {
        if !qualification.has_layout {
            return;
        }
        for (name, meaning, _) in LAYOUTS {
            if is_written(qualification, *meaning)
                && let Some(home) = self.misplaced(*meaning, &qualification.common, site, class, ty)
            {
                self.error(Code::Layout, span, format!("`{name}` belongs on {home}"));
                break;
            }
        }
        if qualification.common.has(Slot::Location) {
            self.require_location(site, class, span);
        }
        if site != Site::Default
            && let Some(setting) = qualification.settings.first()
        {
            self.error(
                Code::Layout,
                span,
                format!("`{}` belongs on `in` or `out` alone, with no variable", setting.name()),
            );
        }
        if qualification.format != ImageFormat::Unknown
            && self.storage_image(ty).is_none_or(|image| image.dim == Dim::SubpassData)
        {
            self.error(Code::Layout, span, "a format belongs on an image");
        }
    }

    /// Where a qualifier belongs, if that is not here.
    fn misplaced(
        &self,
        meaning: Meaning,
        written: &Qualifiers,
        site: Site,
        class: StorageClass,
        ty: TypeId,
    ) -> Option<&'static str> {
        use StorageClass as C;
        let contents = self.module.types.contents(ty);
        let is_resource = matches!(
            class,
            C::Uniform | C::UniformConstant | C::StorageBuffer | C::PhysicalStorageBuffer | C::AtomicCounter
        );
        let is_task_memory = matches!((self.language.stage, class), (Stage::Task, C::Output) | (Stage::Mesh, C::Input));
        let is_laid_out =
            is_resource || matches!(class, C::PushConstant | C::ShaderRecordBufferKHR | C::Workgroup) || is_task_memory;
        let is_interface = matches!(class, C::Input | C::Output);
        let (fits, home) = match meaning {
            Meaning::Number(Slot::Set) => {
                (is_resource && matches!(site, Site::Variable | Site::Block), "a uniform or buffer that has a binding")
            }
            Meaning::Number(Slot::Binding) => (
                is_resource && (site == Site::Block || site == Site::Variable && contents.contains(Contents::HANDLE)),
                "a uniform or buffer block, or an opaque uniform",
            ),
            Meaning::Number(Slot::Location) => (
                site != Site::Default
                    && !matches!(class, C::Private | C::Workgroup | C::HitAttributeKHR)
                    && (!is_laid_out || site == Site::Variable && class != C::AtomicCounter),
                "an input, an output, or a uniform outside a block",
            ),
            Meaning::Number(Slot::Component) => (
                is_interface && (site == Site::Member || site == Site::Variable && written.has(Slot::Location)),
                "an input or output variable that has a location",
            ),
            Meaning::Number(Slot::Index) => (
                class == C::Output && site == Site::Variable && written.has(Slot::Location),
                "a fragment output that has a location",
            ),
            Meaning::Number(Slot::Offset) => (
                is_laid_out && site == Site::Member || class == C::AtomicCounter,
                "a member of a uniform or buffer block, or an atomic counter",
            ),
            Meaning::Number(Slot::Align) => {
                (is_laid_out && matches!(site, Site::Block | Site::Member), "a uniform or buffer block, or its member")
            }
            Meaning::Number(Slot::XfbOffset) => (class == C::Output && site != Site::Default, "an output"),
            Meaning::Number(Slot::XfbBuffer | Slot::XfbStride | Slot::Stream) => (class == C::Output, "an output"),
            Meaning::Number(Slot::InputAttachmentIndex) => {
                (self.storage_image(ty).is_some_and(|image| image.dim == Dim::SubpassData), "a subpass input")
            }
            Meaning::Number(Slot::ReferenceAlign) | Meaning::Marker(Markers::BUFFER_REFERENCE) => {
                (class == C::PhysicalStorageBuffer && site == Site::Block, "a `buffer_reference` buffer block")
            }
            Meaning::Marker(Markers::PUSH_CONSTANT) => {
                (class == C::PushConstant && site == Site::Block, "a uniform block")
            }
            Meaning::Marker(Markers::TILE_ATTACHMENT) => (
                class == C::UniformConstant && self.is_flat_image(ty),
                "a uniform that is a 2D image, texture or sampler",
            ),
            Meaning::Marker(Markers::DESCRIPTOR_HEAP) | Meaning::DescriptorStride => (
                is_resource && (site == Site::Block || site == Site::Variable && contents.contains(Contents::HANDLE)),
                "a uniform or buffer block, or an opaque uniform",
            ),
            Meaning::Marker(Markers::BINDLESS) => (is_resource || is_interface, "a uniform, an input or an output"),
            Meaning::Marker(_) => (class == C::ShaderRecordBufferKHR && site == Site::Block, "a buffer block"),
            Meaning::ConstantId => {
                (class == C::Private && site == Site::Variable && ty.as_scalar().is_some(), "a scalar constant")
            }
            Meaning::Packing(Packing::Std430)
                if class == C::Uniform && !self.language.is_enabled(EXT_scalar_block_layout) =>
            {
                (false, "a buffer or push constant block, unless GL_EXT_scalar_block_layout is enabled")
            }
            Meaning::Packing(_) => {
                (is_laid_out && matches!(site, Site::Block | Site::Default), "a uniform or buffer block")
            }
            Meaning::Order(_) => (is_laid_out && site != Site::Variable, "a uniform or buffer block, or its member"),
        };
        (!fits && ty != TypeId::ERROR).then_some(home)
    }

    fn require_location(&mut self, site: Site, class: StorageClass, span: Span) {
        let faces_the_host = matches!(
            (self.language.stage, class),
            (Stage::Vertex, StorageClass::Input) | (Stage::Fragment, StorageClass::Output)
        );
        let (availability, what) = match class {
            StorageClass::Input | StorageClass::Output if site == Site::Member => (
                &const { since(440, 320).or(&[ARB_enhanced_layouts, EXT_shader_io_blocks, OES_shader_io_blocks]) },
                "a block's member",
            ),
            StorageClass::Input | StorageClass::Output if !faces_the_host => {
                (&const { since(410, 310).or(&[ARB_separate_shader_objects]) }, "a variable between stages")
            }
            StorageClass::UniformConstant => {
                (&const { since(430, 310).or(&[ARB_explicit_uniform_location]) }, "a uniform")
            }
            _ => return,
        };
        self.require(availability, span, format_args!("a location on {what}"));
    }

    pub fn storage_image(&self, ty: TypeId) -> Option<ImageType> {
        match self.module.types.get(self.module.types.innermost(ty)) {
            Type::Image(image) if image.storage => Some(image),
            _ => None,
        }
    }

    /// Checks an image uniform's format (§4.4.7), and makes it part of the type.
    pub fn apply_format(&mut self, ty: TypeId, qualification: &Qualification, span: Span) -> TypeId {
        let Some(image) = self.storage_image(ty).filter(|image| image.dim != Dim::SubpassData) else { return ty };
        let (format, flags) = (qualification.format, qualification.common.flags);
        if format == ImageFormat::Unknown {
            if !flags.contains(Flags::WRITE_ONLY) {
                self.require(
                    const { &extension(&[EXT_shader_image_load_formatted]) },
                    span,
                    "an image with neither a format nor `writeonly`",
                );
            }
            return ty;
        }
        let is_atomic = matches!(format, ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui);
        if format_component(format) != image.component && image.component != Scalar::F16 {
            self.error(
                Code::Layout,
                span,
                format!("the format `{}` does not suit `{}`", format_name(format), self.type_name(ty)),
            );
        } else if self.language.is_es() && !is_atomic && !flags.intersects(Flags::READ_ONLY | Flags::WRITE_ONLY) {
            self.error(
                Code::Layout,
                span,
                format!("an image of format `{}` must be `readonly` or `writeonly`", format_name(format)),
            );
        }
        self.replace_innermost(ty, Type::Image(ImageType { format, ..image }))
    }

    pub fn replace_innermost(&mut self, ty: TypeId, innermost: Type) -> TypeId {
        let Some((element, length)) = self.module.types.as_array(ty) else {
            return self.module.types.intern(innermost);
        };
        let element = self.replace_innermost(element, innermost);
        self.module.types.array(element, length)
    }
}

fn is_written(qualification: &Qualification, meaning: Meaning) -> bool {
    match meaning {
        Meaning::Number(slot) => qualification.common.has(slot),
        Meaning::ConstantId => qualification.constant_id.is_some(),
        Meaning::DescriptorStride => qualification.descriptor_stride.is_some(),
        Meaning::Packing(packing) => qualification.common.packing == Some(packing),
        Meaning::Order(order) => qualification.common.flags.contains(order),
        Meaning::Marker(marker) => qualification.markers.contains(marker),
    }
}
