// run: compile --env vulkan1.2
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D textures[];
layout(location = 0) flat in int chosen;
layout(location = 0) out vec4 colour;
vec4 centre(sampler2D image) { return texture(image, vec2(0.5)); }
void main() { colour = centre(textures[nonuniformEXT(chosen)]); }
// check: OpCapability ShaderNonUniform
// check-next: OpCapability RuntimeDescriptorArray
// check-next: OpCapability SampledImageArrayNonUniformIndexing
// check-next: OpMemoryModel
// check: OpDecorate {{%\w+}} NonUniform
// check: OpDecorate {{%\w+}} NonUniform
// check: OpDecorate [[loaded:%\w+]] NonUniform
// check: OpImageSampleImplicitLod %v4float [[loaded]]
