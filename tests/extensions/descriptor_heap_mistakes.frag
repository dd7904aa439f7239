// run: check --env vulkan1.3
#version 450
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) uniform sampler2D combined[]; //~ error: belongs on an array of blocks
layout(descriptor_heap, binding = 1) uniform texture2D bound[]; //~ error: has no set or binding
layout(descriptor_heap, descriptor_stride = 48) uniform texture2D uneven[]; //~ error: power of two
layout(descriptor_heap) uniform sampler samplers[];
void use(sampler chosen) {}
void main() { use(samplers[1]); } //~ error: is not supported
