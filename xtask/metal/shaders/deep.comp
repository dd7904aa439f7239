// scene: {"buffers": [{"set": 0, "binding": 0, "type": "u32", "count": 16}]}
// Past 128 levels, each `if` is a flag.
#version 450
#define IN1 if (left-- > 0) { sum = sum * 3 + left;
#define OUT1 sum ^= 5; } else { uint own = sum * 7; data[15 - at] = own; sum += own; }
#define IN4 IN1 IN1 IN1 IN1
#define OUT4 OUT1 OUT1 OUT1 OUT1
#define IN20 IN4 IN4 IN4 IN4 IN4
#define OUT20 OUT4 OUT4 OUT4 OUT4 OUT4
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    uint at = gl_LocalInvocationIndex, sum = data[at];
    for (uint round = 0; round < 3; round++) {
        uint left = 124 + 3 * at + round;
        IN20 IN20 IN20 IN20 IN20 IN20 IN20
        for (uint i = 0; i < at; i++) if (i == 2) continue; else sum += i;
        if (round == 1) continue;
        if (at == 7) break;
        OUT20 OUT20 OUT20 OUT20 OUT20 OUT20 OUT20
    }
    data[at] = sum;
}
