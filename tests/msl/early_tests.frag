// run: compile --target msl
// check-not: stencil]]
// check: early_fragment_tests
#version 450
#extension GL_ARB_shader_stencil_export : require
layout(early_fragment_tests) in;
layout(location = 0) out vec4 color;
void main() { color = vec4(1.0); gl_FragStencilRefARB = 1; }
