// run: compile --printf --binding 5 --shader-id 77 --env vulkan1.2 -g
#version 450
#extension GL_EXT_debug_printf : require
void main() { debugPrintfEXT("%d", gl_VertexIndex); }
// check: OpEntryPoint Vertex %main "main" %gl_VertexIndex [[buffer:%\w+]]
// check: OpDecorate [[buffer]] DescriptorSet 7
// check-next: OpDecorate [[buffer]] Binding 5
// check: OpConstant %uint 77
// check: OpFunctionCall %void
// check: OpAtomicIAdd %uint
