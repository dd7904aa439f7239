// Textures and samplers (§2.9, §2.10, §6.13). Each kind of texture has the methods that the specification gives it.
//
// A sampler filters by nearest or linearly, repeats or clamps, and compares by less-or-equal. A cube is not filtered
// across its edges.
#pragma once

namespace stand_in {

// OpenCL forbids pointers in a kernel's parameters.
struct Reference {
    ulong address;
    host::Object* operator->() const { return (host::Object*)address; }
};

}  // namespace stand_in

namespace metal {

enum class access { sample, read, write, read_write };
enum class component { x, y, z, w };
enum memory_coherence { memory_coherence_threadgroup, memory_coherence_device };

struct sampler { stand_in::Reference state; };
struct bias { float value; explicit bias(float value) : value(value) {} };
struct level { float value; explicit level(float value) : value(value) {} };
struct min_lod_clamp { float value; explicit min_lod_clamp(float value) : value(value) {} };
struct gradient2d { float2 across, down; gradient2d(float2 across, float2 down) : across(across), down(down) {} };
struct gradient3d { float3 across, down; gradient3d(float3 across, float3 down) : across(across), down(down) {} };
struct gradientcube { float3 across, down; gradientcube(float3 across, float3 down) : across(across), down(down) {} };

template <class T> struct sparse_color {
    T color;
    bool resident() const { return true; }
    T value() const { return color; }
};

}  // namespace metal

namespace stand_in {

using namespace metal;

template <class T> struct Stored { using Type = int; };
template <> struct Stored<uint> { using Type = uint; };
template <> struct Stored<float> { using Type = float; };
template <> struct Stored<half> { using Type = float; };

// All that a lookup has been given.
struct Lookup {
    sampler by;
    float3 position;
    uint layer = 0;
    bool compares = false;
    float reference = 0;
    enum { IMPLICIT, GIVEN, FROM_GRADIENTS } kind = IMPLICIT;
    float lod = 0, least = 0;
    float3 across, down;
    int3 offset = 0;

    void add(bias given) { lod = given.value; }
    void add(level given) { kind = GIVEN, lod = given.value; }
    void add(min_lod_clamp given) { least = given.value; }
    void add(gradient2d given) { add(gradient3d(float3(given.across, 0), float3(given.down, 0))); }
    void add(gradientcube given) { add(gradient3d(given.across, given.down)); }
    void add(gradient3d given) { kind = FROM_GRADIENTS, across = given.across, down = given.down; }
    void add(int2 given) { offset = int3(given, 0); }
    void add(int3 given) { offset = given; }
};

template <class T> vec<T, 3> spatial(T x) { return vec<T, 3>(x, 0, 0); }
template <class T> vec<T, 3> spatial(vec<T, 2> xy) { return vec<T, 3>(xy, 0); }
template <class T> vec<T, 3> spatial(vec<T, 3> xyz) { return xyz; }

template <class T, access ACCESS, int AXES, bool IS_CUBE> struct Texture {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "no texture holds this type");
    using Texel = vec<T, 4>;
    using Channel = typename Stored<T>::Type;
    Reference image;

    void fence() const { static_assert(ACCESS == access::read_write); }

protected:
    uint3 extent(uint lod) const { return max(uint3(image->width, image->height, image->depth) >> lod, uint3(1)); }

    Channel* find(uint3 at, uint layer, uint lod) const {
        if (lod >= image->levels || layer >= image->layers || any(at >= extent(lod))) return nullptr;
        uint index = 0;
        for (uint above = 0; above < lod; above++) index += extent(above).x * extent(above).y * extent(above).z * image->layers;
        uint3 size = extent(lod);
        return (Channel*)image->bytes + (index + ((layer * size.z + at.z) * size.y + at.y) * size.x + at.x) * image->channels;
    }

    Texel load(uint3 at, uint layer, uint lod) const {
        static_assert(ACCESS != access::write, "the texture cannot be read");
        Texel texel(0, 0, 0, image->channels < 4);
        if (Channel* channels = find(at, layer, lod))
            for (uint i = 0; i < image->channels; i++) texel.parts[i] = T(channels[i]);
        return texel;
    }

    void store(Texel texel, uint3 at, uint layer, uint lod) const {
        static_assert(ACCESS == access::write || ACCESS == access::read_write, "the texture cannot be written");
        if (Channel* channels = find(at, layer, lod))
            for (uint i = 0; i < image->channels; i++) channels[i] = texel.parts[i];
    }

    template <class Change> Texel change(uint3 at, uint layer, Change changed) const {
        static_assert(__is_same(T, int) || __is_same(T, uint), "the texture has no atomics");
        Texel old = load(at, layer, 0);
        return store(changed(old), at, layer, 0), old;
    }

    Texel tap(const Lookup& lookup, int3 at, uint lod) const {
        int3 size = int3(extent(lod));
        at += lookup.offset;
        at = lookup.by.state->repeats && !IS_CUBE ? at - size * int3(floor(float3(at) / float3(size))) : clamp(at, int3(0), size - 1);
        Texel texel = load(uint3(at), lookup.layer, lod);
        if (lookup.compares) texel = T(lookup.reference <= texel.x);
        return texel;
    }

    Texel filter(const Lookup& lookup, uint lod) const {
        float3 at = lookup.position * float3(extent(lod));
        if (!lookup.by.state->is_linear) return tap(lookup, int3(floor(at)), lod);
        at -= 0.5f;
        float4 sum = 0;
        for (int corner = 0; corner < 1 << AXES; corner++) {
            int3 side = int3(corner, corner >> 1, corner >> 2) & 1;
            float weight = 1;
            for (int axis = 0; axis < AXES; axis++) weight *= side[axis] ? fract(at[axis]) : 1 - fract(at[axis]);
            sum += weight * float4(tap(lookup, int3(floor(at)) + side, lod));
        }
        return Texel(sum);
    }

    // Turns a direction into a face and a position on it.
    Lookup flatten(Lookup lookup) const {
        static_assert(ACCESS == access::sample, "the texture cannot be sampled");
        if (!IS_CUBE) return lookup;
        float3 d = lookup.position, size = abs(d);
        int axis = size.z >= size.x && size.z >= size.y ? 2 : size.y >= size.x ? 1 : 0;
        float sign = d[axis] < 0 ? -1 : 1;
        float2 at = axis == 0 ? float2(-sign * d.z, -d.y) : axis == 1 ? float2(d.x, sign * d.z) : float2(sign * d.x, -d.y);
        lookup.position = float3(at / size[axis] * 0.5f + 0.5f, 0);
        lookup.layer = lookup.layer * 6 + axis * 2 + (sign < 0);
        return lookup;
    }

    float lod_of(Lookup lookup) const {
        if (lookup.kind == Lookup::GIVEN || image->levels == 1) return lookup.lod;
        if (IS_CUBE) host::undefined("the stand-in cannot choose a cube's level");
        if (lookup.kind == Lookup::IMPLICIT) lookup.across = dfdx(lookup.position), lookup.down = dfdy(lookup.position);
        return lookup.lod + log2(max(length(lookup.across * float3(extent(0))), length(lookup.down * float3(extent(0)))));
    }

    template <class... Options> Texel look_up(Lookup lookup, Options... options) const {
        (lookup.add(options), ...);
        float lod = clamp(max(lod_of(lookup), lookup.least), 0.0f, float(image->levels - 1));
        lookup = flatten(lookup);
        if (!lookup.by.state->is_linear) return filter(lookup, uint(ceil(lod - 0.5f)));
        return Texel(mix(float4(filter(lookup, uint(lod))), float4(filter(lookup, uint(ceil(lod)))), float4(fract(lod))));
    }

    Texel collect(Lookup lookup, int2 offset, component which) const {
        lookup = flatten(lookup);
        int3 at = int3(int2(floor(lookup.position.xy * float2(extent(0).xy) - 0.5f)) + offset, 0);
        auto corner = [&](int x, int y) { return tap(lookup, at + int3(x, y, 0), 0)[int(which)]; };
        return Texel(corner(0, 1), corner(1, 1), corner(1, 0), corner(0, 0));
    }
};

}  // namespace stand_in

// The macros take lists of parameters and arguments in brackets.
#define STAND_IN_LIST(...) __VA_ARGS__
#define STAND_IN_COMMA(...) , __VA_ARGS__
#define STAND_IN_NONE(...)

#define STAND_IN_METHOD(Result, name, parameters, value) \
    Result name parameters const { return value; }       \
    sparse_color<Result> sparse_##name parameters const { return {value}; }

// `LAYER` and `OFFSET` keep or drop what they are given, with a comma before it.
#define STAND_IN_SAMPLE_WITH(Result, name, Position, LAYER, COMPARE, OFFSET, Offset, pick, parameters, arguments)        \
    STAND_IN_METHOD(Result, name,                                                                                        \
        (sampler by, Position at LAYER(uint layer) COMPARE(float reference) STAND_IN_LIST parameters OFFSET(Offset offset = 0)), \
        this->look_up({by, stand_in::spatial(at), (0u LAYER(layer)) COMPARE(true, reference)} STAND_IN_LIST arguments OFFSET(offset)) pick)
#define STAND_IN_SAMPLE(Gradient, ...)                                                      \
    STAND_IN_SAMPLE_WITH(__VA_ARGS__, (), ())                                               \
    STAND_IN_SAMPLE_WITH(__VA_ARGS__, (, bias a), (, a))                                    \
    STAND_IN_SAMPLE_WITH(__VA_ARGS__, (, level a), (, a))                                   \
    STAND_IN_SAMPLE_WITH(__VA_ARGS__, (, Gradient a), (, a))                                \
    STAND_IN_SAMPLE_WITH(__VA_ARGS__, (, min_lod_clamp a), (, a))                           \
    STAND_IN_SAMPLE_WITH(__VA_ARGS__, (, bias a, min_lod_clamp b), (, a, b))                \
    STAND_IN_SAMPLE_WITH(__VA_ARGS__, (, Gradient a, min_lod_clamp b), (, a, b))
#define STAND_IN_GATHER(name, Position, LAYER, COMPARE, OFFSET, CHOOSE)                                                  \
    STAND_IN_METHOD(Texel, name,                                                                                         \
        (sampler by, Position at LAYER(uint layer) COMPARE(float reference) OFFSET(int2 offset = 0) CHOOSE(component which = component::x)), \
        this->collect({by, stand_in::spatial(at), (0u LAYER(layer)) COMPARE(true, reference)}, (int2(0) OFFSET(offset)), (component::x CHOOSE(which))))
#define STAND_IN_LEVELS(Position)                                                                                        \
    uint get_num_mip_levels() const { return this->image->levels; }                                                     \
    float calculate_unclamped_lod(sampler by, Position at) const { return this->lod_of({by, stand_in::spatial(at)}); }   \
    float calculate_clamped_lod(sampler by, Position at) const {                                                         \
        return clamp(calculate_unclamped_lod(by, at), 0.0f, float(this->image->levels - 1));                             \
    }
#define STAND_IN_SIZE(name, axis, LEVEL) uint get_##name(LEVEL(uint lod = 0)) const { return this->extent(0 LEVEL(+ lod)).axis; }
#define STAND_IN_AREA(LEVEL) STAND_IN_SIZE(width, x, LEVEL) STAND_IN_SIZE(height, y, LEVEL)
#define STAND_IN_LAYERS(faces) uint get_array_size() const { return this->image->layers / faces; }
#define STAND_IN_READ(Result, pick, Index, parameters, layer, LEVEL) \
    STAND_IN_METHOD(Result, read, (Index at STAND_IN_LIST parameters LEVEL(uint lod = 0)), this->load(stand_in::spatial(at), layer, (0u LEVEL(lod))) pick)
#define STAND_IN_TEXELS(Index, parameters, layer, LEVEL)                                        \
    STAND_IN_READ(Texel, , Index, parameters, layer, LEVEL)                                     \
    void write(Texel texel, Index at STAND_IN_LIST parameters LEVEL(uint lod = 0)) const {      \
        this->store(texel, stand_in::spatial(at), layer, (0u LEVEL(lod)));                      \
    }
#define STAND_IN_CHANGE(name, changed, Index, LAYER)                                                              \
    Texel atomic_##name(Index at LAYER(uint layer), Texel y) const {                                              \
        return this->change(stand_in::spatial(at), (0u LAYER(layer)), [&](Texel x) { return Texel(changed); });   \
    }
#define STAND_IN_CHANGES(Index, LAYER)                                                                                  \
    STAND_IN_CHANGE(exchange, y, Index, LAYER) STAND_IN_CHANGE(fetch_add, uint4(x) + uint4(y), Index, LAYER)            \
    STAND_IN_CHANGE(fetch_sub, uint4(x) - uint4(y), Index, LAYER) STAND_IN_CHANGE(fetch_min, min(x, y), Index, LAYER)   \
    STAND_IN_CHANGE(fetch_max, max(x, y), Index, LAYER) STAND_IN_CHANGE(fetch_and, x & y, Index, LAYER)                 \
    STAND_IN_CHANGE(fetch_or, x | y, Index, LAYER) STAND_IN_CHANGE(fetch_xor, x ^ y, Index, LAYER)                      \
    Texel atomic_load(Index at LAYER(uint layer)) const { return atomic_fetch_or(at LAYER(layer), 0); }                 \
    void atomic_store(Texel texel, Index at LAYER(uint layer)) const { atomic_exchange(at LAYER(layer), texel); }       \
    bool atomic_compare_exchange_weak(Index at LAYER(uint layer), thread Texel* expected, Texel desired) const {        \
        Texel seen = atomic_load(at LAYER(layer));                                                                      \
        if (host::is_unlucky() || seen.x != expected->x) return *expected = seen, false;                                \
        return atomic_store(desired, at LAYER(layer)), true;                                                            \
    }

#define STAND_IN_TEXTURE(name, usual, axes, is_cube, ...)                                                       \
    template <class T, access ACCESS = access::usual, memory_coherence = memory_coherence_threadgroup>          \
    struct name : stand_in::Texture<T, ACCESS, axes, is_cube> {                                                 \
        using Texel = vec<T, 4>;                                                                                \
        __VA_ARGS__                                                                                             \
    };
#define STAND_IN_COLOR(Position, Gradient, LAYER, OFFSET)                                   \
    STAND_IN_SAMPLE(Gradient, Texel, sample, Position, LAYER, STAND_IN_NONE, OFFSET, int2, ) \
    STAND_IN_GATHER(gather, Position, LAYER, STAND_IN_NONE, OFFSET, STAND_IN_COMMA)         \
    STAND_IN_LEVELS(Position) STAND_IN_AREA(STAND_IN_LIST)
#define STAND_IN_DEPTH(Position, Gradient, LAYER, OFFSET)                                           \
    static_assert(__is_same(T, float));                                                             \
    STAND_IN_SAMPLE(Gradient, T, sample, Position, LAYER, STAND_IN_NONE, OFFSET, int2, .x)          \
    STAND_IN_SAMPLE(Gradient, T, sample_compare, Position, LAYER, STAND_IN_COMMA, OFFSET, int2, .x) \
    STAND_IN_GATHER(gather, Position, LAYER, STAND_IN_NONE, OFFSET, STAND_IN_NONE)                  \
    STAND_IN_GATHER(gather_compare, Position, LAYER, STAND_IN_COMMA, OFFSET, STAND_IN_NONE)         \
    STAND_IN_LEVELS(Position) STAND_IN_AREA(STAND_IN_LIST)
#define STAND_IN_LINE(LAYER)                                                                            \
    STAND_IN_SAMPLE_WITH(Texel, sample, float, LAYER, STAND_IN_NONE, STAND_IN_NONE, int, , (), ())      \
    STAND_IN_TEXELS(uint, (LAYER(uint layer)), (0u LAYER(layer)), STAND_IN_NONE)                        \
    STAND_IN_CHANGES(uint, LAYER) STAND_IN_SIZE(width, x, STAND_IN_NONE)
#define STAND_IN_PLANE(LAYER)                                                           \
    STAND_IN_COLOR(float2, gradient2d, LAYER, STAND_IN_COMMA) STAND_IN_CHANGES(uint2, LAYER) \
    STAND_IN_TEXELS(uint2, (LAYER(uint layer)), (0u LAYER(layer)), STAND_IN_COMMA)
#define STAND_IN_CUBE(LAYER)                                    \
    STAND_IN_COLOR(float3, gradientcube, LAYER, STAND_IN_NONE)  \
    STAND_IN_TEXELS(uint2, (, uint face LAYER(uint layer)), 6 * (0u LAYER(layer)) + face, STAND_IN_COMMA)
#define STAND_IN_DEPTH_PLANE(LAYER)                             \
    STAND_IN_DEPTH(float2, gradient2d, LAYER, STAND_IN_COMMA)   \
    STAND_IN_READ(T, .x, uint2, (LAYER(uint layer)), (0u LAYER(layer)), STAND_IN_COMMA)
// There is one sample.
#define STAND_IN_SAMPLES(Result, pick, LAYER)                                                               \
    STAND_IN_READ(Result, pick, uint2, (LAYER(uint layer), uint sample), (0u LAYER(layer)), STAND_IN_NONE)  \
    STAND_IN_AREA(STAND_IN_NONE) uint get_num_samples() const { return 1; }

namespace metal {
STAND_IN_TEXTURE(texture1d, sample, 1, false, STAND_IN_LINE(STAND_IN_NONE))
STAND_IN_TEXTURE(texture1d_array, sample, 1, false, STAND_IN_LINE(STAND_IN_COMMA) STAND_IN_LAYERS(1))
STAND_IN_TEXTURE(texture2d, sample, 2, false, STAND_IN_PLANE(STAND_IN_NONE))
STAND_IN_TEXTURE(texture2d_array, sample, 2, false, STAND_IN_PLANE(STAND_IN_COMMA) STAND_IN_LAYERS(1))
STAND_IN_TEXTURE(texture3d, sample, 3, false,
    STAND_IN_SAMPLE(gradient3d, Texel, sample, float3, STAND_IN_NONE, STAND_IN_NONE, STAND_IN_COMMA, int3, )
    STAND_IN_TEXELS(uint3, (), 0, STAND_IN_COMMA) STAND_IN_CHANGES(uint3, STAND_IN_NONE) STAND_IN_LEVELS(float3)
    STAND_IN_AREA(STAND_IN_LIST) STAND_IN_SIZE(depth, z, STAND_IN_LIST))
STAND_IN_TEXTURE(texturecube, sample, 2, true, STAND_IN_CUBE(STAND_IN_NONE))
STAND_IN_TEXTURE(texturecube_array, sample, 2, true, STAND_IN_CUBE(STAND_IN_COMMA) STAND_IN_LAYERS(6))
STAND_IN_TEXTURE(texture2d_ms, read, 2, false, STAND_IN_SAMPLES(Texel, , STAND_IN_NONE))
STAND_IN_TEXTURE(texture2d_ms_array, read, 2, false, STAND_IN_SAMPLES(Texel, , STAND_IN_COMMA) STAND_IN_LAYERS(1))
STAND_IN_TEXTURE(depth2d, sample, 2, false, STAND_IN_DEPTH_PLANE(STAND_IN_NONE))
STAND_IN_TEXTURE(depth2d_array, sample, 2, false, STAND_IN_DEPTH_PLANE(STAND_IN_COMMA) STAND_IN_LAYERS(1))
STAND_IN_TEXTURE(depthcube, sample, 2, true, STAND_IN_DEPTH(float3, gradientcube, STAND_IN_NONE, STAND_IN_NONE))
STAND_IN_TEXTURE(depthcube_array, sample, 2, true, STAND_IN_DEPTH(float3, gradientcube, STAND_IN_COMMA, STAND_IN_NONE) STAND_IN_LAYERS(6))
STAND_IN_TEXTURE(depth2d_ms, read, 2, false, STAND_IN_SAMPLES(T, .x, STAND_IN_NONE))
STAND_IN_TEXTURE(depth2d_ms_array, read, 2, false, STAND_IN_SAMPLES(T, .x, STAND_IN_COMMA) STAND_IN_LAYERS(1))
STAND_IN_TEXTURE(texture_buffer, read, 1, false,
    STAND_IN_TEXELS(uint, (), 0, STAND_IN_NONE) STAND_IN_CHANGES(uint, STAND_IN_NONE) STAND_IN_SIZE(width, x, STAND_IN_NONE))
}  // namespace metal
