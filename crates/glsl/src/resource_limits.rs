//! The implementation's limits: the `gl_Max*` constants, and what a `.conf` file sets.

use std::fmt;

use crate::availability::{ALWAYS, Availability, NEVER, NOWHERE, desktop, extension, since};
use crate::extension::Extension::*;

macro_rules! limits {
    ($($name:ident $default:literal $constant:expr;)+) => {
        /// Named as in a `.conf` file.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Limit {
            $($name,)+
        }

        impl Limit {
            const ALL: &[Self] = &[$(Self::$name,)+];
            const DEFAULTS: [i32; Self::ALL.len()] = [$($default,)+];

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)+
                    _ => None,
                }
            }

            /// Where the limit is a built-in constant, named `gl_` and the limit's name.
            pub fn constant(self) -> &'static Availability {
                static CONSTANTS: [Availability; Limit::ALL.len()] = [$($constant,)+];
                &CONSTANTS[self as usize]
            }
        }
    };
}

// The defaults are glslang's, so that a shader sees the same constants.
limits! {
    MaxLights 32 desktop(110);
    MaxClipPlanes 6 desktop(110);
    MaxTextureUnits 32 desktop(110);
    MaxTextureCoords 32 desktop(110);
    MaxVertexAttribs 64 ALWAYS;
    MaxVertexUniformComponents 4096 desktop(110);
    MaxVaryingFloats 64 desktop(110);
    MaxVertexTextureImageUnits 32 ALWAYS;
    MaxCombinedTextureImageUnits 80 ALWAYS;
    MaxTextureImageUnits 32 ALWAYS;
    MaxFragmentUniformComponents 4096 desktop(110);
    MaxDrawBuffers 32 ALWAYS;
    MaxVertexUniformVectors 128 since(410, 100);
    MaxVaryingVectors 8 since(410, 100).until(NEVER, 300);
    MaxFragmentUniformVectors 16 since(410, 100);
    MaxVertexOutputVectors 16 since(NEVER, 300);
    MaxFragmentInputVectors 15 since(NEVER, 300);
    MinProgramTexelOffset -8 since(130, 300);
    MaxProgramTexelOffset 7 since(130, 300);
    MaxClipDistances 8 desktop(130).or(&[EXT_clip_cull_distance]);
    MaxComputeWorkGroupCountX 65535 NOWHERE;
    MaxComputeWorkGroupCountY 65535 NOWHERE;
    MaxComputeWorkGroupCountZ 65535 NOWHERE;
    MaxComputeWorkGroupSizeX 1024 NOWHERE;
    MaxComputeWorkGroupSizeY 1024 NOWHERE;
    MaxComputeWorkGroupSizeZ 64 NOWHERE;
    MaxComputeUniformComponents 1024 since(420, 310);
    MaxComputeTextureImageUnits 16 since(420, 310);
    MaxComputeImageUniforms 8 since(420, 310);
    MaxComputeAtomicCounters 8 since(420, 310);
    MaxComputeAtomicCounterBuffers 1 since(420, 310);
    MaxVaryingComponents 60 desktop(130);
    MaxVertexOutputComponents 64 desktop(150);
    MaxGeometryInputComponents 64 since(150, 310);
    MaxGeometryOutputComponents 128 since(150, 310);
    MaxFragmentInputComponents 128 desktop(150);
    MaxImageUnits 8 since(130, 310);
    MaxCombinedImageUnitsAndFragmentOutputs 8 desktop(130);
    MaxCombinedShaderOutputResources 8 since(130, 310);
    MaxImageSamples 0 desktop(130);
    MaxVertexImageUniforms 0 since(130, 310);
    MaxTessControlImageUniforms 0 since(150, 310);
    MaxTessEvaluationImageUniforms 0 since(150, 310);
    MaxGeometryImageUniforms 0 since(150, 310);
    MaxFragmentImageUniforms 8 since(130, 310);
    MaxCombinedImageUniforms 8 since(130, 310);
    MaxGeometryTextureImageUnits 16 since(150, 310);
    MaxGeometryOutputVertices 256 since(150, 310);
    MaxGeometryTotalOutputComponents 1024 since(150, 310);
    MaxGeometryUniformComponents 1024 since(150, 310);
    MaxGeometryVaryingComponents 64 desktop(150);
    MaxTessControlInputComponents 128 since(150, 310);
    MaxTessControlOutputComponents 128 since(150, 310);
    MaxTessControlTextureImageUnits 16 since(150, 310);
    MaxTessControlUniformComponents 1024 since(150, 310);
    MaxTessControlTotalOutputComponents 4096 since(150, 310);
    MaxTessEvaluationInputComponents 128 since(150, 310);
    MaxTessEvaluationOutputComponents 128 since(150, 310);
    MaxTessEvaluationTextureImageUnits 16 since(150, 310);
    MaxTessEvaluationUniformComponents 1024 since(150, 310);
    MaxTessPatchComponents 120 since(150, 310);
    MaxPatchVertices 32 since(150, 310);
    MaxTessGenLevel 64 since(150, 310);
    MaxViewports 16 desktop(150);
    MaxVertexAtomicCounters 0 since(420, 310);
    MaxTessControlAtomicCounters 0 since(420, 310);
    MaxTessEvaluationAtomicCounters 0 since(420, 310);
    MaxGeometryAtomicCounters 0 since(420, 310);
    MaxFragmentAtomicCounters 8 since(420, 310);
    MaxCombinedAtomicCounters 8 since(420, 310);
    MaxAtomicCounterBindings 1 since(420, 310);
    MaxVertexAtomicCounterBuffers 0 since(420, 310);
    MaxTessControlAtomicCounterBuffers 0 since(420, 310);
    MaxTessEvaluationAtomicCounterBuffers 0 since(420, 310);
    MaxGeometryAtomicCounterBuffers 0 since(420, 310);
    MaxFragmentAtomicCounterBuffers 1 since(420, 310);
    MaxCombinedAtomicCounterBuffers 1 since(420, 310);
    MaxAtomicCounterBufferSize 16384 since(420, 310);
    MaxTransformFeedbackBuffers 4 desktop(430).or(&[ARB_enhanced_layouts]);
    MaxTransformFeedbackInterleavedComponents 64 desktop(430).or(&[ARB_enhanced_layouts]);
    MaxCullDistances 8 desktop(450).or(&[ARB_cull_distance, EXT_clip_cull_distance]);
    MaxCombinedClipAndCullDistances 8 desktop(450).or(&[ARB_cull_distance, EXT_clip_cull_distance]);
    MaxSamples 4 since(450, 310);
    MaxMeshOutputVerticesNV 256 extension(&[NV_mesh_shader]);
    MaxMeshOutputPrimitivesNV 512 extension(&[NV_mesh_shader]);
    MaxMeshWorkGroupSizeX_NV 32 NOWHERE;
    MaxMeshWorkGroupSizeY_NV 1 NOWHERE;
    MaxMeshWorkGroupSizeZ_NV 1 NOWHERE;
    MaxTaskWorkGroupSizeX_NV 32 NOWHERE;
    MaxTaskWorkGroupSizeY_NV 1 NOWHERE;
    MaxTaskWorkGroupSizeZ_NV 1 NOWHERE;
    MaxMeshViewCountNV 4 extension(&[NV_mesh_shader]);
    MaxMeshOutputVerticesEXT 256 NOWHERE;
    MaxMeshOutputPrimitivesEXT 256 NOWHERE;
    MaxMeshWorkGroupSizeX_EXT 128 NOWHERE;
    MaxMeshWorkGroupSizeY_EXT 128 NOWHERE;
    MaxMeshWorkGroupSizeZ_EXT 128 NOWHERE;
    MaxTaskWorkGroupSizeX_EXT 128 NOWHERE;
    MaxTaskWorkGroupSizeY_EXT 128 NOWHERE;
    MaxTaskWorkGroupSizeZ_EXT 128 NOWHERE;
    MaxMeshViewCountEXT 4 NOWHERE;
    MaxDualSourceDrawBuffersEXT 1 extension(&[EXT_blend_func_extended]);
    nonInductiveForLoops 1 NOWHERE;
    whileLoops 1 NOWHERE;
    doWhileLoops 1 NOWHERE;
    generalUniformIndexing 1 NOWHERE;
    generalAttributeMatrixVectorIndexing 1 NOWHERE;
    generalVaryingIndexing 1 NOWHERE;
    generalSamplerIndexing 1 NOWHERE;
    generalVariableIndexing 1 NOWHERE;
    generalConstantMatrixVectorIndexing 1 NOWHERE;
}

/// Displays as a `.conf` file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceLimits([i32; Limit::ALL.len()]);

impl Default for ResourceLimits {
    fn default() -> Self {
        Self(Limit::DEFAULTS)
    }
}

impl ResourceLimits {
    /// Applies a `.conf` file, which is names and numbers in turn.
    pub fn configure(&mut self, text: &str) -> Result<(), String> {
        let mut words = text.split_whitespace();
        while let Some(name) = words.next() {
            let limit = Limit::from_name(name).ok_or_else(|| format!("there is no limit named `{name}`"))?;
            let value = words.next().and_then(|word| word.parse().ok());
            self.0[limit as usize] = value.ok_or_else(|| format!("`{name}` must be followed by an integer"))?;
        }
        Ok(())
    }

    pub(crate) fn get(&self, limit: Limit) -> i32 {
        self.0[limit as usize]
    }
}

impl fmt::Display for ResourceLimits {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Limit::ALL.iter().try_for_each(|&limit| writeln!(formatter, "{limit:?} {}", self.get(limit)))
    }
}
