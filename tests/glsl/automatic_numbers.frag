// run: compile --auto-bindings --auto-locations
#version 450
uniform sampler2D first;
layout(binding = 0) uniform sampler2D placed;
uniform sampler2D second;
in vec2 uv;
layout(location = 1) in mat2 turn;
in vec2 shift;
out vec4 color;
void main() { color = texture(first, uv) + texture(placed, turn * uv) + texture(second, shift); }
// check-dag: OpDecorate %first Binding 1
// check-dag: OpDecorate %second Binding 2
// check-dag: OpDecorate %uv Location 0
// check-dag: OpDecorate %shift Location 3
