// run: compile --env vulkan1.2
#version 460
#extension GL_EXT_ray_query : require
void stop(rayQueryEXT query) { rayQueryTerminateEXT(query); }
void main() {
    rayQueryEXT queries[2];
    stop(queries[gl_WorkGroupID.x]);
}
// check-not: OpFunctionCall
// check: OpRayQueryTerminateKHR
// check-not: OpFunctionCall
