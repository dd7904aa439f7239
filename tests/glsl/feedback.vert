// run: check --link
#version 450
layout(xfb_buffer = 1, xfb_stride = 16) out;
layout(xfb_offset = 0) out vec4 first;
layout(xfb_offset = 12) out vec2 second; //~ error: the feedback offset 12 is taken
layout(xfb_buffer = 2, xfb_offset = 4) flat out double wide; //~ error: must be a multiple of 8
//~? error: `xfb_stride` 16 of buffer 1 is too small for the 20 bytes
//~? error: has no entry point `main`
