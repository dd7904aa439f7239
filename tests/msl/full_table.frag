// run: compile --target msl
// check: struct Set0 {
//~? warning: `maps_sampler` does not fit in Metal's table of 16 samplers, so the resources are in argument buffers
#version 450
layout(binding = 0) uniform sampler2D maps[17];
layout(location = 0) out vec4 color;
void main() { color = texture(maps[16], vec2(0.5)); }
