// scene: {"groups": [2], "buffers": [{"set": 0, "binding": 0, "type": "i32", "count": 16}, {"set": 0, "binding": 1, "type": "f32", "count": 4}],
// scene: "images": {"0:2": {"size": [2, 2], "format": "r32ui", "count": 4}, "0:3": {"size": [4, 1], "layers": 2, "format": "rgba32f", "count": 32}}}
#version 450
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_null_initializer : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 4) in;
layout(binding = 0) coherent buffer Counters { ivec4 lanes; uint least; int most; uint lock; uint seen; volatile uint copied; };
layout(binding = 1) buffer Floats { float sum; float largest; float read_back; };
layout(binding = 2, r32ui) coherent uniform uimage2D counts;
layout(binding = 3, rgba32f) uniform image2DArray layers;
shared float partial = {};
shared uint arrived = {};

void main() {
    uint at = gl_LocalInvocationIndex;
    atomicAdd(lanes[at], int(at) - 9);
    atomicMin(least, at + 3);
    atomicMax(most, -int(at));
    atomicAdd(partial, 0.25 * at);
    atomicMax(largest, at - 0.5);
    atomicAdd(arrived, 1, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    imageAtomicAdd(counts, ivec2(1, 0), at);
    imageStore(layers, ivec3(at, 0, 1), imageLoad(layers, ivec3(at, 0, 0)).wzyx);
    memoryBarrier();
    barrier();
    if (at != 0) return;
    atomicAdd(sum, partial);
    atomicCompSwap(lock, lock, arrived);
    seen = imageAtomicCompSwap(counts, ivec2(1, 0), imageLoad(counts, ivec2(1, 0)).x, 5) + imageAtomicExchange(counts, ivec2(0, 1), 8);
    copied = imageLoad(counts, ivec2(1, 0)).x + imageSize(layers).z;
    read_back = imageLoad(layers, ivec3(0, 0, 1)).y;
}
