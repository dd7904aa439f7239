// run: compile --target msl
//~? error: only vertex, fragment and compute shaders are written as Metal, and this is Geometry
#version 450
layout(points) in;
layout(points, max_vertices = 1) out;
void main() {}
