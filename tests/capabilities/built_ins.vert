#version 450
#extension GL_ARB_shader_viewport_layer_array : require
void main() {
    gl_CullDistance[0] = 1.0;
    gl_Layer = 1;
}
// run: compile --env vulkan1.0
// check: OpCapability Shader
// check-next: OpCapability CullDistance
// check-next: OpCapability ShaderViewportIndexLayerEXT
// check-next: OpExtension "SPV_EXT_shader_viewport_index_layer"
// run: compile --env vulkan1.2
// check: OpCapability ShaderLayer
// check-next: OpMemoryModel
