#version 450
layout(local_size_x = 16) in;
struct Item { vec2 place; int count; };
layout(binding = 0) uniform Parameters { float gain; mat2 turn; };
layout(binding = 1) buffer Items { Item items[]; };
layout(binding = 2) buffer Results { float results[]; };
shared float partial[16];

float scale(float value, int times) {
    float scaled = value * gain;
    return scaled + float(times);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    Item item = items[index % 4u];
    float total = item.place.x;
    // The count differs between lanes.
    for (int i = 0; i < item.count; i++) {
        total += scale(item.place.y, i);
    }
    partial[index % 16u] = total;
    barrier();
    if (index % 2u == 1u) {
        results[index / 2u] = total + partial[15u - index % 16u] + turn[1].x;
    }
}
