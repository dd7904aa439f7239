//! What the caller chooses.

use chiaro_preprocess::Prelude;
use chiaro_spirv::{ExecutionModel, Target, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Amplification,
    Mesh,
    Pixel,
    Compute,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

/// Each stage, with its name in `[shader("...")]`.
const STAGES: [(Stage, &str, ExecutionModel); 14] = [
    (Stage::Vertex, "vertex", ExecutionModel::Vertex),
    (Stage::Hull, "hull", ExecutionModel::TessellationControl),
    (Stage::Domain, "domain", ExecutionModel::TessellationEvaluation),
    (Stage::Geometry, "geometry", ExecutionModel::Geometry),
    (Stage::Amplification, "amplification", ExecutionModel::TaskEXT),
    (Stage::Mesh, "mesh", ExecutionModel::MeshEXT),
    (Stage::Pixel, "pixel", ExecutionModel::Fragment),
    (Stage::Compute, "compute", ExecutionModel::GLCompute),
    (Stage::RayGeneration, "raygeneration", ExecutionModel::RayGenerationKHR),
    (Stage::Intersection, "intersection", ExecutionModel::IntersectionKHR),
    (Stage::AnyHit, "anyhit", ExecutionModel::AnyHitKHR),
    (Stage::ClosestHit, "closesthit", ExecutionModel::ClosestHitKHR),
    (Stage::Miss, "miss", ExecutionModel::MissKHR),
    (Stage::Callable, "callable", ExecutionModel::CallableKHR),
];

impl Stage {
    pub fn name(self) -> &'static str {
        STAGES[self as usize].1
    }

    pub fn model(self) -> ExecutionModel {
        STAGES[self as usize].2
    }

    pub fn from_model(model: ExecutionModel) -> Option<Self> {
        match model {
            ExecutionModel::MeshNV => Some(Self::Mesh),
            ExecutionModel::TaskNV => Some(Self::Amplification),
            _ => STAGES.iter().find(|row| row.2 == model).map(|row| row.0),
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        STAGES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub(crate) fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Mesh | Self::Amplification)
    }

    pub(crate) fn traces_rays(self) -> bool {
        self as u8 >= Self::RayGeneration as u8
    }
}

/// The rules that place the contents of buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Relaxed,
    OpenGl,
    DirectX,
    Scalar,
}

/// An amount that is added to the registers of one letter.
#[derive(Clone, Copy, Debug)]
pub struct RegisterShift {
    pub letter: char,
    pub amount: u32,
    /// `None` for all spaces that have no shift of their own.
    pub space: Option<u32>,
}

/// The binding and set of one register.
#[derive(Clone, Copy, Debug)]
pub struct RegisterBinding {
    pub letter: char,
    pub number: u32,
    pub space: u32,
    pub binding: u32,
    pub set: u32,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// `None` for a library, whose entry points name their stages.
    pub stage: Option<Stage>,
    /// Without a stage: a function that has `[numthreads]` and the entry point's name is a compute shader.
    pub infers_stage: bool,
    /// The 5 of shader model 6.5.
    pub shader_model: u32,
    /// 2016 to 2021, or 2029 for 202x.
    pub version: u32,
    pub target: Target,
    /// Vulkan's attributes are ignored, and the interface says what Direct3D needs.
    pub is_for_direct3d: bool,
    pub entry: Option<String>,
    pub exported_entry: Option<String>,
    pub needs_entry_point: bool,
    pub prelude: Vec<Prelude>,
    pub has_16_bit_types: bool,
    pub row_major: bool,
    /// Matrices in byte-address buffers are row-major.
    pub has_legacy_matrix_order: bool,
    pub layout: Layout,
    pub shifts: Vec<RegisterShift>,
    /// Shifts resources without a register too.
    pub shifts_automatic_bindings: bool,
    /// If there are any, each resource needs one.
    pub register_bindings: Vec<RegisterBinding>,
    /// The binding and set of `$Globals`.
    pub globals_binding: Option<(u32, u32)>,
    /// The bindings and sets of the heaps of resources, samplers and counters.
    pub heap_bindings: [Option<(u32, u32)>; 3],
    pub default_space: u32,
    pub flattens_resource_arrays: bool,
    pub sorts_locations_by_name: bool,
    pub inverts_position_w: bool,
    /// In the other stages, lowering inverts `y`.
    pub inverts_mesh_y: bool,
    pub subtracts_base_vertex: bool,
    pub subtracts_base_instance: bool,
    /// Records semantics, counters and resource types in decorations.
    pub reflects: bool,
    pub reconverges_maximally: bool,
    /// No floating-point operation may be contracted or reassociated.
    pub is_strict: bool,
    pub preserves_subnormals: Option<bool>,
    /// The SPIR-V extensions that the output may use. Empty for all.
    pub extensions: Vec<String>,
}

impl Options {
    /// NVIDIA's older extension is used only where it is asked for by name.
    pub(crate) fn has_older_ray_tracing(&self) -> bool {
        self.extensions.iter().any(|name| name == "SPV_NV_ray_tracing")
    }

    /// As in DXC, NVIDIA's older extension is used wherever the standard one cannot be.
    pub(crate) fn has_older_meshes(&self) -> bool {
        self.target.version < Version::V1_4 || !self.allows("SPV_EXT_mesh_shader")
    }

    pub fn allows(&self, extension: &str) -> bool {
        let covers = |allowed: &String| allowed == extension || allowed == "KHR" && extension.starts_with("SPV_KHR_");
        self.extensions.is_empty() || self.extensions.iter().any(covers)
    }
}
