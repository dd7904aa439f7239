// run: compile
#version 450
layout(location = 0) in float x;
layout(location = 0) precise out float exact;
layout(location = 1) out float loose;
void main() {
    float square = x * x;
    loose = square - x;
    exact = square + x;
}
// check: OpDecorate [[sum:%\w+]] NoContraction
// check-next: OpDecorate [[product:%\w+]] NoContraction
// check-not: NoContraction
// check: [[product]] = OpFMul
// check: [[sum]] = OpFAdd
