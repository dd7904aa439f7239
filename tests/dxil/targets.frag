// Each element of an array of colours is a render target of its own.
// run: compile --target dxil-text
// check: @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float 1.000000e+00)
// check: @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 0, float 2.000000e+00)
#version 450
layout(location = 1) out float colors[2];
void main() { colors = float[](1.0, 2.0); }
