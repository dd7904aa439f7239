// What threads do together: barriers, SIMD-groups and quads (§6.10), fragment functions (§6.11, §6.12), atomics (§6.16).
#pragma once

namespace stand_in {

inline uint lane() { return host::ids().index % host::LANES; }

// The values that the active lanes have brought.
template <class T> struct Lanes {
    using Scalar = typename Shape<T>::Scalar;
    static_assert(is_scalar<Scalar> && sizeof(Scalar) < 8 && !__is_same(Scalar, bool) && !__is_same(Scalar, bfloat),
                  "SIMD-group functions do not take this type");
    const host::Meeting& meeting;

    explicit Lanes(T value) : meeting(host::meet(&value, sizeof value)) {}
    bool has(uint lane) const { return lane < host::LANES && meeting.active >> lane & 1; }
    T operator[](uint lane) const { return has(lane) ? *(const T*)meeting.values[lane] : T(0); }
    template <class Combine> T fold(uint first, uint end, T empty, Combine combine) const {
        bool is_empty = true;
        for (uint lane = first; lane < end; lane++)
            if (has(lane)) empty = is_empty ? (*this)[lane] : T(combine(empty, (*this)[lane])), is_empty = false;
        return empty;
    }
};

// For an argument that must be the same in all lanes.
inline uint uniform(uint value) {
    Lanes<uint> lanes(value);
    for (uint lane = 0; lane < host::LANES; lane++)
        if (lanes.has(lane) && lanes[lane] != value) host::undefined("the lanes of a SIMD-group disagree on an argument");
    return value;
}

inline ulong votes(bool vote) {
    Lanes<uint> lanes(uint(vote) << lane());
    return lanes.fold(0, host::LANES, 0, [](uint x, uint y) { return x | y; });
}

// Lanes meet at the end of each round of a loop, so that none starts the next round alone.
struct Round {
    ~Round() { votes(true); }
};

inline uint quad() { return lane() & ~3u; }

template <class T> T difference(T value, uint step) {
    static_assert(is_float<typename Shape<T>::Scalar>);
    Lanes<T> lanes(value);
    if (!lanes.has(lane() ^ step)) host::undefined("a derivative needs a neighbour that is not active");
    return lanes[lane() | step] - lanes[lane() & ~step];
}

}  // namespace stand_in

namespace metal {

enum class mem_flags { mem_none = 0, mem_device = 1, mem_threadgroup = 2, mem_texture = 4 };
inline mem_flags operator|(mem_flags left, mem_flags right) { return mem_flags(int(left) | int(right)); }
enum memory_order { memory_order_relaxed, memory_order_seq_cst };
enum thread_scope { thread_scope_thread, thread_scope_simdgroup, thread_scope_threadgroup, thread_scope_device };

inline void threadgroup_barrier(mem_flags) { host::barrier(); }
inline void simdgroup_barrier(mem_flags) { stand_in::votes(true); }
inline void atomic_thread_fence(mem_flags, memory_order, thread_scope = thread_scope_device) {}

class simd_vote {
    ulong mask;

public:
    typedef ulong vote_t;
    explicit simd_vote(vote_t mask = 0) : mask(mask) {}
    explicit operator vote_t() const { return mask; }
};

inline simd_vote simd_ballot(bool vote) { return simd_vote(stand_in::votes(vote)); }
inline simd_vote simd_active_threads_mask() { return simd_ballot(true); }
inline bool simd_any(bool vote) { return stand_in::votes(vote) != 0; }
inline bool simd_all(bool vote) { return !simd_any(!vote); }
inline bool quad_any(bool vote) { return stand_in::votes(vote) >> stand_in::quad() & 15; }
inline bool quad_all(bool vote) { return !quad_any(!vote); }
inline bool simd_is_first() { return ctz(stand_in::votes(true)) == stand_in::lane(); }
inline bool simd_is_helper_thread() { return host::ids().is_discarded; }

template <class T> T simd_shuffle(T value, ushort lane) { return stand_in::Lanes<T>(value)[lane]; }
template <class T> T simd_broadcast(T value, ushort lane) { return simd_shuffle(value, stand_in::uniform(lane)); }
template <class T> T simd_broadcast_first(T value) { return simd_shuffle(value, ctz(stand_in::votes(true))); }
template <class T> T simd_shuffle_xor(T value, ushort mask) { return simd_shuffle(value, stand_in::lane() ^ stand_in::uniform(mask)); }
template <class T> T simd_shuffle_up(T value, ushort by) {
    return simd_shuffle(value, stand_in::lane() - (stand_in::uniform(by) <= stand_in::lane() ? by : 0));
}
template <class T> T simd_shuffle_down(T value, ushort by) {
    return simd_shuffle(value, stand_in::lane() + (stand_in::uniform(by) + stand_in::lane() < host::LANES ? by : 0));
}
template <class T> T quad_shuffle(T value, ushort lane) { return simd_shuffle(value, stand_in::quad() + lane); }
template <class T> T quad_broadcast(T value, ushort lane) { return quad_shuffle(value, lane); }
template <class T> T quad_shuffle_xor(T value, ushort mask) { return simd_shuffle(value, stand_in::lane() ^ mask); }

#define STAND_IN_FOLD(name, first, end, empty, combined) \
    template <class T> T name(T value) { return stand_in::Lanes<T>(value).fold(first, end, T(empty), [](T x, T y) { return combined; }); }
#define STAND_IN_REDUCTION(name, combined)                      \
    STAND_IN_FOLD(simd_##name, 0, host::LANES, 0, combined)     \
    STAND_IN_FOLD(quad_##name, stand_in::quad(), stand_in::quad() + 4, 0, combined)
#define STAND_IN_SCANS(name, empty, combined)                                               \
    STAND_IN_REDUCTION(name, combined)                                                      \
    STAND_IN_FOLD(simd_prefix_inclusive_##name, 0, stand_in::lane() + 1, empty, combined)   \
    STAND_IN_FOLD(simd_prefix_exclusive_##name, 0, stand_in::lane(), empty, combined)
STAND_IN_SCANS(sum, 0, stand_in::widened(x) + y)
STAND_IN_SCANS(product, 1, stand_in::widened(x) * y)
STAND_IN_REDUCTION(min, min(x, y))
STAND_IN_REDUCTION(max, max(x, y))
STAND_IN_FOLD(simd_and, 0, host::LANES, 0, x & y) STAND_IN_FOLD(quad_and, stand_in::quad(), stand_in::quad() + 4, 0, x & y)
STAND_IN_FOLD(simd_or, 0, host::LANES, 0, x | y) STAND_IN_FOLD(quad_or, stand_in::quad(), stand_in::quad() + 4, 0, x | y)
STAND_IN_FOLD(simd_xor, 0, host::LANES, 0, x ^ y) STAND_IN_FOLD(quad_xor, stand_in::quad(), stand_in::quad() + 4, 0, x ^ y)

template <class T> T dfdx(T value) { return stand_in::difference(value, 1); }
template <class T> T dfdy(T value) { return stand_in::difference(value, 2); }
template <class T> T fwidth(T value) { return abs(dfdx(value)) + abs(dfdy(value)); }
inline void discard_fragment() { host::ids().is_discarded = true; }
inline float2 get_sample_position(uint) { return float2(0.5f); }

namespace interpolation {
struct perspective;
struct no_perspective;
}  // namespace interpolation

// There is one sample, and inputs are only compiled, not interpolated elsewhere.
template <class T, class Kind> class interpolant {
    T value;

public:
    T interpolate_at_center() const { return value; }
    T interpolate_at_centroid() const { return value; }
    T interpolate_at_sample(uint) const { return value; }
    T interpolate_at_offset(float2) const { host::undefined("the stand-in cannot interpolate at an offset"); }
};

template <class T> struct atomic {
    static_assert(__is_same(T, int) || __is_same(T, uint) || __is_same(T, float));
    T hidden;
    atomic(const atomic&) = delete;
};
typedef atomic<int> atomic_int;
typedef atomic<uint> atomic_uint;
typedef atomic<float> atomic_float;

#define STAND_IN_ATOMIC(space, name, changed)                                                                       \
    template <class T> T atomic_##name##_explicit(volatile space atomic<T>* object, stand_in::Given<T> y, memory_order) { \
        T x = object->hidden;                                                                                       \
        return object->hidden = changed, x;                                                                         \
    }
// The weak exchange fails at every other try, as it may.
#define STAND_IN_ATOMICS(space)                                                                                     \
    STAND_IN_ATOMIC(space, exchange, y)                                                                             \
    STAND_IN_ATOMIC(space, fetch_add, stand_in::is_float<T> ? T(x + y) : T(uint(x) + uint(y)))                      \
    STAND_IN_ATOMIC(space, fetch_sub, stand_in::is_float<T> ? T(x - y) : T(uint(x) - uint(y)))                      \
    STAND_IN_ATOMIC(space, fetch_min, min(x, y) | 0)                                                                \
    STAND_IN_ATOMIC(space, fetch_max, max(x, y) | 0)                                                                \
    STAND_IN_ATOMIC(space, fetch_and, x & y)                                                                        \
    STAND_IN_ATOMIC(space, fetch_or, x | y)                                                                         \
    STAND_IN_ATOMIC(space, fetch_xor, x ^ y)                                                                        \
    template <class T> T atomic_load_explicit(const volatile space atomic<T>* object, memory_order) { return object->hidden; } \
    template <class T> void atomic_store_explicit(volatile space atomic<T>* object, stand_in::Given<T> value, memory_order) { \
        object->hidden = value;                                                                                     \
    }                                                                                                               \
    template <class T> bool atomic_compare_exchange_weak_explicit(                                                  \
        volatile space atomic<T>* object, thread stand_in::Given<T>* expected, stand_in::Given<T> desired, memory_order, memory_order) { \
        if (host::is_unlucky() || object->hidden != *expected) return *expected = object->hidden, false;            \
        return object->hidden = desired, true;                                                                      \
    }
STAND_IN_ATOMIC_SPACES(STAND_IN_ATOMICS)

}  // namespace metal
