// run: compile --env vulkan1.2
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
shared float table[256];
void main() { table[uint8_t(gl_LocalInvocationIndex)] = 0.0; }
// check: [[wide:%\w+]] = OpUConvert %uint
// check: OpAccessChain {{%\w+}} %table [[wide]]
