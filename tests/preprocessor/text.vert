// run: glslc -E -DCOUNT=2
#version 450
#include "auxiliary/light.glsl"
#include "auxiliary/../auxiliary/light.glsl"
#pragma optimize(off)
float values[COUNT] = { HALF(brightness), __LINE__ };
// check: #version 450
// check-next: #extension GL_GOOGLE_include_directive : enable
// check-next: #line 3 "auxiliary/light.glsl"
// check-next: const float brightness = ((3.0) * 0.5);
// check-next: #line 5 "text.vert"
// check-next: #pragma optimize(off)
// check-next: float values[2] = { ((brightness) * 0.5), 6 };
