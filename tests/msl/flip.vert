// run: compile --target msl --msl-flip-y
// check: float4 gl_Position {{..}}position, invariant
// check-not: point_size
// check: out.gl_Position.y = -out.gl_Position.y;
// check-next: return out;
#version 450
invariant gl_Position;
void main() { gl_Position = vec4(gl_VertexIndex); }
