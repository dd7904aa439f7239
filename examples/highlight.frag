#version 450
// A shiny sphere under one light. It has a bug, which docs/debugging.md tracks down.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

const vec3 LIGHT = normalize(vec3(-0.9, -0.6, -0.1));
const vec3 EYE = vec3(0.0, 0.0, 1.0);

float specular(vec3 normal, float shininess) {
    vec3 halfway = normalize(LIGHT + EYE);
    float cosine = dot(normal, halfway);
    return pow(cosine, shininess);
}

void main() {
    vec2 place = 2.0 * uv - 1.0;
    float height = 0.8 - dot(place, place);
    if (height < 0.0) {
        discard;
    }
    vec3 normal = normalize(vec3(place, sqrt(height)));
    float diffuse = max(dot(normal, LIGHT), 0.0);
    float gloss = specular(normal, 24.5);
    colour = vec4(vec3(0.8, 0.3, 0.2) * (0.25 + diffuse) + gloss, 1.0);
}
