// What the generated callers of entry points need. They bind by the attributes in the Metal text alone.
#pragma once
#include <metal_stdlib>

namespace driver {

inline uint3 triple(const unsigned* values) { return uint3(values[0], values[1], values[2]); }

inline uint3 thread_position_in_threadgroup() { return triple(host::ids().in_group); }
inline uint3 threadgroup_position_in_grid() { return triple(host::ids().group); }
inline uint3 threads_per_threadgroup() { return triple(host::ids().size); }
inline uint3 threadgroups_per_grid() { return triple(host::ids().groups); }
inline uint3 thread_position_in_grid() {
    return threadgroup_position_in_grid() * threads_per_threadgroup() + thread_position_in_threadgroup();
}
inline uint thread_index_in_threadgroup() { return host::ids().index; }
inline uint thread_index_in_simdgroup() { return host::ids().index % host::LANES; }
inline uint threads_per_simdgroup() { return host::LANES; }
inline uint simdgroup_index_in_threadgroup() { return host::ids().index / host::LANES; }
inline uint simdgroups_per_threadgroup() {
    uint3 size = threads_per_threadgroup();
    return (size.x * size.y * size.z + host::LANES - 1) / host::LANES;
}

// A draw is a grid of vertices, or of quads of pixels.
inline uint vertex_id() { return thread_position_in_grid().x; }
inline uint instance_id() { return 0; }
inline bool front_facing() { return true; }
inline float4 position() { return float4(float2(thread_position_in_grid().xy) + 0.5f, 0, 1); }
inline uint2 grid() { return (threadgroups_per_grid() * threads_per_threadgroup()).xy; }
inline uint index_in_grid() { return thread_position_in_grid().y * grid().x + thread_position_in_grid().x; }

// Converts to a scalar or to a vector of its first components.
struct Input {
    float4 value;
    template <class T> operator T() const {
        T result;
        if constexpr (stand_in::is_scalar<T>) result = T(value.x);
        else for (int i = 0; i < stand_in::Shape<T>::count; i++) result[i] = value[i];
        return result;
    }
};

inline Input attribute(unsigned object) { return {((float4*)host::object(object).bytes)[vertex_id()]}; }
// What `chiaro run` gives a fragment shader that has no vertex shader.
inline Input varying() { return {float4(position().xy / float2(grid()), 0, 1)}; }

// Each thread has `count` results of four floats. A discarded fragment leaves zeros.
template <class T> void output(unsigned object, unsigned index, unsigned count, T value) {
    if (host::ids().is_discarded) return;
    float4& result = ((float4*)host::object(object).bytes)[index_in_grid() * count + index];
    if constexpr (stand_in::is_scalar<T>) result.x = float(value);
    else for (int i = 0; i < stand_in::Shape<T>::count; i++) result[i] = float(value[i]);
}

// Converts to a pointer into a buffer, to a texture or to a sampler.
struct Handle {
    unsigned object;
    template <class T> operator T*() const { return (T*)host::object(object).bytes; }
    template <class T, stand_in::If<__is_class(T)> = 0> operator T() const { return __builtin_bit_cast(T, &host::object(object)); }
};

}  // namespace driver
