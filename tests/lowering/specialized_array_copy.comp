// run: compile --env vulkan1.0
#version 450
layout(constant_id = 0) const int count = 3;
layout(binding = 0) buffer Data { float from[count]; } data;
float copy[count];
void main() { copy = data.from; }
// check: OpLoopMerge
// check: OpULessThan %bool {{%\w+}} %count
