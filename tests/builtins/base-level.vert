// run: compile --env vulkan1.0
#version 450
layout(binding = 0) uniform sampler2D heights;
void main() { gl_Position = textureOffset(heights, vec2(0.5), ivec2(1)); }
// check: OpImageSampleExplicitLod %v4float {{%\w+ %\w+}} Lod|ConstOffset %float_0
