// run: compile --target msl --msl-version 2.2 --msl-platform ios
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(binding = 0) buffer Data { float x; };
void main() {
    x = subgroupAdd(x);  //~ error: Metal has no SIMD-group reductions before version 2.3 on iOS
}
