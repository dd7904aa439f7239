// run: compile
#version 450
layout(binding = 0, rgba8) writeonly uniform image2D narrow;
layout(binding = 1, rgba32f) writeonly uniform image2D wide;
void clear(writeonly image2D image) { imageStore(image, ivec2(0), vec4(0)); }
void main() { clear(narrow); clear(wide); clear(narrow); }
// check-not: WithoutFormat
// check: OpFunctionCall %void %clear %narrow
// check: OpFunctionCall %void %clear_0 %wide
// check: OpFunctionCall %void %clear %narrow
