// run: compile
#version 450
void main() { double never_named; }
// check-not: Float64
// check: OpEntryPoint
