// run: compile --target msl
// check: #pragma METAL fp contract(off)
// check: #ifndef CHIARO_CONSTANT_4
// check-next: #define CHIARO_CONSTANT_4 0u
// check: constant float GAIN = is_function_constant_defined(GAIN_given) ? GAIN_given : 0.1;
// check: = 64u / uint(PARTS | uint(PARTS == 0u));
// check: constant array<float, 2> WEIGHTS = {{..}}-INFINITY, 1e-7}};
#version 450
layout(constant_id = 4) const uint PARTS = 0;
layout(constant_id = 5) const float GAIN = 0.1;
const float WEIGHTS[] = float[](-1.0 / 0.0, 1e-7);
shared float cache[PARTS == 0 ? 1 : 64 / PARTS];
void main() {
    precise float scaled = GAIN * WEIGHTS[gl_LocalInvocationIndex] + 1.0;
    cache[0] = scaled;
}
