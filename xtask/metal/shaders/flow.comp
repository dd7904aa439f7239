// scene: {"constants": [{"id": 0, "type": "u32", "values": [3]}, {"id": 1, "type": "i32", "values": [-4]}, {"id": 2, "type": "u32", "values": [6]}],
// scene: "buffers": [{"set": 0, "binding": 0, "type": "i32", "count": 64}]}
#version 450
layout(local_size_x_id = 2) in;
layout(constant_id = 0) const uint LENGTH = 2;
layout(constant_id = 1) const int STEP = 1;
layout(constant_id = 3) const bool LEFT_ALONE = true;
layout(binding = 0) buffer Data { int data[]; };
const int DERIVED = LEFT_ALONE ? STEP * 3 % 5 : 9;
const int TABLE[3] = int[](4, -1, 7);
int calls = 0;

int count(int x) { return x + calls++; }
int settle(inout int x) { for (;;) if (++x > 3) return x; }

void main() {
    uint at = gl_LocalInvocationIndex;
    int a = 1, b = 2, kept, own[LENGTH * 2];
    for (int i = 0; i < 5; i++) {
        int swapped = a;
        a = b;
        b = swapped + i;
        if (i > 0) a += kept;
        kept = TABLE[(i + at) % 3];
    }
    for (int i = 0; i < 9; i = i > 2 ? count(i) + 1 : settle(i)) {
        if (i == 5) continue;
        b += i;
    }
    do {
        switch ((a++ + at) & 3) {
        default: b *= 3;
        case 1: if (b > 99) continue;
        case 2: b += DERIVED; break;
        case 3: b -= 7;
        }
        b++;
    } while ((a & 7) != 0);
    own[at] = calls + count(calls) * calls;
    data[at * 4] = a;
    data[at * 4 + 1] = b;
    data[at * 4 + 2] = own[at] + own.length() + int(gl_WorkGroupSize.x);
    a = 0;
    data[at * 4 + 3] = a + settle(a) * a++ - a;
}
