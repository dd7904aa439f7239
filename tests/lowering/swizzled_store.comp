// run: compile
#version 450
shared vec4 cell;
void main() { cell.zx = vec2(1.0, 2.0); }
// check: OpLabel
// check-not: OpLoad
// check: [[z:%\w+]] = OpAccessChain {{%\w+}} %cell %int_2
// check-next: OpStore [[z]] %float_1
// check-next: [[x:%\w+]] = OpAccessChain {{%\w+}} %cell %int_0
// check-next: OpStore [[x]] %float_2
// check-next: OpReturn
