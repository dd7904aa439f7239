// run: compile
#version 450
shared mat3 turn;
shared ivec4 first;
void main() { first = ivec4(turn); }
// check: OpConvertFToS
// check: OpCompositeConstruct %v4int
