// run: compile
#version 450
#extension GL_NV_explicit_typecast : require
layout(location = 0) out ivec2 whole;
void main() { whole = (ivec2) 2.75 * 2; }
// check: OpConstantComposite %v2int %int_4 %int_4
