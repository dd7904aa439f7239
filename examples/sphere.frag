#version 450
// A picture: chiaro run examples/sphere.frag -o sphere.png

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 point = (uv * 2.0 - 1.0) / 0.8;
    float depth = 1.0 - dot(point, point);
    vec3 normal = vec3(point, sqrt(max(depth, 0.0)));
    float light = max(dot(normal, normalize(vec3(-1.0, -1.0, 1.0))), 0.0);
    vec3 sphere = vec3(0.9, 0.5, 0.2) * (0.1 + 0.9 * light) + 0.5 * pow(light, 60.0);
    vec3 wall = vec3(0.05, 0.07, 0.12) * (2.0 - uv.y);
    color = vec4(mix(wall, sphere, smoothstep(0.0, fwidth(depth) + 1e-6, depth)), 1.0);
}
