#version 450
layout(location = 0) in vec3 position;
layout(location = 0) out float depth;

void main() {
    vec4 clip = vec4(position, 1.0);
    depth = clip.z * 0.5;
    gl_Position = clip;
}
