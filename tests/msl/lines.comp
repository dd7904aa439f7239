#version 450
#extension GL_GOOGLE_cpp_style_line_directive : require
layout(binding = 0) buffer Data { float data[]; };
void main() {
    float square = data[0] * data[1];
    data[2] = square;

    data[3] = square * square;
#line 70 "odd??/name.glsl"
    data[4] = 1.0;
}
// run: compile --target msl -g -O
// check: #line 4 "lines.comp"
// check-next: kernel void main0(
// check-next: float square = data.data[0] * data.data[1];
// check-next: data.data[2] = square;
// check-next: #line 8
// check-next: data.data[3] = square * square;
// check-next: #line 70 "odd\?\?/name.glsl"
