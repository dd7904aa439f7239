#version 450
struct vertex { float device; vec2 half2; };
struct filter_ { float vertex; };
layout(binding = 0) uniform array { vertex constant; float padding; vec3 array; } kernel;
layout(location = 0) in vec2 _1;
layout(location = 0) out vec4 fragment;
float thread, chiaro_mod, M_PI_F, main0;

float rotate(float level, float and) { return level * and; }
float saturate(float simd_sum) { return mod(simd_sum, chiaro_mod); }
float saturate(vec2 NAN) { return NAN.x; }

void main() {
    float length_ = length(_1), select = 1.0, new = 2.0, float3 = 3.0, main0_in = 4.0, Struct = 5.0;
    vertex metal = kernel.constant;
    fragment = mix(vec4(rotate(thread, M_PI_F)), vec4(saturate(main0), saturate(metal.half2), new, float3), bvec4(select, length_, main0_in, Struct));
}
