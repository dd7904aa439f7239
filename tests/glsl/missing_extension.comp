// run: check --env vulkan1.1
#version 450
layout(binding = 1) uniform Small { float16_t small; }; //~ error: `float16_t` needs GL_EXT_shader_16bit_storage
layout(scalar, binding = 0) buffer Data { uint value; }; //~ error: `scalar` needs GL_EXT_scalar_block_layout
void main() {
    value = gl_SubgroupSize; //~ error: needs GL_KHR_shader_subgroup_basic
    value = gl_VertexIndex; //~ error: is not available in compute shaders
    [[unroll]] for (;;) {} //~ error: needs GL_EXT_control_flow_attributes
    int sample_count, demote;
}
