// run: compile --env vulkan1.1
#version 450
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Counts { int low; uint high; };
layout(binding = 1, r32ui) uniform uimage2D grid;
void main() {
    atomicMin(low, 7);
    // check: OpAtomicSMin %int {{%\w+}} %uint_1 %uint_0 %int_7
    atomicCompSwap(high, 5u, 9u);
    // check: OpAtomicCompareExchange %uint {{%\w+}} %uint_1 %uint_0 %uint_0 %uint_9 %uint_5
    atomicStore(high, 3u, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    // check: OpAtomicStore {{%\w+}} %int_2 %uint_68 %uint_3
    imageAtomicMax(grid, ivec2(1), 4u);
    // check: [[texel:%\w+]] = OpImageTexelPointer {{%\w+}} %grid
    // check: OpAtomicUMax %uint [[texel]]
    barrier();
    // check: OpControlBarrier %uint_2 %uint_2 %uint_264
}
