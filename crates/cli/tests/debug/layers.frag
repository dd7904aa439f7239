#version 450
layout(location = 0) in float depth;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D palette;

void main() {
    float shade = 2.0 * depth;
    float column = gl_FragCoord.x;
    colour = shade * texture(palette, vec2(column / 4.0, 0.5));
}
