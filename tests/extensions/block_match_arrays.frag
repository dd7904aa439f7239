// run: compile --env vulkan1.2
#version 450
#extension GL_QCOM_image_processing : require
layout(binding = 0) uniform sampler2D frames[2];
layout(location = 0) out vec4 difference;
void main() { difference = textureBlockMatchSADQCOM(frames[0], uvec2(0), frames[1], uvec2(0), uvec2(4)); }
// check: OpDecorate %frames BlockMatchTextureQCOM
// check: OpDecorate [[first:%\d+]] BlockMatchTextureQCOM
// check: OpDecorate [[second:%\d+]] BlockMatchTextureQCOM
// check: [[first]] = OpAccessChain
// check: [[second]] = OpAccessChain
