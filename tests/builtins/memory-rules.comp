// run: check --env vulkan1.1
#version 450
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_clustered : require
layout(binding = 0) buffer Data { uint open; readonly uint closed; float weight; };
layout(binding = 1, rgba8ui) uniform uimage2D packed_grid;
layout(binding = 2, rgba8) uniform writeonly image2D target;
void main() {
    uint local = 0u;
    atomicAdd(local, 1u);  //~ error: works only on `buffer` and `shared` memory
    atomicAdd(closed, 1u);  //~ error: cannot write what is `readonly`
    atomicAdd(weight, 1.0);  //~ error: GL_EXT_shader_atomic_float
    atomicLoad(open, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);  //~ error: cannot have release
    memoryBarrier(gl_ScopeDevice, 0, gl_SemanticsAcquire);  //~ error: needs a storage class
    imageAtomicAdd(packed_grid, ivec2(0), 1u);  //~ error: whose format is `r32ui`
    imageLoad(target, ivec2(0));  //~ error: cannot read what is `writeonly`
    imageStore(target, imageSize(target) - 1, vec4(1));
    subgroupClusteredAdd(local, 3);  //~ error: a power of two
    subgroupAdd(local);  //~ error: GL_KHR_shader_subgroup_arithmetic
}
