#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_bfloat16 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; vec3 position; uint visits; layout(row_major) mat3 frame; };
layout(buffer_reference, buffer_reference_align = 2) buffer Halves { bfloat16_t values[]; };
layout(push_constant) uniform Push { Node first; uvec2 raw; uint64_t address; };
shared Words { uvec4 words[4]; };
shared Bytes { uint8_t bytes[80]; };

vec3 walk(Node node) {
    vec3 sum = vec3(0.0);
    for (; uint64_t(node) != 0; node = node.next) {
        atomicAdd(node.visits, 1);
        sum += node.frame * (node + 1).position;
    }
    return sum;
}

void main() {
    bytes[3] = uint8_t(7);
    Halves(raw).values[words[0].x] = bfloat16_t(walk(first).x + float(Halves(address).values[2]));
    first.next = Node(uvec2(first) + raw);
}
