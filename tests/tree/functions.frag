// run: check --tree
#version 450
uniform sampler2D image;
in vec2 uv;
out vec4 color;
float gain = 2.0;
float split(in float value, out int whole, inout vec2 sum, const bool negate) {
    whole = int(value);
    sum += vec2(value);
    return value - whole;
}
vec4 fetch(sampler2D from, float weights[2]) { return texture(from, uv) * weights[0]; }
void main() {
    int whole;
    vec2 sum = uv;
    float rest = split(gain, whole, sum, false);
    color = fetch(image, float[2](sin(rest), max(abs(rest), dot(sum, sum))));
}
// check: Function Definition: split(f1;i1;vf2;b1; ( global float)
// check: 0:?     Sequence
// check: dot-product ( global float)
