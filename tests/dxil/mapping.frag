// run: compile --target dxil-text
#version 450
layout(set = 1, binding = 2) uniform sampler2D albedo;
layout(set = 0, binding = 5) readonly buffer Weights { float weights[]; };
layout(push_constant) uniform Push { float gain; };
layout(location = 3) in vec2 uv;
layout(location = 1) out vec4 colour;
void main() { colour = texture(albedo, uv) * gain * weights[1]; }
// check: TEXCOORD 3 xy 4 NONE float xy
// check: SV_Target 1 xyzw 1 TARGET float xyzw
// check: cb0,space1000 1
// check: s2,space1 1
// check-dag: t2,space1 1
// check-dag: texture byte r/o {{T\d}} t5 1
