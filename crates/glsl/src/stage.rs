//! Pipeline stages.

use chiaro_spirv::ExecutionModel;

macro_rules! stages {
    ($($name:ident $set:ident $model:ident $suffix:literal $pragma:literal $prose:literal $flag:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Stage {
            $($name,)+
        }

        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub(crate) struct Stages: u16 {
                $(const $set = 1 << Stage::$name as u16;)+
            }
        }

        impl Stage {
            pub const ALL: &[Self] = &[$(Self::$name,)+];

            /// Takes a file name's suffix (`frag`), or the name that `#pragma shader_stage` uses (`fragment`).
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|stage| stage.suffix() == name || [$($pragma),+][*stage as usize] == name)
            }

            pub fn suffix(self) -> &'static str {
                [$($suffix),+][self as usize]
            }

            /// As it reads in "a … shader".
            pub fn prose(self) -> &'static str {
                [$($prose),+][self as usize]
            }

            /// The macro that is predefined in this stage alone.
            pub(crate) fn macro_name(self) -> &'static str {
                [$($flag),+][self as usize]
            }

            pub(crate) fn model(self) -> ExecutionModel {
                [$(ExecutionModel::$model),+][self as usize]
            }
        }
    };
}

stages! {
    Vertex VERTEX Vertex "vert" "vertex" "vertex" "GL_VERTEX_SHADER",
    TessellationControl CONTROL TessellationControl "tesc" "tesscontrol" "tessellation control" "GL_TESSELLATION_CONTROL_SHADER",
    TessellationEvaluation EVALUATION TessellationEvaluation "tese" "tesseval" "tessellation evaluation" "GL_TESSELLATION_EVALUATION_SHADER",
    Geometry GEOMETRY Geometry "geom" "geometry" "geometry" "GL_GEOMETRY_SHADER",
    Task TASK TaskEXT "task" "task" "task" "GL_TASK_SHADER_NV",
    Mesh MESH MeshEXT "mesh" "mesh" "mesh" "GL_MESH_SHADER_NV",
    Fragment FRAGMENT Fragment "frag" "fragment" "fragment" "GL_FRAGMENT_SHADER",
    Compute COMPUTE GLCompute "comp" "compute" "compute" "GL_COMPUTE_SHADER",
    RayGeneration RAY_GENERATION RayGenerationKHR "rgen" "raygen" "ray generation" "GL_RAY_GENERATION_SHADER_EXT",
    Intersection INTERSECTION IntersectionKHR "rint" "intersect" "intersection" "GL_INTERSECTION_SHADER_EXT",
    AnyHit ANY_HIT AnyHitKHR "rahit" "anyhit" "any-hit" "GL_ANY_HIT_SHADER_EXT",
    ClosestHit CLOSEST_HIT ClosestHitKHR "rchit" "closest" "closest-hit" "GL_CLOSEST_HIT_SHADER_EXT",
    Miss MISS MissKHR "rmiss" "miss" "miss" "GL_MISS_SHADER_EXT",
    Callable CALLABLE CallableKHR "rcall" "callable" "callable" "GL_CALLABLE_SHADER_EXT",
}

impl Stage {
    pub(crate) const fn is_in(self, stages: Stages) -> bool {
        stages.bits() >> self as u16 & 1 != 0
    }
}

impl Stages {
    pub const TESSELLATION: Self = Self::CONTROL.union(Self::EVALUATION);
    /// The stages that work on vertices, without the mesh stage.
    pub const VERTEX_PROCESSING: Self = Self::VERTEX.union(Self::TESSELLATION).union(Self::GEOMETRY);
    pub const WORKGROUP: Self = Self::COMPUTE.union(Self::TASK).union(Self::MESH);
    /// The stages that know what a ray has met.
    pub const HIT: Self = Self::INTERSECTION.union(Self::ANY_HIT).union(Self::CLOSEST_HIT);
    pub const RAY_TRACING: Self = Self::HIT.union(Self::RAY_GENERATION).union(Self::MISS).union(Self::CALLABLE);
}
