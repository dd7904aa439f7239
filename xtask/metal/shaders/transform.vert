// scene: {"vertices": 3, "attributes": {"0": [[1, 2, 3], [-1, 0.5, 2], [0, -3, 1]], "1": [[0, 1, 0], [1, 1, 0], [0, 2, 2]],
// scene:   "2": [[1, 0], [2, 1], [0.5, 3]], "3": [[0, 1], [1, 4], [2, 2]], "4": [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]},
// scene: "buffers": [{"set": 0, "binding": 0, "kind": "uniform", "type": "f32", "count": 96}]}
#version 450
layout(binding = 0) uniform Camera { mat4 projection; layout(row_major) mat4x3 view; mat3 normals[2]; vec3 eye; float scale; };
layout(location = 0) in vec3 point;
layout(location = 1) in vec3 normal;
layout(location = 2) in mat2 warp;
layout(location = 4, component = 0) in vec2 first;
layout(location = 4, component = 2) in vec2 second;
layout(location = 0) out vec3 facing;
layout(location = 1) out vec2 uv;
layout(location = 2) flat out int parity;

void main() {
    gl_Position = projection * vec4(view * vec4(point * scale, 1.0), 1.0);
    facing = normalize(transpose(inverse(normals[gl_VertexIndex & 1])) * normal - eye);
    uv = warp * first - second;
    parity = 7;
    if (gl_VertexIndex == 1) return;
    parity = gl_VertexIndex - 5;
}
