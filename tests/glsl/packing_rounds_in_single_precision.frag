// run: compile
#version 450
layout(location = 0) out uint bits;
void main() { bits = packUnorm4x8(vec4(0.9, 0, 0, 0)); }
// check: OpStore %bits %uint_230
