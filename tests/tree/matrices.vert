// run: check --tree
#version 330
uniform mat4 projection;
uniform mat3x2 flatten;
in vec3 position;
out vec2 projected;
void main() {
    mat4 twice = projection * projection * 2.0;
    mat3 upper = mat3(twice);
    vec3 moved = position * upper;
    moved *= upper; moved *= 0.5; upper *= upper; upper *= 3.0; upper += upper;
    projected = flatten * moved + twice[1].xy * twice[2][3];
}
// check: matrix-multiply ( temp 4X4 matrix of float)
// check: 'gl_VertexID' ( gl_VertexId int VertexId)
