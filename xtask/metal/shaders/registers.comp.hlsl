// scene: {"buffers": [{"set": 0, "binding": 0, "kind": "uniform", "type": "f32", "count": 64}, {"set": 0, "binding": 1, "type": "f32", "count": 64}]}
struct Part { float2 pair[2]; float2 rest; float3x2 matrix_; };
[[vk::binding(0)]] cbuffer Constants {
    float late : packoffset(c12.y);
    Part part : packoffset(c0);
    row_major float2x3 rows : packoffset(c8);
};
[[vk::binding(1)]] RWStructuredBuffer<Part> parts;

[numthreads(2, 1, 1)]
void main(uint index : SV_GroupIndex) {
    parts[index] = part;
    parts[index].matrix_[index] = rows[index].xy + late;
}
