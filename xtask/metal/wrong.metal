// Right Metal, and changes that each make it wrong. The stand-in must refuse every one, or trap when it runs.
//
// Address spaces
// scale(own) => scale(data.count)
// scale(own) => scale(shared[1])
// scale(own) => scale(data.row[1])
// thread float& x => float& x
// (device atomic_uint*)&data.total => (threadgroup atomic_uint*)&data.total
// (device atomic_uint*)&data.total => (thread atomic_uint*)&own
// first(fixed) => first(data)
// data.count = own => fixed.count = own
// threadgroup array<float, 4> shared; => threadgroup array<float, 4> shared = {};
// x *= 2.0; => threadgroup float y; y = x;
//
// Types
// float own = 1.0; => double own = 1.0;
// float3(data.packed) => float4(data.packed)
// float3 v = => int3 v =
// v + float3(1.0) => v + int3(1)
// v.zyx => v.wyx
// v.xy = => v.xx =
// scale(own) => scale(v.x)
// float4(v, 1.0) => float4(v)
// float4(v, 1.0) => float4(int3(v), 1.0)
// float2x2(v.xy, v.yz) => float2x2(v.xy, 1.0, 2.0)
// m * v.xy => m * v
// as_type<uint>(own) => as_type<ushort>(own)
// as_type<ushort>(ushort(s + s)) => as_type<ushort>(s + s)
// array<float, 4> shared => array<float, count> shared
// if (all(v > 0.0)) => if (v > 0.0)
//
// The library
// length(v) => length(own)
// min(lane, 1u) => min(lane, 1)
// transpose(m) => inverse(m)
// simd_shuffle(lane, 0u) => simd_shuffle(ulong(lane), 0u)
// simd_shuffle(lane, 0u) => simd_shuffle(lane > 0u, 0u)
// simd_shuffle(lane, 0u) => simd_broadcast(lane, lane)
// image.sample(linear, v.xy, level(0.0)) => image.sample(linear, v, level(0.0))
// image.sample(linear, v.xy, level(0.0)) => image.sample(linear, v.xy, 0.0)
// image.sample(linear, v.xy, level(0.0)) => image.sample_compare(linear, v.xy, 0.0)
// image.read(uint2(0u)) => image.read(int2(0))
// image.read(uint2(0u)) => (image.write(float4(0.0), uint2(0u)), float4(0.0))
// texture2d<float> => texture2d<float, access::read>
// mix(own, own, 0.5) => mix(own, own, 1.5)
//
// Attributes
// [[buffer(1)]] => [[buffer(0)]]
// [[buffer(1)]] => [[buffer(31)]]
// [[sampler(0)]] => [[texture(1)]]
// uint lane => int lane
// thread_index_in_threadgroup => thread_index
//
// Undefined behaviour
// int(uint(big) + lane) => big + int(lane)
// shared[lane] => shared[lane + 3u]
// int2(big) % 3 => int2(-big) % 3
// *(device packed_float4*)&data.total => (*(device float4*)&data.total).x
#include <metal_stdlib>
using namespace metal;

constant int count [[function_constant(0)]];

struct Data {
    float count;
    uint total;
    packed_float3 packed;
    array<float, 4> row;
};

static void scale(thread float& x) {
    x *= 2.0;
}

static float first(constant Data& data) {
    return data.count;
}

kernel void main0(
    device Data& data [[buffer(0)]],
    constant Data& fixed [[buffer(1)]],
    texture2d<float> image [[texture(0)]],
    sampler linear [[sampler(0)]],
    uint lane [[thread_index_in_threadgroup]]
) {
    threadgroup array<float, 4> shared;
    float own = 1.0;
    scale(own);
    shared[lane] = first(fixed);
    data.count = own;
    atomic_fetch_add_explicit((device atomic_uint*)&data.total, min(lane, 1u), memory_order_relaxed);
    float3 v = float3(data.packed);
    v.xy = (v + float3(1.0)).yz + v.zyx.xy;
    float2x2 m = float2x2(v.xy, v.yz);
    float4 sum = float4(v, 1.0) + float4(m * v.xy, transpose(m)[0]) + float4(*(device packed_float4*)&data.total);
    if (all(v > 0.0)) own = length(v) + mix(own, own, 0.0);
    sum += image.sample(linear, v.xy, level(0.0));
    sum += image.read(uint2(0u));
    short s = short(as_type<uint>(own) + simd_shuffle(lane, 0u));
    int big = 2147483647;
    data.row[0] = sum.x + mix(own, own, 0.5) + float(as_type<ushort>(ushort(s + s))) + float(int(uint(big) + lane)) + float((int2(big) % 3).x);
}
