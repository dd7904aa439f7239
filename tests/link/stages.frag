// run: check --link auxiliary/producer.vert
#version 450
uniform mat3 transform;
//~? error: `transform` differs in its type between the vertex and fragment shaders
in vec3 normal;
layout(location = 3) in float renamed_fog;
in vec2 unused;
in vec2 uv;
//~? error: the fragment shader reads `uv`, which the vertex shader does not output
out vec4 color;
void main() { color = vec4(normal, uv.x + renamed_fog); }
