#version 450
// A shader that prints: chiaro run examples/hello.comp
#extension GL_EXT_debug_printf : require

layout(local_size_x = 4) in;
layout(binding = 0) buffer Results { float lengths[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    vec2 point = vec2(3, 4) * float(index);
    lengths[index] = length(point);
    debugPrintfEXT("invocation %u is at (%.1v2f)\n", index, point);
}
