// run: check --env vulkan1.2
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Numbers { int all[]; };
layout(binding = 0) buffer Lists { Numbers lists[]; };
layout(location = 0) rayPayloadInEXT int count;
layout(location = 1) rayPayloadInEXT int other;  //~ warning: a second incoming payload
void main() {
    count = lists.length();
    count = lists[0].all.length();  //~ error: a buffer reference has no size
}
