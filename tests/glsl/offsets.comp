// run: check
#version 450
layout(std140) uniform Offsets {
    vec3 a;
    layout(offset = 8) float b; //~ error: lies within, or before, another member
    layout(offset = 20) vec2 c; //~ error: must be a multiple of 8
    layout(align = 24) float d; //~ error: `align` must be a power of two
};
uniform Shared { layout(offset = 0) float e; }; //~ error: need the block to be `std140`
layout(binding = 0, offset = 4) uniform atomic_uint first[2];
layout(binding = 0, offset = 8) uniform atomic_uint second; //~ error: the offset 8 is taken
