//! The extensions that chiaro implements. One that is not listed is refused by name.

use crate::availability::NEVER;

macro_rules! extensions {
    ($($name:ident $desktop:expr, $es:expr;)+) => {
        /// Named as in the source, without `GL_`.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Extension {
            $($name,)+
        }

        impl Extension {
            pub const ALL: &[Self] = &[$(Self::$name,)+];

            pub fn from_name(name: &str) -> Option<Self> {
                match name.strip_prefix("GL_")? {
                    $(stringify!($name) => Some(Self::$name),)+
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("GL_", stringify!($name)),)+
                }
            }

            /// The first desktop and ES versions in which the extension's macro is predefined.
            pub(crate) fn announced_since(self) -> (u16, u16) {
                [$(($desktop, $es)),+][self as usize]
            }
        }
    };
}

// Shaders choose their code by these macros, so each is predefined exactly where glslang predefines it.
extensions! {
    AMD_gcn_shader 0, NEVER;
    AMD_gpu_shader_half_float 0, NEVER;
    AMD_gpu_shader_half_float_fetch 0, NEVER;
    AMD_gpu_shader_int16 0, NEVER;
    AMD_shader_ballot 0, NEVER;
    AMD_shader_early_and_late_fragment_tests 0, NEVER;
    AMD_shader_explicit_vertex_parameter 0, NEVER;
    AMD_shader_fragment_mask 0, NEVER;
    AMD_shader_image_load_store_lod 0, NEVER;
    AMD_shader_trinary_minmax 0, NEVER;
    AMD_texture_gather_bias_lod 0, NEVER;
    ANDROID_extension_pack_es31a NEVER, 0;
    ARB_bindless_texture 0, NEVER;
    ARB_compute_shader 0, NEVER;
    ARB_conservative_depth 0, NEVER;
    ARB_cull_distance 0, NEVER;
    ARB_derivative_control 0, NEVER;
    ARB_draw_instanced 0, NEVER;
    ARB_enhanced_layouts 0, NEVER;
    ARB_explicit_attrib_location 0, NEVER;
    ARB_explicit_uniform_location 0, NEVER;
    ARB_fragment_coord_conventions 0, NEVER;
    ARB_fragment_shader_interlock 0, NEVER;
    ARB_gpu_shader5 0, NEVER;
    ARB_gpu_shader_fp64 0, NEVER;
    ARB_gpu_shader_int64 0, NEVER;
    ARB_post_depth_coverage 0, NEVER;
    ARB_sample_shading 0, NEVER;
    ARB_separate_shader_objects 0, NEVER;
    ARB_shader_atomic_counter_ops NEVER, NEVER;
    ARB_shader_atomic_counters 0, NEVER;
    ARB_shader_ballot 0, NEVER;
    ARB_shader_bit_encoding 0, NEVER;
    ARB_shader_clock NEVER, NEVER;
    ARB_shader_draw_parameters 0, NEVER;
    ARB_shader_group_vote 0, NEVER;
    ARB_shader_image_load_store 0, NEVER;
    ARB_shader_image_size 0, NEVER;
    ARB_shader_stencil_export 0, NEVER;
    ARB_shader_storage_buffer_object 0, NEVER;
    ARB_shader_texture_image_samples 0, NEVER;
    ARB_shader_texture_lod 0, NEVER;
    ARB_shader_viewport_layer_array NEVER, NEVER;
    ARB_shading_language_420pack 0, NEVER;
    ARB_shading_language_include NEVER, NEVER;
    ARB_shading_language_packing 0, NEVER;
    ARB_sparse_texture2 0, NEVER;
    ARB_sparse_texture_clamp 0, NEVER;
    ARB_tessellation_shader 0, NEVER;
    ARB_texture_cube_map_array 0, NEVER;
    ARB_texture_gather 0, NEVER;
    ARB_texture_multisample 0, NEVER;
    ARB_texture_query_levels 0, NEVER;
    ARB_texture_query_lod 0, NEVER;
    ARB_texture_rectangle 0, NEVER;
    ARB_uniform_buffer_object 0, NEVER;
    ARB_vertex_attrib_64bit 0, NEVER;
    ARB_viewport_array 0, NEVER;
    ARM_shader_core_builtins 0, 0;
    ARM_tensors 0, NEVER;
    ARM_tensors_bfloat16 0, NEVER;
    ARM_tensors_float_e4m3 0, NEVER;
    ARM_tensors_float_e5m2 0, NEVER;
    EXT_YUV_target NEVER, 0;
    EXT_bfloat16 0, NEVER;
    EXT_blend_func_extended NEVER, 0;
    EXT_buffer_reference 0, NEVER;
    EXT_buffer_reference2 0, NEVER;
    EXT_buffer_reference_uvec2 0, NEVER;
    EXT_clip_cull_distance NEVER, NEVER;
    EXT_conservative_depth NEVER, 0;
    EXT_control_flow_attributes 0, NEVER;
    EXT_control_flow_attributes2 0, NEVER;
    EXT_debug_printf 0, NEVER;
    EXT_demote_to_helper_invocation 0, NEVER;
    EXT_descriptor_heap 0, NEVER;
    EXT_device_group 140, 310;
    EXT_draw_instanced NEVER, NEVER;
    EXT_expect_assume NEVER, NEVER;
    EXT_float_e2m1 0, NEVER;
    EXT_float_e2m3 0, NEVER;
    EXT_float_e3m2 0, NEVER;
    EXT_float_e4m3 0, NEVER;
    EXT_float_e5m2 0, NEVER;
    EXT_float_mxint8 0, NEVER;
    EXT_float_ue8m0 0, NEVER;
    EXT_frag_depth NEVER, 0;
    EXT_fragment_invocation_density 0, NEVER;
    EXT_fragment_shader_barycentric 0, NEVER;
    EXT_fragment_shading_rate 0, 0;
    EXT_function_control_attributes 0, NEVER;
    EXT_geometry_point_size NEVER, 0;
    EXT_geometry_shader NEVER, 0;
    EXT_gpu_shader5 NEVER, 0;
    EXT_integer_dot_product 0, NEVER;
    EXT_long_vector 0, NEVER;
    EXT_maximal_reconvergence 140, 310;
    EXT_mesh_shader 0, NEVER;
    EXT_multiview 140, 310;
    EXT_nontemporal_keyword 460, 320;
    EXT_nonuniform_qualifier 0, NEVER;
    EXT_null_initializer 140, 310;
    EXT_opacity_micromap 0, NEVER;
    EXT_opacity_micromap_ray_query_mode 0, NEVER;
    EXT_optional_input_attachment_index 0, NEVER;
    EXT_post_depth_coverage 0, NEVER;
    EXT_primitive_bounding_box NEVER, 0;
    EXT_ray_cull_mask 0, NEVER;
    EXT_ray_flags_primitive_culling 0, NEVER;
    EXT_ray_query 0, NEVER;
    EXT_ray_tracing 0, NEVER;
    EXT_ray_tracing_position_fetch 0, NEVER;
    EXT_samplerless_texture_functions 0, NEVER;
    EXT_scalar_block_layout 0, NEVER;
    EXT_shader_16bit_storage 0, NEVER;
    EXT_shader_64bit_indexing 0, NEVER;
    EXT_shader_8bit_storage 0, NEVER;
    EXT_shader_atomic_float 0, NEVER;
    EXT_shader_atomic_float2 0, NEVER;
    EXT_shader_atomic_int64 0, NEVER;
    EXT_shader_explicit_arithmetic_types 0, NEVER;
    EXT_shader_explicit_arithmetic_types_float16 0, NEVER;
    EXT_shader_explicit_arithmetic_types_float32 0, NEVER;
    EXT_shader_explicit_arithmetic_types_float64 0, NEVER;
    EXT_shader_explicit_arithmetic_types_int16 0, NEVER;
    EXT_shader_explicit_arithmetic_types_int32 0, NEVER;
    EXT_shader_explicit_arithmetic_types_int64 0, NEVER;
    EXT_shader_explicit_arithmetic_types_int8 0, NEVER;
    EXT_shader_image_int64 0, NEVER;
    EXT_shader_image_load_formatted 0, NEVER;
    EXT_shader_implicit_conversions NEVER, NEVER;
    EXT_shader_integer_mix 0, 0;
    EXT_shader_invocation_reorder 0, NEVER;
    EXT_shader_io_blocks NEVER, 0;
    EXT_shader_non_constant_global_initializers 0, 0;
    EXT_shader_quad_control 0, NEVER;
    EXT_shader_realtime_clock 0, NEVER;
    EXT_shader_subgroup_extended_types_float16 0, NEVER;
    EXT_shader_subgroup_extended_types_int16 0, NEVER;
    EXT_shader_subgroup_extended_types_int64 0, NEVER;
    EXT_shader_subgroup_extended_types_int8 0, NEVER;
    EXT_shader_texture_lod NEVER, 0;
    EXT_shader_tile_image 0, NEVER;
    EXT_shadow_samplers NEVER, 0;
    EXT_shared_memory_block 0, NEVER;
    EXT_spirv_intrinsics 0, NEVER;
    EXT_split_barrier 0, NEVER;
    EXT_subgroup_uniform_control_flow 140, 310;
    EXT_terminate_invocation 0, 0;
    EXT_tessellation_point_size NEVER, 0;
    EXT_tessellation_shader NEVER, 0;
    EXT_texture_array 0, NEVER;
    EXT_texture_buffer NEVER, 0;
    EXT_texture_cube_map_array NEVER, 0;
    EXT_texture_offset_non_const 130, 300;
    EXT_texture_shadow_lod NEVER, NEVER;
    EXT_uniform_buffer_unsized_array 0, NEVER;
    GOOGLE_cpp_style_line_directive 0, 0;
    GOOGLE_include_directive 0, 0;
    KHR_blend_equation_advanced NEVER, NEVER;
    KHR_compute_shader_derivatives 0, NEVER;
    KHR_cooperative_matrix 0, NEVER;
    KHR_memory_scope_semantics NEVER, NEVER;
    KHR_shader_subgroup_arithmetic 0, NEVER;
    KHR_shader_subgroup_ballot 0, NEVER;
    KHR_shader_subgroup_basic 0, NEVER;
    KHR_shader_subgroup_clustered 0, NEVER;
    KHR_shader_subgroup_quad 0, NEVER;
    KHR_shader_subgroup_rotate NEVER, NEVER;
    KHR_shader_subgroup_shuffle 0, NEVER;
    KHR_shader_subgroup_shuffle_relative 0, NEVER;
    KHR_shader_subgroup_vote 0, NEVER;
    NVX_multiview_per_view_attributes 0, NEVER;
    NV_cluster_acceleration_structure NEVER, NEVER;
    NV_compute_shader_derivatives 0, NEVER;
    NV_cooperative_matrix2 0, NEVER;
    NV_cooperative_matrix_decode_vector 0, NEVER;
    NV_cooperative_vector 0, NEVER;
    NV_displacement_micromap NEVER, NEVER;
    NV_explicit_typecast 0, NEVER;
    NV_fragment_shader_barycentric 0, NEVER;
    NV_gpu_shader5 0, NEVER;
    NV_linear_swept_spheres NEVER, NEVER;
    NV_mesh_shader 0, 320;
    NV_ray_tracing 0, NEVER;
    NV_ray_tracing_motion_blur 0, NEVER;
    NV_sample_mask_override_coverage 0, NEVER;
    NV_shader_atomic_fp16_vector NEVER, NEVER;
    NV_shader_atomic_int64 0, NEVER;
    NV_shader_invocation_reorder 0, NEVER;
    NV_shader_noperspective_interpolation NEVER, 300;
    NV_shader_sm_builtins 140, 310;
    NV_shader_subgroup_partitioned 0, NEVER;
    NV_stereo_view_rendering 0, NEVER;
    NV_viewport_array2 0, NEVER;
    OES_EGL_image_external NEVER, 0;
    OES_EGL_image_external_essl3 NEVER, 0;
    OES_geometry_point_size NEVER, 0;
    OES_geometry_shader NEVER, 0;
    OES_gpu_shader5 NEVER, 0;
    OES_primitive_bounding_box NEVER, 0;
    OES_sample_variables NEVER, 0;
    OES_shader_image_atomic NEVER, 0;
    OES_shader_io_blocks NEVER, 0;
    OES_shader_multisample_interpolation NEVER, 0;
    OES_standard_derivatives NEVER, 0;
    OES_tessellation_point_size NEVER, 0;
    OES_tessellation_shader NEVER, 0;
    OES_texture_3D NEVER, 0;
    OES_texture_buffer NEVER, 0;
    OES_texture_cube_map_array NEVER, 0;
    OES_texture_storage_multisample_2d_array NEVER, 0;
    OVR_multiview 330, 300;
    OVR_multiview2 330, 300;
    QCOM_image_processing 0, 0;
    QCOM_image_processing2 0, 0;
    QCOM_image_processing3 0, 0;
    QCOM_tile_shading 0, 0;
}

impl Extension {
    /// The extensions that take on whatever behaviour this one is given.
    pub(crate) fn implies(self) -> &'static [Self] {
        use Extension::*;
        match self {
            ANDROID_extension_pack_es31a => &[
                KHR_blend_equation_advanced,
                OES_sample_variables,
                OES_shader_image_atomic,
                OES_shader_multisample_interpolation,
                OES_texture_storage_multisample_2d_array,
                EXT_geometry_shader,
                EXT_gpu_shader5,
                EXT_primitive_bounding_box,
                EXT_tessellation_shader,
                EXT_texture_buffer,
                EXT_texture_cube_map_array,
            ],
            EXT_geometry_shader | EXT_tessellation_shader => &[EXT_shader_io_blocks],
            OES_geometry_shader | OES_tessellation_shader => &[OES_shader_io_blocks],
            GOOGLE_include_directive | ARB_shading_language_include => &[GOOGLE_cpp_style_line_directive],
            KHR_shader_subgroup_arithmetic
            | KHR_shader_subgroup_ballot
            | KHR_shader_subgroup_clustered
            | KHR_shader_subgroup_quad
            | KHR_shader_subgroup_rotate
            | KHR_shader_subgroup_shuffle
            | KHR_shader_subgroup_shuffle_relative
            | KHR_shader_subgroup_vote
            | NV_shader_subgroup_partitioned => &[KHR_shader_subgroup_basic],
            EXT_buffer_reference2 | EXT_buffer_reference_uvec2 => &[EXT_buffer_reference],
            NV_cooperative_matrix2 => &[KHR_cooperative_matrix],
            NV_cooperative_matrix_decode_vector => &[NV_cooperative_matrix2],
            NV_gpu_shader5 => &[ARB_gpu_shader5],
            OVR_multiview2 => &[OVR_multiview],
            EXT_shader_subgroup_extended_types_float16 => &[EXT_shader_explicit_arithmetic_types_float16],
            EXT_shader_subgroup_extended_types_int8 => &[EXT_shader_explicit_arithmetic_types_int8],
            EXT_shader_subgroup_extended_types_int16 => &[EXT_shader_explicit_arithmetic_types_int16],
            EXT_shader_subgroup_extended_types_int64 => &[EXT_shader_explicit_arithmetic_types_int64],
            _ => &[],
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ExtensionSet([u64; Extension::ALL.len().div_ceil(64)]);

impl ExtensionSet {
    pub const EMPTY: Self = Self([0; _]);

    pub const fn with(mut self, mut extensions: &[Extension]) -> Self {
        while let [first, rest @ ..] = extensions {
            self.set(*first, true);
            extensions = rest;
        }
        self
    }

    pub const fn set(&mut self, extension: Extension, present: bool) {
        let (word, bit) = (extension as usize / 64, extension as usize % 64);
        self.0[word] = self.0[word] & !(1 << bit) | (present as u64) << bit;
    }

    pub const fn contains(&self, extension: Extension) -> bool {
        self.0[extension as usize / 64] >> (extension as usize % 64) & 1 != 0
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }

    pub fn iter(self) -> impl Iterator<Item = Extension> {
        Extension::ALL.iter().copied().filter(move |&extension| self.contains(extension))
    }
}
