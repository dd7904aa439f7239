#version 450
layout(local_size_x = 64) in;
layout(set = 1, binding = 2) buffer Data { float scale; vec4 values[4]; } data;
shared float partial[64];

float weigh(float value) {
    float table[8];
    table[int(value) & 7] = value;
    return table[3];
}

void main() {
    float sum = 1.5;
    if (data.scale > 0.0) {
        sum = 2.5;
        partial[0] = sum;
    }
    partial[1] = sum;
    data.values[0].x = weigh(partial[2]);
}
