//! Internal to chiaro: what Direct3D must know of a shader, and SPIR-V's model has no place for.
//!
//! A front end fills an [`Interface`], which travels beside the IR. Two private decorations and a private instruction
//! set tie the two together. The numbers of the enumerations are DXIL's. This crate knows neither HLSL nor bitcode.

mod operation;

use chiaro_base::Span;
use chiaro_spirv::Decoration;
pub use operation::{Effect, Operation, Row, Stage, Stages};

/// On a global variable: its index in [`Interface::roles`].
pub const ROLE: Decoration = Decoration(0x7fff_d301);
/// On a member that holds numbers: the words of a [`Field`].
pub const FIELD: Decoration = Decoration(0x7fff_d302);

/// An instruction of this set is the [`Operation`] of its number, on the components of its operands. A literal stands
/// for an operand that is not used.
pub const SET: &str = "chiaro.direct3d";
/// The one other instruction of [`SET`]: a pointer to a byte of a byte-address buffer.
pub const RAW_POINTER: u32 = 1 << 16;

#[derive(Clone, Default)]
pub struct Interface {
    pub roles: Vec<Role>,
    /// In the order of declaration.
    pub resources: Vec<Resource>,
    pub ports: Vec<Port>,
    /// One for each of the module's entry points.
    pub entries: Vec<Entry>,
    pub subobjects: Vec<(String, Subobject)>,
    /// What debuggers list whether or not it is used: patch constant functions, and all functions of a library.
    pub listed_functions: Vec<(String, Span)>,
}

#[derive(Clone, Copy)]
pub enum Role {
    Resource(usize),
    /// A texture, and its sampler.
    Combined(usize, usize),
    Counter(usize),
    Port(usize),
    /// The parameter at `position` of the ray tracing shader that `entry` names.
    Parameter {
        entry: Span,
        position: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    ReadOnly,
    Writable,
    Constants,
    Sampler,
}

impl Class {
    pub const ALL: [Self; 4] = [Self::ReadOnly, Self::Writable, Self::Constants, Self::Sampler];

    /// The letter of its registers.
    pub fn letter(self) -> char {
        ['t', 'u', 'b', 's'][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Texture1D = 1,
    Texture2D,
    Multisampled,
    Texture3D,
    Cube,
    Texture1DArray,
    Texture2DArray,
    MultisampledArray,
    CubeArray,
    TypedBuffer,
    Raw,
    Structured,
    Constants,
    Sampler,
    TextureBuffer,
    AccelerationStructure,
    Feedback,
    FeedbackArray,
}

impl Kind {
    pub fn of_texture(dim: chiaro_spirv::Dim, is_arrayed: bool, is_multisampled: bool) -> Option<Self> {
        use chiaro_spirv::Dim;
        let kinds = match dim {
            Dim::Dim1D => [Self::Texture1D, Self::Texture1DArray],
            Dim::Dim2D if is_multisampled => [Self::Multisampled, Self::MultisampledArray],
            Dim::Dim2D => [Self::Texture2D, Self::Texture2DArray],
            Dim::Dim3D => [Self::Texture3D; 2],
            Dim::Cube => [Self::Cube, Self::CubeArray],
            Dim::Buffer => [Self::TypedBuffer; 2],
            _ => return None,
        };
        Some(kinds[usize::from(is_arrayed)])
    }

    pub fn has_texels(self) -> bool {
        self as u8 <= Self::TypedBuffer as u8
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Multisampled | Self::MultisampledArray)
    }
}

/// Without 16-bit types, the narrow ones stand for minimum precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Bool = 1,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    SignedNormal16,
    UnsignedNormal16,
    SignedNormal32,
    UnsignedNormal32,
}

impl Component {
    const PLAIN: [Self; 10] =
        [Self::Bool, Self::I16, Self::U16, Self::I32, Self::U32, Self::I64, Self::U64, Self::F16, Self::F32, Self::F64];

    pub fn is_float(self) -> bool {
        self as u8 >= Self::F16 as u8
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::I16 | Self::U16 | Self::F16 | Self::SignedNormal16 | Self::UnsignedNormal16 => 16,
            Self::I64 | Self::U64 | Self::F64 => 64,
            _ => 32,
        }
    }
}

/// The numbers that a member is, or is an array of, as the source declares them.
#[derive(Clone, Copy)]
pub struct Field {
    pub component: Component,
    /// 0 unless it is a matrix.
    pub rows: u32,
    /// 0 for a scalar.
    pub columns: u32,
    pub is_row_major: bool,
    /// How many of the arrays in the member's type are the source's.
    pub dimensions: u32,
}

impl Field {
    pub fn words(self) -> [u32; 5] {
        [self.component as u32, self.rows, self.columns, self.is_row_major.into(), self.dimensions]
    }

    pub fn from_words([component, rows, columns, is_row_major, dimensions]: [u32; 5]) -> Option<Self> {
        let component = Component::PLAIN.into_iter().find(|&known| known as u32 == component)?;
        Some(Self { component, rows, columns, is_row_major: is_row_major != 0, dimensions })
    }
}

#[derive(Clone)]
pub struct Resource {
    pub name: String,
    pub span: Span,
    /// As reflection shows it: `class.Texture2D<float4>`, or the name of a constant buffer.
    pub type_name: String,
    /// The struct of a `ConstantBuffer` or `TextureBuffer`.
    pub wrapped: Option<String>,
    pub class: Class,
    pub kind: Kind,
    pub space: Option<u32>,
    pub register: Option<u32>,
    /// `None` if it is unbounded.
    pub count: Option<u32>,
    /// It stands for a descriptor heap, seen as an array of resources of one type.
    pub is_heap: bool,
    /// With the number of components.
    pub texel: (Component, u8),
    /// The samples of a multisampled texture if they are declared, or the kind of a feedback texture.
    pub detail: u32,
    pub is_coherent: bool,
    pub is_ordered: bool,
    /// A buffer also gets one if the code uses it.
    pub has_counter: bool,
    /// Of a sampler. `None` leaves it to the code.
    pub compares: Option<bool>,
}

impl Resource {
    pub fn new(name: String, span: Span, class: Class, kind: Kind) -> Self {
        Self {
            type_name: name.clone(),
            name,
            span,
            wrapped: None,
            class,
            kind,
            space: None,
            register: None,
            count: Some(1),
            is_heap: false,
            texel: (Component::U32, 1),
            detail: 0,
            is_coherent: false,
            is_ordered: false,
            has_counter: false,
            compares: None,
        }
    }
}

/// What a port has one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Invocation,
    /// The port is an array of vertices or control points.
    Vertex,
    Patch,
    /// The port is an array of primitives.
    Primitive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interpolation {
    Undefined,
    Constant,
    Linear,
    Centroid,
    NoPerspective,
    NoPerspectiveCentroid,
    Sample,
    NoPerspectiveSample,
}

impl Interpolation {
    pub fn new(has_perspective: bool, is_at_centroid: bool, is_at_sample: bool) -> Self {
        let modes = if is_at_sample {
            [Self::NoPerspectiveSample, Self::Sample]
        } else if is_at_centroid {
            [Self::NoPerspectiveCentroid, Self::Centroid]
        } else {
            [Self::NoPerspective, Self::Linear]
        };
        modes[usize::from(has_perspective)]
    }
}

/// An input or output with a semantic: numbers of one type, in rows of up to four.
#[derive(Clone)]
pub struct Port {
    /// Without its index.
    pub semantic: String,
    pub index: u32,
    pub span: Span,
    /// The name of its entry point in the source. A hull shader and its patch constant function share their ports.
    pub entry: Span,
    pub is_output: bool,
    pub rate: Rate,
    pub stream: u32,
    /// As declared.
    pub interpolation: Interpolation,
    pub component: Component,
    pub rows: u32,
    pub columns: u32,
    /// Of a column-major matrix: its columns, each of which takes a row. Otherwise `None`.
    pub transposed: Option<u32>,
    /// The row and column, if they are not left to packing.
    pub place: Option<(u32, u32)>,
}

#[derive(Clone)]
pub struct Entry {
    /// Of its name.
    pub span: Span,
    /// It is the patch constant function of the hull shader before it.
    pub is_patch_function: bool,
    /// The control points of an `InputPatch`, or of a domain shader's `OutputPatch`.
    pub control_points: Option<u32>,
    pub most_tessellation: f32,
    pub partitions_by_powers: bool,
    /// The least, and if they are given, the greatest and the preferred.
    pub wave_sizes: Vec<u32>,
    pub includes_helper_lanes: bool,
    pub root_signature: Option<(String, Span)>,
}

impl Entry {
    pub fn new(span: Span) -> Self {
        Self {
            span,
            is_patch_function: false,
            control_points: None,
            most_tessellation: 64.0,
            partitions_by_powers: false,
            wave_sizes: Vec::new(),
            includes_helper_lanes: false,
            root_signature: None,
        }
    }
}

/// A part of a ray tracing pipeline that a library declares.
#[derive(Clone)]
pub enum Subobject {
    Configuration {
        flags: u32,
    },
    RootSignature {
        is_local: bool,
        text: String,
        span: Span,
    },
    Association {
        subobject: String,
        exports: Vec<String>,
    },
    ShaderLimits {
        payload_bytes: u32,
        attribute_bytes: u32,
    },
    PipelineLimits {
        depth: u32,
        flags: Option<u32>,
    },
    /// The any-hit, closest-hit and intersection shaders.
    HitGroup {
        is_procedural: bool,
        shaders: [String; 3],
    },
}
