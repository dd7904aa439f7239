// run: compile --env vulkan1.1
#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
layout(binding = 0) buffer Data { float16_t narrow; float wide; };
float widened() { return narrow; }
void main() { wide = widened(); }
// check-not: OpCapability Float16
// check: OpFConvert %float
