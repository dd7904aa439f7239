//! What each system value is in each place of the pipeline (DXIL.rst, "Signatures").

use chiaro_direct3d::{Operation, Port, Rate, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Arbitrary,
    VertexId,
    InstanceId,
    Position,
    Layer,
    Viewport,
    ClipDistance,
    CullDistance,
    ControlPoint,
    DomainLocation,
    PrimitiveId,
    GeometryInstance,
    SampleIndex,
    IsFrontFace,
    Coverage,
    InnerCoverage,
    Target,
    Depth,
    DepthAtMost,
    DepthAtLeast,
    Stencil,
    DispatchThread,
    Group,
    GroupIndex,
    GroupThread,
    Tessellation,
    InsideTessellation,
    View,
    Barycentrics,
    ShadingRate,
    CullPrimitive,
    StartVertex,
    StartInstance,
}

/// Those that are packed come first, in the order that they must have within a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Treatment {
    Arbitrary,
    System,
    Generated,
    Distance,
    Tessellation,
    Target,
    Unpacked,
    /// It is listed, but an operation reads it.
    Shadow,
    Unlisted,
}

/// What a semantic may be declared as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    Any,
    Floats,
    Integers,
}

pub struct Semantic {
    pub name: &'static str,
    pub meaning: Meaning,
    /// Its number in the container's signatures.
    pub number: u32,
    pub numbers: Numbers,
    /// The fewest and the most columns.
    pub columns: (u32, u32),
    /// A letter for each [`point_of`]: the first of its treatment, `h` for a shadow, `n` for unlisted, `t` for
    /// tessellation and `r` for a render target. It cannot stand where there is a dot.
    treatments: &'static [u8; 17],
    pub operation: Option<Operation>,
    pub since: u32,
}

/// Vertex in, out. Hull in, control point in, control point out, patch out. Domain in, control point in, out. Geometry
/// vertex in, in, out. Pixel in, out. Compute, mesh or amplification in. Mesh vertex out, primitive out.
fn point_of(stage: Stage, port: &Port) -> usize {
    match (stage, port.is_output, port.rate) {
        (Stage::Vertex, is_output, _) => usize::from(is_output),
        (Stage::Hull, false, rate) => 2 + usize::from(rate == Rate::Vertex),
        (Stage::Hull, true, rate) => 4 + usize::from(rate == Rate::Patch),
        (Stage::Domain, false, rate) => 6 + usize::from(rate == Rate::Vertex),
        (Stage::Domain, true, _) => 8,
        (Stage::Geometry, false, rate) => 9 + usize::from(rate != Rate::Vertex),
        (Stage::Geometry, true, _) => 11,
        (Stage::Pixel, is_output, _) => 12 + usize::from(is_output),
        (_, false, _) => 14,
        (_, true, rate) => 15 + usize::from(rate == Rate::Primitive),
    }
}

const fn row(
    name: &'static str,
    meaning: Meaning,
    number: u32,
    numbers: Numbers,
    columns: (u32, u32),
    treatments: &'static [u8; 17],
) -> Semantic {
    Semantic { name, meaning, number, numbers, columns, treatments, operation: None, since: 0 }
}

impl Semantic {
    const fn read_by(self, operation: Operation) -> Self {
        Self { operation: Some(operation), ..self }
    }

    const fn since(self, since: u32) -> Self {
        Self { since, ..self }
    }

    /// `None` for a name that starts like a system value's, and is none.
    pub fn named(name: &str) -> Option<&'static Self> {
        let is_system = name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"));
        if is_system { SEMANTICS.iter().find(|row| row.name.eq_ignore_ascii_case(name)) } else { Some(ARBITRARY) }
    }

    pub fn treatment(&self, stage: Stage, port: &Port) -> Option<Treatment> {
        Some(match self.treatments[point_of(stage, port)] {
            b'a' => Treatment::Arbitrary,
            b's' => Treatment::System,
            b'g' => Treatment::Generated,
            b'd' => Treatment::Distance,
            b't' => Treatment::Tessellation,
            b'r' => Treatment::Target,
            b'u' => Treatment::Unpacked,
            b'h' => Treatment::Shadow,
            b'n' => Treatment::Unlisted,
            _ => return None,
        })
    }
}

pub const ARBITRARY: &Semantic = &row("", Meaning::Arbitrary, 0, Numbers::Any, (1, 4), b"aa.aaaaaaa.aa..aa");

#[rustfmt::skip]
const SEMANTICS: &[Semantic] = {
    use {Meaning::*, Numbers::*, Operation as Op};
    &[
        row("SV_VertexID",               VertexId,            6, Integers, (1, 1), b"s................"),
        row("SV_InstanceID",             InstanceId,          8, Integers, (1, 1), b"sa.aa..aaa.aa...."),
        row("SV_Position",               Position,            1, Floats,   (4, 4), b"as.ssaasss.ss..s."),
        row("SV_RenderTargetArrayIndex", Layer,               4, Integers, (1, 1), b"as.ssaasss.ss...s"),
        row("SV_ViewportArrayIndex",     Viewport,            5, Integers, (1, 1), b"as.ssaasss.ss...s"),
        row("SV_ClipDistance",           ClipDistance,        2, Floats,   (1, 4), b"ad.ddaaddd.dd..d."),
        row("SV_CullDistance",           CullDistance,        3, Floats,   (1, 4), b"ad.ddaaddd.dd..d."),
        row("SV_OutputControlPointID",   ControlPoint,        0, Integers, (1, 1), b"..n..............").read_by(Op::OutputControlPointID),
        row("SV_DomainLocation",         DomainLocation,      0, Floats,   (1, 3), b"......n..........").read_by(Op::DomainLocation),
        row("SV_PrimitiveID",            PrimitiveId,         7, Integers, (1, 1), b"..n...n...hgg...s").read_by(Op::PrimitiveID),
        row("SV_GSInstanceID",           GeometryInstance,    0, Integers, (1, 1), b"..........n......").read_by(Op::GSInstanceID),
        row("SV_SampleIndex",            SampleIndex,        10, Integers, (1, 1), b"............h....").read_by(Op::SampleIndex),
        row("SV_IsFrontFace",            IsFrontFace,         9, Integers, (1, 1), b"...........gg...."),
        row("SV_Coverage",               Coverage,           66, Integers, (1, 1), b"............nu...").read_by(Op::Coverage),
        row("SV_InnerCoverage",          InnerCoverage,      70, Integers, (1, 1), b"............n....").read_by(Op::InnerCoverage),
        row("SV_Target",                 Target,             64, Any,      (1, 4), b".............r..."),
        row("SV_Depth",                  Depth,              65, Floats,   (1, 1), b".............u..."),
        row("SV_DepthLessEqual",         DepthAtMost,        68, Floats,   (1, 1), b".............u..."),
        row("SV_DepthGreaterEqual",      DepthAtLeast,       67, Floats,   (1, 1), b".............u..."),
        row("SV_StencilRef",             Stencil,            69, Integers, (1, 1), b".............u..."),
        row("SV_DispatchThreadID",       DispatchThread,      0, Integers, (1, 3), b"..............n..").read_by(Op::ThreadId),
        row("SV_GroupID",                Group,               0, Integers, (1, 3), b"..............n..").read_by(Op::GroupId),
        row("SV_GroupIndex",             GroupIndex,          0, Integers, (1, 1), b"..............n..").read_by(Op::FlattenedThreadIdInGroup),
        row("SV_GroupThreadID",          GroupThread,         0, Integers, (1, 3), b"..............n..").read_by(Op::ThreadIdInGroup),
        row("SV_TessFactor",             Tessellation,        0, Floats,   (1, 1), b".....tt.........."),
        row("SV_InsideTessFactor",       InsideTessellation,  0, Floats,   (1, 1), b".....tt.........."),
        row("SV_ViewID",                 View,                0, Integers, (1, 1), b"n.n...n...n.n.n..").read_by(Op::ViewID).since(1),
        row("SV_Barycentrics",           Barycentrics,       23, Floats,   (3, 3), b"............u....").since(1),
        row("SV_ShadingRate",            ShadingRate,        24, Integers, (1, 1), b".s.ss..sss.ss...s").since(4),
        row("SV_CullPrimitive",          CullPrimitive,      25, Integers, (1, 1), b"................u").since(5),
        row("SV_StartVertexLocation",    StartVertex,         0, Integers, (1, 1), b"n................").read_by(Op::StartVertexLocation).since(8),
        row("SV_StartInstanceLocation",  StartInstance,       0, Integers, (1, 1), b"n................").read_by(Op::StartInstanceLocation).since(8),
    ]
};
