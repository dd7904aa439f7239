// run: check --tree
#version 450
layout(early_fragment_tests) in;
layout(std140, binding = 1, row_major) uniform Scene { mat4 view; vec3 eye; float near; } scene;
layout(std430, binding = 2) buffer Samples { uint taken; float values[]; };
in Surface { flat int id; centroid vec2 uv; } surface;
layout(location = 1) out vec2 result;
void main() {
    taken = values.length();
    result = surface.uv * scene.near + values[surface.id];
}
// check: using early_fragment_tests
// check: array length ( temp int)
// check: offset=76) uniform float near}
