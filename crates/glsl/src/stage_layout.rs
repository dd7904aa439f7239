//! The layout qualifiers that describe a whole stage, and become execution modes (GLSL 4.60 §4.4.1, §4.4.2).

use chiaro_base::Span;
use chiaro_hir::{Annotation, ConstantId, ConstantKind, Mode, Operand, TypeId};
use chiaro_spirv::{Decoration, ExecutionMode as M, StorageClass};

use crate::attachment::{TILE_IMAGES, TILE_SHADING};
use crate::availability::{ALWAYS, Api, Availability, desktop, extension, since};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;
use crate::resource_limits::Limit;
use crate::stage::{Stage, Stages};

/// What a qualifier sets. All declarations of a stage must agree on each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    InputPrimitive,
    OutputPrimitive,
    Spacing,
    Winding,
    Interlock,
    DerivativeGroup,
    Depth,
    /// A mode that excludes no other.
    Flag(M),
    /// A mode that takes the qualifier's number.
    Count(M),
    LocalSize(usize),
    LocalSizeId(usize),
    TileShadingRate(usize),
    /// Of the faces that are at the front, or of those at the back.
    StencilBound {
        front: bool,
    },
    /// Says something of the built-in that it stands on.
    Decorate(Decoration),
    /// Matters to OpenGL's drivers alone.
    Advice,
    Views,
}

/// What the qualifier stands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    In,
    Out,
    FragCoord,
    FragDepth,
    Layer,
    Stencil,
    SampleMask,
    /// `layout(…);`
    Nothing,
}

#[derive(Debug)]
struct Row {
    name: &'static str,
    subject: Subject,
    setting: Setting,
    /// `None` if the qualifier takes a number.
    mode: Option<M>,
    availability: Availability,
}

const fn choice(name: &'static str, subject: Subject, setting: Setting, mode: M, availability: Availability) -> Row {
    Row { name, subject, setting, mode: Some(mode), availability }
}

const fn flag(name: &'static str, subject: Subject, mode: M, availability: Availability) -> Row {
    choice(name, subject, Setting::Flag(mode), mode, availability)
}

const fn number(name: &'static str, subject: Subject, setting: Setting, availability: Availability) -> Row {
    Row { name, subject, setting, mode: None, availability }
}

const fn fragment(extensions: &[crate::Extension]) -> Availability {
    extension(extensions).only_in(Stages::FRAGMENT)
}

const GEOMETRY: Availability = ALWAYS.only_in(Stages::GEOMETRY);
const EVALUATION: Availability = ALWAYS.only_in(Stages::EVALUATION);
const MESH: Availability = ALWAYS.only_in(Stages::MESH);
const WORKGROUP: Availability = since(430, 310).or(&[ARB_compute_shader]).only_in(Stages::WORKGROUP);
const WORKGROUP_ID: Availability = WORKGROUP.only_for(Api::Spirv);
const DERIVATIVES_KHR: Availability = extension(&[KHR_compute_shader_derivatives]).only_in(Stages::WORKGROUP);
const DERIVATIVES_NV: Availability = extension(&[NV_compute_shader_derivatives]).only_in(Stages::COMPUTE);
const COORDINATES: Availability = desktop(150).or(&[ARB_fragment_coord_conventions]).only_in(Stages::FRAGMENT);
const DEPTH: Availability =
    desktop(420).or(&[ARB_conservative_depth, EXT_conservative_depth]).only_in(Stages::FRAGMENT);
const INTERLOCK: Availability = fragment(&[ARB_fragment_shader_interlock]);
const BLEND: Availability = since(u16::MAX, 320).or(&[KHR_blend_equation_advanced]).only_in(Stages::FRAGMENT);
const TILE_RATE: Availability = TILE_SHADING.only_in(Stages::COMPUTE);
const EARLY_AND_LATE: Availability = fragment(&[AMD_shader_early_and_late_fragment_tests]);
/// The mode of a qualifier that SPIR-V has no word for.
const NO_MODE: M = M(u32::MAX);

use Setting::*;
use Subject::*;

#[rustfmt::skip]
static SETTINGS: &[Row] = &[
    number("local_size_x", In, LocalSize(0), WORKGROUP),
    number("local_size_y", In, LocalSize(1), WORKGROUP),
    number("local_size_z", In, LocalSize(2), WORKGROUP),
    number("local_size_x_id", In, LocalSizeId(0), WORKGROUP_ID),
    number("local_size_y_id", In, LocalSizeId(1), WORKGROUP_ID),
    number("local_size_z_id", In, LocalSizeId(2), WORKGROUP_ID),
    choice("derivative_group_quadskhr", In, DerivativeGroup, M::DerivativeGroupQuadsKHR, DERIVATIVES_KHR),
    choice("derivative_group_linearkhr", In, DerivativeGroup, M::DerivativeGroupLinearKHR, DERIVATIVES_KHR),
    choice("derivative_group_quadsnv", In, DerivativeGroup, M::DerivativeGroupQuadsKHR, DERIVATIVES_NV),
    choice("derivative_group_linearnv", In, DerivativeGroup, M::DerivativeGroupLinearKHR, DERIVATIVES_NV),
    number("num_views", In, Views, extension(&[OVR_multiview]).only_in(Stages::VERTEX)),
    number("vertices", Out, Count(M::OutputVertices), ALWAYS.only_in(Stages::CONTROL)),
    choice("triangles", In, InputPrimitive, M::Triangles, ALWAYS.only_in(Stages::GEOMETRY.union(Stages::EVALUATION))),
    choice("quads", In, InputPrimitive, M::Quads, EVALUATION),
    choice("isolines", In, InputPrimitive, M::Isolines, EVALUATION),
    choice("equal_spacing", In, Spacing, M::SpacingEqual, EVALUATION),
    choice("fractional_even_spacing", In, Spacing, M::SpacingFractionalEven, EVALUATION),
    choice("fractional_odd_spacing", In, Spacing, M::SpacingFractionalOdd, EVALUATION),
    choice("cw", In, Winding, M::VertexOrderCw, EVALUATION),
    choice("ccw", In, Winding, M::VertexOrderCcw, EVALUATION),
    flag("point_mode", In, M::PointMode, EVALUATION),
    choice("points", In, InputPrimitive, M::InputPoints, GEOMETRY),
    choice("lines", In, InputPrimitive, M::InputLines, GEOMETRY),
    choice("lines_adjacency", In, InputPrimitive, M::InputLinesAdjacency, GEOMETRY),
    choice("triangles_adjacency", In, InputPrimitive, M::InputTrianglesAdjacency, GEOMETRY),
    number("invocations", In, Count(M::Invocations), since(400, 310).or(&[ARB_gpu_shader5]).only_in(Stages::GEOMETRY)),
    choice("points", Out, OutputPrimitive, M::OutputPoints, ALWAYS.only_in(Stages::GEOMETRY.union(Stages::MESH))),
    choice("line_strip", Out, OutputPrimitive, M::OutputLineStrip, GEOMETRY),
    choice("triangle_strip", Out, OutputPrimitive, M::OutputTriangleStrip, GEOMETRY),
    number("max_vertices", Out, Count(M::OutputVertices), ALWAYS.only_in(Stages::GEOMETRY.union(Stages::MESH))),
    choice("lines", Out, OutputPrimitive, M::OutputLinesEXT, MESH),
    choice("triangles", Out, OutputPrimitive, M::OutputTrianglesEXT, MESH),
    number("max_primitives", Out, Count(M::OutputPrimitivesEXT), MESH),
    flag("origin_upper_left", FragCoord, M::OriginUpperLeft, COORDINATES),
    flag("pixel_center_integer", FragCoord, M::PixelCenterInteger, COORDINATES),
    choice("depth_any", FragDepth, Depth, NO_MODE, DEPTH),
    choice("depth_greater", FragDepth, Depth, M::DepthGreater, DEPTH),
    choice("depth_less", FragDepth, Depth, M::DepthLess, DEPTH),
    choice("depth_unchanged", FragDepth, Depth, M::DepthUnchanged, DEPTH),
    flag("early_fragment_tests", In, M::EarlyFragmentTests, since(420, 310).or(&[ARB_shader_image_load_store]).only_in(Stages::FRAGMENT)),
    flag("post_depth_coverage", In, M::PostDepthCoverage, fragment(&[ARB_post_depth_coverage, EXT_post_depth_coverage])),
    flag("full_quads", In, M::RequireFullQuadsKHR, fragment(&[EXT_shader_quad_control])),
    flag("quad_derivatives", In, M::QuadDerivativesKHR, extension(&[EXT_shader_quad_control])),
    choice("pixel_interlock_ordered", In, Interlock, M::PixelInterlockOrderedEXT, INTERLOCK),
    choice("pixel_interlock_unordered", In, Interlock, M::PixelInterlockUnorderedEXT, INTERLOCK),
    choice("sample_interlock_ordered", In, Interlock, M::SampleInterlockOrderedEXT, INTERLOCK),
    choice("sample_interlock_unordered", In, Interlock, M::SampleInterlockUnorderedEXT, INTERLOCK),
    flag("early_and_late_fragment_tests_amd", In, M::EarlyAndLateFragmentTestsAMD, EARLY_AND_LATE),
    choice("stencil_ref_unchanged_front_amd", Stencil, StencilBound { front: true }, M::StencilRefUnchangedFrontAMD, EARLY_AND_LATE),
    choice("stencil_ref_greater_front_amd", Stencil, StencilBound { front: true }, M::StencilRefGreaterFrontAMD, EARLY_AND_LATE),
    choice("stencil_ref_less_front_amd", Stencil, StencilBound { front: true }, M::StencilRefLessFrontAMD, EARLY_AND_LATE),
    choice("stencil_ref_unchanged_back_amd", Stencil, StencilBound { front: false }, M::StencilRefUnchangedBackAMD, EARLY_AND_LATE),
    choice("stencil_ref_greater_back_amd", Stencil, StencilBound { front: false }, M::StencilRefGreaterBackAMD, EARLY_AND_LATE),
    choice("stencil_ref_less_back_amd", Stencil, StencilBound { front: false }, M::StencilRefLessBackAMD, EARLY_AND_LATE),
    flag("non_coherent_color_attachment_readext", In, M::NonCoherentColorAttachmentReadEXT, TILE_IMAGES),
    flag("non_coherent_depth_attachment_readext", In, M::NonCoherentDepthAttachmentReadEXT, TILE_IMAGES),
    flag("non_coherent_stencil_attachment_readext", In, M::NonCoherentStencilAttachmentReadEXT, TILE_IMAGES),
    flag("non_coherent_attachment_readqcom", In, M::NonCoherentTileAttachmentReadQCOM, TILE_SHADING.only_in(Stages::FRAGMENT)),
    number("shading_rate_xqcom", In, TileShadingRate(0), TILE_RATE),
    number("shading_rate_yqcom", In, TileShadingRate(1), TILE_RATE),
    number("shading_rate_zqcom", In, TileShadingRate(2), TILE_RATE),
    choice("viewport_relative", Layer, Decorate(Decoration::ViewportRelativeNV), NO_MODE, extension(&[NV_viewport_array2])),
    number("secondary_view_offset", Layer, Decorate(Decoration::SecondaryViewportRelativeNV), extension(&[NV_stereo_view_rendering])),
    choice("override_coverage", SampleMask, Decorate(Decoration::OverrideCoverageNV), NO_MODE, fragment(&[NV_sample_mask_override_coverage])),
    choice("primitive_culling", Nothing, Advice, NO_MODE, extension(&[EXT_ray_flags_primitive_culling])),
    choice("blend_support_", Out, Advice, NO_MODE, BLEND),
];

/// What may follow `blend_support_` (ESSL 3.20 §4.4.2.4).
const BLEND_EQUATIONS: &str = "multiply screen overlay darken lighten colordodge colorburn hardlight softlight difference \
                               exclusion hsl_hue hsl_saturation hsl_color hsl_luminosity all_equations";

pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    SETTINGS.iter().map(|row| row.name)
}

/// A qualifier whose meaning waits for the `in` or `out` that follows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WrittenSetting {
    row: &'static Row,
    number: Option<u32>,
    span: Span,
}

impl WrittenSetting {
    pub fn stands_alone(self) -> bool {
        self.row.subject == Nothing
    }

    pub fn decoration(self) -> Option<Annotation> {
        let Decorate(decoration) = self.row.setting else { return None };
        Some(Annotation { decoration, operands: self.number.map(Operand::Literal).into_iter().collect() })
    }

    pub fn name(self) -> &'static str {
        self.row.name
    }
}

#[derive(Default)]
pub(crate) struct StageLayout {
    /// A mode's number, or the qualifier's own.
    values: Vec<(Setting, u32, Span)>,
    /// From attributes and `spirv_execution_mode`.
    pub further_modes: Vec<Mode>,
    /// The value of `gl_EnableOpacityMicromapEXT`.
    pub opacity_micromaps: Option<ConstantId>,
    /// Whether the shader calls `beginInvocationInterlockARB`.
    pub has_critical_section: bool,
}

impl StageLayout {
    pub fn get(&self, setting: Setting) -> Option<u32> {
        self.values.iter().find(|value| value.0 == setting).map(|value| value.1)
    }

    pub fn span_of(&self, setting: Setting) -> Option<Span> {
        self.values.iter().find(|value| value.0 == setting).map(|value| value.2)
    }

    /// The vertices that a geometry shader takes in, or that a tessellation control or mesh shader puts out.
    pub fn vertex_count(&self, is_input: bool) -> Option<u32> {
        if !is_input {
            return self.get(Count(M::OutputVertices));
        }
        Some(match M(self.get(InputPrimitive)?) {
            M::InputPoints => 1,
            M::InputLines => 2,
            M::InputLinesAdjacency => 4,
            M::InputTrianglesAdjacency => 6,
            _ => 3,
        })
    }

    pub fn primitive_count(&self) -> Option<u32> {
        self.get(Count(M::OutputPrimitivesEXT))
    }

    /// Where there is one, the implementation chooses the workgroup's size.
    pub fn tile_shading_rate(&self) -> Option<[u32; 3]> {
        let rates = [0, 1, 2].map(|axis| self.get(TileShadingRate(axis)));
        rates.iter().any(Option::is_some).then(|| rates.map(|rate| rate.unwrap_or(1)))
    }

    pub fn has_workgroup_size(&self) -> bool {
        self.values.iter().any(|value| matches!(value.0, LocalSize(_) | LocalSizeId(_)))
    }

    /// Whether `settings` are just what has been said of `subject` before.
    pub fn repeats(&self, settings: &[WrittenSetting], subject: Subject) -> bool {
        let mut rows = SETTINGS.iter().filter(|row| row.subject == subject);
        rows.all(|row| {
            (self.get(row.setting) == row.mode.map(u32::from)) == settings.iter().any(|it| it.row.name == row.name)
        })
    }

    /// The qualifier that chose the value of `setting`.
    pub fn name_of(&self, setting: Setting) -> Option<&'static str> {
        let mode = self.get(setting).map(M)?;
        SETTINGS.iter().find(|row| row.setting == setting && row.mode == Some(mode)).map(|row| row.name)
    }

    pub fn set_default(&mut self, setting: Setting, value: u32) {
        if self.get(setting).is_none() {
            self.values.push((setting, value, Span::NONE));
        }
    }

    pub fn set_flag(&mut self, mode: M) {
        self.set_default(Flag(mode), mode.0);
    }

    pub fn modes(&self) -> Vec<Mode> {
        let modes = self.values.iter().filter_map(|&(setting, value, _)| match setting {
            LocalSize(_) | LocalSizeId(_) | TileShadingRate(_) | Decorate(_) | Views => None,
            Count(mode) => Some(Mode { mode, operands: vec![Operand::Literal(value)] }),
            _ => (M(value) != NO_MODE).then(|| Mode { mode: M(value), operands: Vec::new() }),
        });
        let rate = self
            .tile_shading_rate()
            .map(|rate| Mode { mode: M::TileShadingRateQCOM, operands: rate.map(Operand::Literal).into() });
        let micromaps = self
            .opacity_micromaps
            .map(|it| Mode { mode: M::OpacityMicromapIdKHR, operands: vec![Operand::Constant(it)] });
        modes.chain(rate).chain(micromaps).chain(self.further_modes.iter().cloned()).collect()
    }
}

impl Checker<'_> {
    /// `None` if no stage has a qualifier `name`; `Some(None)` if it has been reported.
    pub fn read_setting(&mut self, name: &str, number: Option<u32>, span: Span) -> Option<Option<WrittenSetting>> {
        let is_blend =
            name.strip_prefix("blend_support_").is_some_and(|rest| BLEND_EQUATIONS.split(' ').any(|it| it == rest));
        let mut rows =
            SETTINGS.iter().filter(|row| if row.name == "blend_support_" { is_blend } else { row.name == name });
        let row = rows.clone().find(|row| self.language.could_have(&row.availability)).or_else(|| rows.next())?;
        if row.mode.is_some() == number.is_some() {
            self.report_layout_value(name, number, span);
            return Some(None);
        }
        let usable = self.require(&row.availability, span, format_args!("`{name}`"))
            || self.language.could_have(&row.availability);
        Some(usable.then_some(WrittenSetting { row, number, span }))
    }

    pub fn apply_settings(&mut self, settings: &[WrittenSetting], subject: Subject) {
        for (index, &WrittenSetting { row: named, number, span }) in settings.iter().enumerate() {
            let fits = |row: &&Row| {
                row.name == named.name && self.language.could_have(&row.availability) && subject == row.subject
            };
            let Some(row) = SETTINGS.iter().find(fits) else {
                let home = [
                    "`in`",
                    "`out`",
                    "`gl_FragCoord`",
                    "`gl_FragDepth`",
                    "`gl_Layer`",
                    "`gl_FragStencilRefARB`",
                    "`gl_SampleMask`",
                    "no declaration at all",
                ][named.subject as usize];
                self.error(Code::Layout, span, format!("`{}` belongs on {home}", named.name));
                continue;
            };
            // Within one declaration, the last value wins.
            if row.setting == DerivativeGroup
                || settings[index + 1..].iter().all(|later| later.row.setting != named.setting)
            {
                self.apply_setting(row, number.or(row.mode.map(u32::from)).unwrap_or_default(), span);
            }
        }
    }

    fn apply_setting(&mut self, row: &Row, value: u32, span: Span) {
        if let Some((least, most)) =
            self.setting_range(row.setting).filter(|&(least, most)| value < least || i64::from(value) > most.into())
        {
            self.error(Code::Layout, span, format!("`{}` must be from {least} to {most}", row.name));
            if value < least {
                return;
            }
        }
        if matches!(row.setting, TileShadingRate(0 | 1)) && !value.is_power_of_two() {
            self.error(Code::Layout, span, format!("`{}` must be a power of two", row.name));
        }
        match self.stage_layout.values.iter().find(|known| known.0 == row.setting) {
            None => self.stage_layout.values.push((row.setting, value, span)),
            Some(&(_, known, _)) if known == value => return,
            Some(&(_, _, first)) => {
                let error = self.session.error(
                    Code::Layout,
                    span,
                    format!("`{}` contradicts an earlier declaration", row.name),
                );
                error.label(first, "set here").emit();
                return;
            }
        }
        if row.mode == Some(M::PostDepthCoverage) && self.language.is_enabled(ARB_post_depth_coverage) {
            self.stage_layout.set_flag(M::EarlyFragmentTests);
        }
        self.size_per_vertex_arrays(span);
    }

    fn setting_range(&self, setting: Setting) -> Option<(u32, i32)> {
        use Limit::*;
        let is_nvidia = self.language.is_nvidia_mesh();
        let (least, limit) = match (setting, self.language.stage) {
            (Count(M::Invocations) | Views | TileShadingRate(_), _) => return Some((1, i32::MAX)),
            (LocalSize(axis), Stage::Mesh) if is_nvidia => {
                (1, [MaxMeshWorkGroupSizeX_NV, MaxMeshWorkGroupSizeY_NV, MaxMeshWorkGroupSizeZ_NV][axis])
            }
            (LocalSize(axis), Stage::Task) if is_nvidia => {
                (1, [MaxTaskWorkGroupSizeX_NV, MaxTaskWorkGroupSizeY_NV, MaxTaskWorkGroupSizeZ_NV][axis])
            }
            (Count(M::OutputPrimitivesEXT), _) if is_nvidia => (0, MaxMeshOutputPrimitivesNV),
            (Count(_), Stage::Mesh) if is_nvidia => (0, MaxMeshOutputVerticesNV),
            (LocalSize(axis), Stage::Mesh) => {
                (1, [MaxMeshWorkGroupSizeX_EXT, MaxMeshWorkGroupSizeY_EXT, MaxMeshWorkGroupSizeZ_EXT][axis])
            }
            (LocalSize(axis), Stage::Task) => {
                (1, [MaxTaskWorkGroupSizeX_EXT, MaxTaskWorkGroupSizeY_EXT, MaxTaskWorkGroupSizeZ_EXT][axis])
            }
            (LocalSize(axis), _) => {
                (1, [MaxComputeWorkGroupSizeX, MaxComputeWorkGroupSizeY, MaxComputeWorkGroupSizeZ][axis])
            }
            (Count(M::OutputPrimitivesEXT), _) => (0, MaxMeshOutputPrimitivesEXT),
            (Count(_), Stage::Mesh) => (0, MaxMeshOutputVerticesEXT),
            (Count(_), Stage::Geometry) => (0, MaxGeometryOutputVertices),
            (Count(_), _) => (1, MaxPatchVertices),
            _ => return None,
        };
        Some((least, self.limit(limit)))
    }

    pub fn workgroup_size(&mut self) -> [ConstantId; 3] {
        [0, 1, 2].map(|axis| {
            let size = self.stage_layout.get(LocalSize(axis)).unwrap_or(1);
            match self.stage_layout.get(LocalSizeId(axis)) {
                None => self.module.constants.uint(size),
                id => self.module.constants.intern(
                    TypeId::UINT,
                    ConstantKind::Specializable { id, default: size.into() },
                    &[],
                ),
            }
        })
    }

    /// Fills in the stage's defaults, and returns what it must declare and has not.
    pub fn complete_stage_layout(&mut self) -> Vec<&'static str> {
        let layout = &mut self.stage_layout;
        if layout.has_critical_section {
            layout.set_default(Interlock, M::PixelInterlockOrderedEXT.0);
        }
        let vertices = Count(M::OutputVertices);
        let needed: &[(Setting, &str)] = match self.language.stage {
            Stage::TessellationControl => &[(vertices, "`layout(vertices = …) out;`")],
            Stage::TessellationEvaluation => {
                layout.set_default(Spacing, M::SpacingEqual.0);
                layout.set_default(Winding, M::VertexOrderCcw.0);
                &[(InputPrimitive, "an input primitive")]
            }
            Stage::Geometry => {
                layout.set_default(Count(M::Invocations), 1);
                &[
                    (InputPrimitive, "an input primitive"),
                    (OutputPrimitive, "an output primitive"),
                    (vertices, "`max_vertices`"),
                ]
            }
            Stage::Mesh => &[
                (OutputPrimitive, "an output primitive"),
                (vertices, "`max_vertices`"),
                (Count(M::OutputPrimitivesEXT), "`max_primitives`"),
            ],
            Stage::Fragment if layout.get(Flag(M::PostDepthCoverage)).is_some() => {
                &[(Flag(M::EarlyFragmentTests), "`early_fragment_tests`, for `post_depth_coverage`")]
            }
            _ if self.language.is_enabled(KHR_compute_shader_derivatives)
                && self.language.stage.is_in(Stages::WORKGROUP) =>
            {
                &[(DerivativeGroup, "a derivative group")]
            }
            _ => &[],
        };
        needed.iter().filter(|(setting, _)| layout.get(*setting).is_none()).map(|need| need.1).collect()
    }

    /// Derivatives in a workgroup need whole quads.
    pub fn check_derivative_group(&mut self) {
        let layout = &self.stage_layout;
        let Some(&(_, group, span)) = layout.values.iter().find(|value| value.0 == DerivativeGroup) else { return };
        let [x, y, z] = [0, 1, 2].map(|axis| match layout.get(LocalSizeId(axis)) {
            Some(_) => 4,
            None => u128::from(layout.get(LocalSize(axis)).unwrap_or(1)),
        });
        let fault = match M(group) {
            M::DerivativeGroupQuadsKHR if x % 2 != 0 || y % 2 != 0 => "quads need an even workgroup width and height",
            M::DerivativeGroupLinearKHR if x * y * z % 4 != 0 => {
                "linear derivatives need a workgroup size that is a multiple of four"
            }
            _ => return,
        };
        self.error(Code::Layout, span, fault);
    }
}

impl Subject {
    pub fn of(class: StorageClass) -> Self {
        match class {
            StorageClass::Input => In,
            StorageClass::Output => Out,
            _ => Nothing,
        }
    }
}
