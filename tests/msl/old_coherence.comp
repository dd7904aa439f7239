// run: compile --target msl --msl-version 3.1
// check-not: coherent(
// check: threadgroup_barrier(mem_flags::mem_threadgroup);
#version 450
layout(binding = 0) coherent buffer Data { float x; };
void main() {
    memoryBarrierShared();
    barrier();
    x = 1.0;  //~ warning: before Metal 3.2, memory is only coherent and ordered within a threadgroup
}
