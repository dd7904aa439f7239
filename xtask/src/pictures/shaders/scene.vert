#version 450
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 place;
layout(location = 1) flat out int corner;
layout(location = 2) noperspective out float ramp;

void main() {
    place = position;
    corner = gl_VertexIndex;
    // Lavapipe does not keep this linear on the screen where it clips, so it is constant on the floor, which is far out.
    ramp = length(position) > 2.0 ? 0.5 : fract(position.x * 0.4 + 0.5);
#ifdef MESH
    vec3 view = vec3(position.x, -0.8 * position.y - 0.6 * position.z, 0.8 * position.z - 0.6 * position.y + 2.5);
    gl_Position = vec4(1.4 * view.xy, 1.05 * (view.z - 1.2), view.z);
#else
    gl_Position = vec4(position, 1.0);
#endif
}
