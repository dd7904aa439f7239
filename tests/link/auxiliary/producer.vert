#version 450
uniform mat4 transform;
out vec3 normal;
layout(location = 3) out float fog;
void main() {}
