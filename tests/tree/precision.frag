#version 300 es
// run: check --tree
precision mediump float;
uniform lowp float fade;
uniform highp vec2 scale;
in vec2 uv;
out vec4 color;
void main() {
    highp vec2 far = uv * scale;
    vec2 near = uv * fade;
    color = vec4(near, uv);
}
// check: component-wise multiply ( temp highp 2-component vector of float)
// check: vector-scale ( temp mediump 2-component vector of float)
