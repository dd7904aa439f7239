#version 460
#extension GL_ARB_shader_viewport_layer_array : require
invariant gl_Position;
out float gl_ClipDistance[2];
layout(location = 0) in ivec2 pairs[2];
layout(location = 0) out Block { flat ivec2 ids; mat3 frame; } block;

void main() {
    gl_Position = vec4(gl_BaseVertex, gl_BaseInstance, gl_InstanceIndex, 1.0);
    gl_PointSize = 2.0;
    gl_ClipDistance[gl_VertexIndex % 2] = 1.0;
    gl_Layer = gl_ViewportIndex = 1;
    block.ids = pairs[gl_VertexIndex % 2];
    block.frame = mat3(1.0);
}
