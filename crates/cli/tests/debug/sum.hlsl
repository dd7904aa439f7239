// The same as sum.comp, line for line.

struct Item { float2 place; int count; };
cbuffer Parameters : register(b0) { float gain; float2x2 turn; };
StructuredBuffer<Item> items : register(t1);
RWStructuredBuffer<float> results : register(u2);
groupshared float partial[16];

float scale(float value, int times) {
    float scaled = value * gain;
    return scaled + float(times);
}

[numthreads(16, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
    uint index = id.x;
    Item item = items[index % 4u];
    float total = item.place.x;
    // The count differs between lanes.
    for (int i = 0; i < item.count; i++) {
        total += scale(item.place.y, i);
    }
    partial[index % 16u] = total;
    GroupMemoryBarrierWithGroupSync();
    if (index % 2u == 1u) {
        results[index / 2u] = total + partial[15u - index % 16u] + turn[1].x;
    }
}
