// run: compile --env vulkan1.2
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 32) buffer Cells { float a, b, c; vec4 rest[]; };
layout(push_constant) uniform Job { Cells cells; };
void main() {
    Cells local = cells;
    local.a = local.c + local.rest[1].x + local.rest[int(local.b)].x;
}
// check: OpDecorate %local AliasedPointer
// check: OpLoad %float {{%\w+}} Aligned 8
// check: OpLoad %float {{%\w+}} Aligned 16
// check: OpLoad %float {{%\w+}} Aligned 4
// check: OpLoad %float {{%\w+}} Aligned 16
// check: OpStore {{%\w+ %\w+}} Aligned 32
