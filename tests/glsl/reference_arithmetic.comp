// run: compile --env vulkan1.2
#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference, buffer_reference_align = 8) buffer Node { vec3 position; };
layout(push_constant) uniform Push { Node nodes; };
layout(constant_id = 0) const uint64_t stride = uint64_t(Node(0ul) + 1);
void main() { nodes[3].position = vec3(stride); }
// check: OpSpecConstant %ulong 16
// check: OpIAdd %ulong {{%\w+}} %ulong_48
