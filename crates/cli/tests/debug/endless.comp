#version 450
#extension GL_EXT_debug_printf : require
layout(binding = 0) buffer Data { uint limit; };

void main() {
    uint count = 1u;
    debugPrintfEXT("looping\n");
    while (limit == 0u) {
        count += 1u;
        limit = count & 0u;
    }
}
