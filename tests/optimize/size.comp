#version 450
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { uint data[]; };
void main() { [[unroll]] for (int i = 0; i < 64; i++) data[i] *= 3u; }
// run: compile -O
// check-not: OpLoopMerge
// check: OpAccessChain {{.*}} %int_63
// run: compile -Os
// check: OpLoopMerge {{.*}} Unroll
