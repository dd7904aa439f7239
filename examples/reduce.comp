#version 450
// Reduces an array to one value for each workgroup: the sum, the minimum or the maximum.

layout(local_size_x = 64) in;
layout(constant_id = 0) const int OPERATION = 0;

layout(push_constant) uniform Parameters { uint count; };
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Results { float results[]; };

shared float partial[gl_WorkGroupSize.x];

void combine(inout float total, float value) {
    switch (OPERATION) {
    case 1:
        total = min(total, value);
        break;
    case 2:
        total = max(total, value);
        break;
    default:
        total += value;
    }
}

void main() {
    uint lane = gl_LocalInvocationID.x;
    uint index = gl_GlobalInvocationID.x;
    partial[lane] = index < count ? values[index] : 0.0;
    uint stride = gl_WorkGroupSize.x / 2u;
    while (stride > 0u) {
        barrier();
        if (lane < stride && index + stride < count) {
            combine(partial[lane], partial[lane + stride]);
        }
        stride >>= 1;
    }
    if (lane == 0u) {
        results[gl_WorkGroupID.x] = partial[0];
    }
}
