// run: compile --env vulkan1.3
#version 450
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap, descriptor_stride = 64) uniform texture2D textures[];
layout(descriptor_heap) uniform Material { vec2 place; uint picture; } materials[];
layout(location = 0) out vec4 colour;
void main() { colour = texture(sampler2D(textures[materials[3].picture], samplers[0]), materials[3].place); }
// check-not: Binding
// check-dag: BuiltIn SamplerHeapEXT
// check-dag: BuiltIn ResourceHeapEXT
// check-dag: ArrayStride 64
// check: [[descriptor:%\w+]] = OpUntypedAccessChainKHR {{%\w+ %\w+ %\w+}} %int_3
// check-next: OpBufferPointerEXT %_ptr_Uniform_Material [[descriptor]]
