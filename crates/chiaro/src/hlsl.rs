//! What only HLSL has to choose. The defaults are DXC's.
//!
//! ```
//! use chiaro::{FileIncluder, Options, Source, hlsl};
//!
//! let source = Source::new("clear.hlsl", "RWStructuredBuffer<uint> counts : register(u1);
//!     [numthreads(64, 1, 1)] void main(uint index : SV_DispatchThreadID) { counts[index] = 0; }");
//! let mut options = Options::default();
//! options.hlsl.profile = Some("cs_6_0".parse()?);
//! options.hlsl.shifts.push(hlsl::RegisterShift { letter: 'u', amount: 100, space: None });
//!
//! let words = chiaro::compile(&[source], &options, &mut FileIncluder::default()).output.expect("it is valid");
//! assert!(chiaro::spirv::disassemble(&words, chiaro::spirv::Ids::Friendly)?.contains("%counts Binding 101"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::str::FromStr;

use chiaro_base::{Session, Span};
use chiaro_hlsl as front;
use chiaro_spirv::Op;

use crate::include::Adapter;
use crate::pipeline::Code;
use crate::{Environment, Includer, ParseError, Source, Stage};

/// Start from [`Options::default`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `None` takes the stage from [`crate::Options::stage`] or the file's name, and shader model 6.8. With neither,
    /// the source is a library.
    pub profile: Option<Profile>,
    /// The version of the language.
    pub version: Version,
    /// Makes `half` and the minimum-precision types 16 bits wide, and adds `float16_t` and its kin.
    pub enable_16_bit_types: bool,
    /// Makes matrices row-major unless they say otherwise.
    pub row_major: bool,
    /// Makes all matrices in byte-address buffers row-major.
    pub legacy_matrix_order: bool,
    /// How buffers are laid out.
    pub layout: Layout,
    /// Amounts to add to registers.
    pub shifts: Vec<RegisterShift>,
    /// Applies the shifts to resources without a register too.
    pub shift_automatic_bindings: bool,
    /// A binding for each register. If there are any, every resource needs one.
    pub register_bindings: Vec<(Register, Binding)>,
    /// Where `$Globals` is bound.
    pub globals_binding: Option<Binding>,
    /// Where `ResourceDescriptorHeap` is bound.
    pub resource_heap: Option<Binding>,
    /// Where `SamplerDescriptorHeap` is bound.
    pub sampler_heap: Option<Binding>,
    /// Where the counters of the buffers in `ResourceDescriptorHeap` are bound.
    pub counter_heap: Option<Binding>,
    /// The set of resources that name no space.
    pub default_space: u32,
    /// Gives each element of an array of resources a binding of its own.
    pub flatten_resource_arrays: bool,
    /// Assigns locations in the alphabetical order of semantics.
    pub sort_locations: bool,
    /// Makes a pixel shader's `SV_Position.w` what it is in Direct3D.
    pub invert_position_w: bool,
    /// Makes `SV_VertexID` count from the draw's first vertex.
    pub subtract_base_vertex: bool,
    /// Makes `SV_InstanceID` count from the draw's first instance.
    pub subtract_base_instance: bool,
    /// Records semantics, counters and resource types in decorations.
    pub decorate_for_reflection: bool,
    /// Asks for `SPV_KHR_maximal_reconvergence`.
    pub maximal_reconvergence: bool,
    /// Whether 32-bit subnormal numbers are kept or flushed to zero. `None` leaves it to the device.
    pub preserve_subnormals: Option<bool>,
    /// Treats all arithmetic as `precise`, and keeps signed zeros, infinities and NaNs.
    pub strict_ieee: bool,
    /// The SPIR-V extensions that the module may use, with `KHR` for all of Khronos's. Empty allows all.
    pub extensions: Vec<String>,
}

/// A stage and a shader model. It parses from `ps_6_0` or `lib_6_3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile(Option<front::Stage>, u32);

/// Each stage, with the start of its profiles.
const STAGES: [(Stage, front::Stage, &str); 14] = [
    (Stage::Vertex, front::Stage::Vertex, "vs"),
    (Stage::TessellationControl, front::Stage::Hull, "hs"),
    (Stage::TessellationEvaluation, front::Stage::Domain, "ds"),
    (Stage::Geometry, front::Stage::Geometry, "gs"),
    (Stage::Task, front::Stage::Amplification, "as"),
    (Stage::Mesh, front::Stage::Mesh, "ms"),
    (Stage::Fragment, front::Stage::Pixel, "ps"),
    (Stage::Compute, front::Stage::Compute, "cs"),
    (Stage::RayGeneration, front::Stage::RayGeneration, "lib"),
    (Stage::Intersection, front::Stage::Intersection, "lib"),
    (Stage::AnyHit, front::Stage::AnyHit, "lib"),
    (Stage::ClosestHit, front::Stage::ClosestHit, "lib"),
    (Stage::Miss, front::Stage::Miss, "lib"),
    (Stage::Callable, front::Stage::Callable, "lib"),
];

impl FromStr for Profile {
    type Err = ParseError;

    /// As in DXC, models before 6.0 mean 6.0.
    fn from_str(name: &str) -> Result<Self, ParseError> {
        let parse = || {
            let [prefix, major, minor] = *name.split('_').collect::<Vec<_>>() else { return None };
            let stage = STAGES.iter().find(|row| row.2 == prefix)?.1;
            let minor = match (major, minor) {
                ("4" | "5", "0" | "1") => 0,
                ("6", "x") if prefix == "lib" => 8,
                ("6", minor) => minor.parse().ok().filter(|&minor| minor <= 10)?,
                _ => return None,
            };
            Some(Self((prefix != "lib").then_some(stage), minor))
        };
        parse().ok_or_else(|| ParseError(format!("`{name}` is not a profile, such as vs_6_0, cs_6_6 or lib_6_3")))
    }
}

/// A version of HLSL. It parses from `2016`, `2017`, `2018`, `2021` and `202x`, and is 2021 by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(u32);

impl Default for Version {
    fn default() -> Self {
        Self(2021)
    }
}

impl FromStr for Version {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        match name.parse() {
            Ok(year @ (2016..=2018 | 2021)) => Ok(Self(year)),
            _ if name == "202x" => Ok(Self(2029)),
            _ => Err(ParseError(format!("`{name}` is not a version of HLSL: use 2016, 2017, 2018, 2021 or 202x"))),
        }
    }
}

/// The rules that place the contents of buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// std140 and std430, with vectors aligned like their components.
    #[default]
    Relaxed,
    /// std140 and std430.
    OpenGl,
    /// Direct3D's rules.
    DirectX,
    /// C's rules, for `VK_EXT_scalar_block_layout`.
    Scalar,
}

/// `register(t3, space1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// `b`, `s`, `t` or `u`.
    pub letter: char,
    /// The number after the letter.
    pub number: u32,
    /// The space.
    pub space: u32,
}

/// A place in Vulkan's descriptor sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The binding.
    pub binding: u32,
    /// The set.
    pub set: u32,
}

/// An amount that is added to the registers of one letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterShift {
    /// `b`, `s`, `t` or `u`.
    pub letter: char,
    /// How far they move.
    pub amount: u32,
    /// `None` for all spaces that have no shift of their own.
    pub space: Option<u32>,
}

pub(crate) fn stage_of(model: chiaro_spirv::ExecutionModel) -> Option<Stage> {
    STAGES.iter().find(|row| Some(row.1) == front::Stage::from_model(model)).map(|row| row.0)
}

pub(crate) fn front_options(options: &crate::Options, source: &Source) -> front::Options {
    let (own, pair) = (&options.hlsl, |binding: Binding| (binding.binding, binding.set));
    let stage = options.stage.or_else(|| Stage::from_path(source.name()));
    let guess = Profile(STAGES.iter().find(|row| Some(row.0) == stage).map(|row| row.1), 8);
    let Profile(stage, shader_model) = own.profile.unwrap_or(guess);
    let shift = |&RegisterShift { letter, amount, space }| front::RegisterShift { letter, amount, space };
    let bind = |&(Register { letter, number, space }, Binding { binding, set })| front::RegisterBinding {
        letter,
        number,
        space,
        binding,
        set,
    };
    front::Options {
        stage,
        shader_model,
        is_for_direct3d: false,
        infers_stage: own.profile.is_none() && stage.is_none(),
        version: own.version.0,
        target: options.target(options.environment.unwrap_or(Environment::Vulkan1_0)),
        entry: options.entry.clone(),
        exported_entry: options.exported_entry.clone(),
        needs_entry_point: true,
        prelude: options.internal_prelude(),
        has_16_bit_types: own.enable_16_bit_types,
        row_major: own.row_major,
        has_legacy_matrix_order: own.legacy_matrix_order,
        layout: match own.layout {
            Layout::Relaxed => front::Layout::Relaxed,
            Layout::OpenGl => front::Layout::OpenGl,
            Layout::DirectX => front::Layout::DirectX,
            Layout::Scalar => front::Layout::Scalar,
        },
        shifts: own.shifts.iter().map(shift).collect(),
        shifts_automatic_bindings: own.shift_automatic_bindings,
        register_bindings: own.register_bindings.iter().map(bind).collect(),
        globals_binding: own.globals_binding.map(pair),
        heap_bindings: [own.resource_heap, own.sampler_heap, own.counter_heap].map(|heap| heap.map(pair)),
        default_space: own.default_space,
        flattens_resource_arrays: own.flatten_resource_arrays,
        sorts_locations_by_name: own.sort_locations,
        inverts_position_w: own.invert_position_w,
        inverts_mesh_y: options.invert_y && stage == Some(front::Stage::Mesh),
        subtracts_base_vertex: own.subtract_base_vertex,
        subtracts_base_instance: own.subtract_base_instance,
        reflects: own.decorate_for_reflection,
        reconverges_maximally: own.maximal_reconvergence,
        is_strict: own.strict_ieee,
        preserves_subnormals: own.preserve_subnormals,
        extensions: own.extensions.clone(),
    }
}

/// Checks one source. `None` after errors.
pub(crate) fn front_end(
    session: &mut Session,
    source: &Source,
    options: &front::Options,
    includer: &mut dyn Includer,
) -> Option<(chiaro_hir::Module, chiaro_direct3d::Interface)> {
    if options.target.client == chiaro_spirv::Client::OpenGl {
        session.error(front::Code::Unsupported, Span::NONE, "chiaro does not support HLSL for OpenGL").emit();
        return None;
    }
    front::compile(session, source.0.clone(), options, &mut Adapter(includer))
}

/// Reports the extensions of a finished module that the options do not allow.
pub(crate) fn check_extensions(session: &mut Session, words: &[u32], options: &front::Options) {
    let mut rest = &words[5..];
    while let [first, ..] = *rest
        && [Op::Capability, Op::Extension].iter().any(|op| u32::from(op.0) == first & 0xffff)
    {
        let instruction;
        (instruction, rest) = rest.split_at((first >> 16) as usize);
        let name: String = instruction[1..]
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .take_while(|&byte| byte != 0)
            .map(char::from)
            .collect();
        if u32::from(Op::Extension.0) == first & 0xffff && !options.allows(&name) {
            session
                .error(
                    Code::Unwritable,
                    Span::NONE,
                    format!("the shader needs {name}, which is not among the allowed extensions"),
                )
                .emit();
        }
    }
}
