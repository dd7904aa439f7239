#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "kinds.glsl"
layout(buffer_reference) buffer Node { int value; };
layout(constant_id = 0) const int TAPS = 2;
layout(push_constant) uniform Push { Node head; bool flag; layout(row_major) mat2x3 turn; } push;
layout(binding = 0) buffer Slots { uint8_t bytes[4]; } slots[2];
layout(binding = 1, r32f) uniform image2D canvas;

void main() {
    float taps[TAPS];
    float unused = sin(push.turn[1].z);
    for (int i = 0; i < TAPS; i++) taps[i] = halve(push.head.value + i);
    vec2 pair = vec2(taps[0],
                     taps[TAPS - 1]);
    {
        int pair = push.flag ? 7 : 8;
        slots[1].bytes[2] = uint8_t(pair);
    }
    imageStore(canvas, ivec2(1, 0), pair.yyyy);
}
