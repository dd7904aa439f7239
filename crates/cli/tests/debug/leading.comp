#version 450
layout(binding = 0) buffer Data { uint data[4]; };
void mark(uint wanted) {
    for (uint i = data[0]; i < 2u; i++) {
        if (i == wanted) return;
    }
    data[1] = wanted;
}
void main() {
    uint x = data[0] + 1u;
    data[1] = x;
    x = 5u;
    x = 6u; data[2] = x;
    mark(data[3]);
    data[3] = x;
}
