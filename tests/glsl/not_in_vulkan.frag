// run: compile --auto-bindings
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_memory_scope_semantics : require
layout(pixel_center_integer) in vec4 gl_FragCoord;  //~ warning: [not-in-vulkan]: Vulkan does not allow `pixel_center
uniform sampler2DRect screens[2];  //~ warning: a rectangle texture
uniform sampler2D grid[2][2];  //~ warning: an array of arrays
buffer Cell { float value; } cells[2][2];  //~ warning: an array of arrays
struct Material { sampler2D albedo; };
uniform Material material;  //~ warning: in a struct
uniform sampler2D row[2];
buffer Table { float values[2][2]; };
layout(buffer_reference) buffer Node { int value; };
layout(location = 0) flat in Node node;  //~ warning: a buffer reference as an input
void main() {
    atomicAdd(node.value, 1, gl_ScopeDevice, 0, 0);
    atomicAdd(node.value, 1, gl_ScopeWorkgroup, 0, 0);  //~ warning: a workgroup in this stage
    controlBarrier(gl_ScopeSubgroup, gl_ScopeDevice, 0, 0);
    controlBarrier(gl_ScopeDevice, gl_ScopeSubgroup, 0, 0);  //~ warning: a barrier to wait for
}
