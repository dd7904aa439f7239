#version 450
layout(local_size_x = 8, local_size_x_id = 3) in;
void main() {}
// run: compile --env vulkan1.2
// check: LocalSize 8 1 1
// check: BuiltIn WorkgroupSize
// run: compile --env vulkan1.3
// check: OpExecutionModeId %main LocalSizeId
// check-not: WorkgroupSize
