// run: glslc -finvert-y -fnan-clamp -S -o -
#version 450
layout(location = 0) in vec4 corner;
void main() { gl_Position = max(corner, 0.0); }
// check: NMax
// check: [[y:%\w+]] = OpAccessChain {{%\w+ %\w+}} %int_0 %int_1
// check: [[flipped:%\w+]] = OpFNegate
// check-next: OpStore [[y]] [[flipped]]
// check-next: OpReturn
