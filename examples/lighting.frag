#version 450
// A textured surface under a few point lights.

#define MAX_LIGHTS 4

struct Light {
    vec3 position;
    float radius;
    vec3 colour;
};

layout(set = 0, binding = 0) uniform Scene {
    vec3 eye;
    int light_count;
    Light lights[MAX_LIGHTS];
} scene;
layout(set = 1, binding = 0) uniform sampler2D albedo;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 colour;

vec3 shade(Light light, vec3 surface, vec3 n) {
    vec3 to_light = light.position - position;
    float falloff = clamp(1.0 - length(to_light) / light.radius, 0.0, 1.0);
    vec3 l = normalize(to_light);
    vec3 h = normalize(l + normalize(scene.eye - position));
    float highlight = pow(max(dot(n, h), 0.0), 32.0);
    return light.colour * falloff * (surface * max(dot(n, l), 0.0) + highlight);
}

void main() {
    vec4 texel = texture(albedo, uv);
    if (texel.a < 0.5) {
        discard;
    }
    vec3 n = normalize(gl_FrontFacing ? normal : -normal);
    vec3 sum = 0.03 * texel.rgb;
    for (int i = 0; i < min(scene.light_count, MAX_LIGHTS); i++) {
        sum += shade(scene.lights[i], texel.rgb, n);
    }
    colour = vec4(sum, 1.0);
}
