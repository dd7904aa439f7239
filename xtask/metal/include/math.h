// Common, integer, relational, math, matrix, geometric and packing functions (§6.3 to §6.9, §6.15).
//
// Each is a set of plain overloads, as in Metal, so that arguments of mixed types are ambiguous.
#pragma once

#define STAND_IN_SHAPES(define, T, ...) \
    define(T, 1, T, __VA_ARGS__) define(T, 2, T##2, __VA_ARGS__) define(T, 3, T##3, __VA_ARGS__) define(T, 4, T##4, __VA_ARGS__)
#define STAND_IN_FLOATS(define, ...) STAND_IN_SHAPES(define, float, __VA_ARGS__) STAND_IN_SHAPES(define, half, __VA_ARGS__)
#define STAND_IN_INTEGERS(define, ...)                                                       \
    STAND_IN_SHAPES(define, char, __VA_ARGS__) STAND_IN_SHAPES(define, uchar, __VA_ARGS__)   \
    STAND_IN_SHAPES(define, short, __VA_ARGS__) STAND_IN_SHAPES(define, ushort, __VA_ARGS__) \
    STAND_IN_SHAPES(define, int, __VA_ARGS__) STAND_IN_SHAPES(define, uint, __VA_ARGS__)     \
    STAND_IN_SHAPES(define, long, __VA_ARGS__) STAND_IN_SHAPES(define, ulong, __VA_ARGS__)

// A scalar's overload holds the formula, over x, y and z. A vector's applies that to each component.
#define STAND_IN_BODY_1(T, N, Result, formula, call) { using Scalar = T; constexpr uint BITS = 8 * sizeof(T); return Result(formula); }
#define STAND_IN_BODY_2(T, N, Result, formula, call) { Result result; for (int i = 0; i < N; i++) result.parts[i] = call; return result; }
#define STAND_IN_BODY_3 STAND_IN_BODY_2
#define STAND_IN_BODY_4 STAND_IN_BODY_2
#define STAND_IN_OF_1(T, N, V, name, formula) inline V name(V x) STAND_IN_BODY_##N(T, N, V, formula, name(x.parts[i]))
#define STAND_IN_OF_2(T, N, V, name, formula) inline V name(V x, V y) STAND_IN_BODY_##N(T, N, V, formula, name(x.parts[i], y.parts[i]))
#define STAND_IN_OF_3(T, N, V, name, formula) \
    inline V name(V x, V y, V z) STAND_IN_BODY_##N(T, N, V, formula, name(x.parts[i], y.parts[i], z.parts[i]))
#define STAND_IN_TEST(T, N, V, name, formula) \
    inline stand_in::bool##N name(V x) STAND_IN_BODY_##N(T, N, stand_in::bool##N, formula, name(x.parts[i]))
#define STAND_IN_SELECT(T, N, V, name) \
    inline V name(V x, V y, stand_in::bool##N z) STAND_IN_BODY_##N(T, N, V, z ? y : x, name(x.parts[i], y.parts[i], z.parts[i]))
#define STAND_IN_FIELDS(T, N, V, unused)                                                                          \
    inline V extract_bits(V x, uint offset, uint count)                                                           \
        STAND_IN_BODY_##N(T, N, V, stand_in::field(x, offset, count), extract_bits(x.parts[i], offset, count))    \
    inline V insert_bits(V x, V y, uint offset, uint count) STAND_IN_BODY_##N(                                    \
        T, N, V, x ^ (x ^ ulong(y) << offset % 64) & stand_in::mask(count) << offset % 64, insert_bits(x.parts[i], y.parts[i], offset, count))
#define STAND_IN_PARTS(T, N, V, unused)                                                                           \
    inline V ldexp(V x, stand_in::int##N y) STAND_IN_BODY_##N(T, N, V, __builtin_ldexpf(x, y), ldexp(x.parts[i], y.parts[i])) \
    inline V modf(V x, thread V& whole) { return whole = trunc(x), copysign(select(x - whole, V(0), isinf(x)), x); } \
    inline V frexp(V x, thread stand_in::int##N& exponent) { return exponent = stand_in::exponent(x), ldexp(x, -exponent); }
// The host compares a subnormal as zero, but its library would not take it so.
#define STAND_IN_LIBRARY(name) STAND_IN_FLOATS(STAND_IN_OF_1, name, __builtin_##name##f(x == 0 ? __builtin_copysignf(0, x) : float(x)))

namespace stand_in {

typedef bool bool1;
typedef int int1;
using ::bool2, ::bool3, ::bool4, ::int2, ::int3, ::int4;

inline ulong mask(uint count) { return count >= 64 ? ~0ul : (1ul << count) - 1; }

template <class T> T field(T x, uint offset, uint count) {
    if (offset + count > 8 * sizeof(T)) host::undefined("a bit field lies outside its number");
    ulong top = count == 0 ? 0 : ulong(x) << (64 - offset - count);
    return count == 0 ? T(0) : __is_signed(T) ? T(long(top) >> (64 - count)) : T(top >> (64 - count));
}

template <class T> T high_product(T x, T y) {
    if constexpr (sizeof(T) < 8) return T(long(ulong(x) * ulong(y)) >> 8 * sizeof(T));
    ulong a = x, b = y, middle = (a >> 32) * uint(b) + (ulong(uint(a)) * uint(b) >> 32);
    ulong high = (a >> 32) * (b >> 32) + (middle >> 32) + ((b >> 32) * uint(a) + uint(middle) >> 32);
    return T(high - (x < 0 ? b : 0) - (y < 0 ? a : 0));
}

template <class T> T saturated_sum(T x, T y) {
    T sum, least = __is_signed(T) ? T(1ul << (8 * sizeof(T) - 1)) : T(0);
    return !__builtin_add_overflow(x, y, &sum) ? sum : y < 0 ? least : T(~least);
}

inline int exponent(float x) { return x == 0 || !__builtin_isfinite(x) ? 0 : __builtin_ilogbf(x) + 1; }
template <class T, int N> metal::vec<int, N> exponent(metal::vec<T, N> x) {
    metal::vec<int, N> result;
    for (int i = 0; i < N; i++) result.parts[i] = exponent(float(x.parts[i]));
    return result;
}

template <class T> T blend(T x, T y, T a) {
    if (a < 0 || a > 1) host::undefined("`mix` is given a weight outside 0 to 1");
    return x + (y - x) * a;
}

inline float hermite(float t) { return t * t * (3 - 2 * t); }

}  // namespace stand_in

namespace metal {

STAND_IN_FLOATS(STAND_IN_SELECT, select)
STAND_IN_INTEGERS(STAND_IN_SELECT, select)
STAND_IN_SHAPES(STAND_IN_SELECT, bool, select)
STAND_IN_SHAPES(STAND_IN_SELECT, bfloat, select)
STAND_IN_FLOATS(STAND_IN_TEST, isnan, __builtin_isnan(float(x)))
STAND_IN_FLOATS(STAND_IN_TEST, isinf, __builtin_isinf(float(x)))

inline bool all(bool x) { return x; }
inline bool any(bool x) { return x; }
template <int N> bool any(vec<bool, N> x) { return x.parts[0] || x.parts[1] || x.parts[N - 2] || x.parts[N - 1]; }
template <int N> bool all(vec<bool, N> x) { return !any(!x); }

STAND_IN_INTEGERS(STAND_IN_OF_1, abs, x < 0 ? 0 - ulong(x) : ulong(x))
STAND_IN_INTEGERS(STAND_IN_OF_2, min, y < x ? y : x)
STAND_IN_INTEGERS(STAND_IN_OF_2, max, x < y ? y : x)
STAND_IN_INTEGERS(STAND_IN_OF_3, clamp, min(max(x, y), z))
STAND_IN_INTEGERS(STAND_IN_OF_1, popcount, __builtin_popcountl(x & stand_in::mask(BITS)))
STAND_IN_INTEGERS(STAND_IN_OF_1, clz, x == 0 ? BITS : __builtin_clzl(ulong(x) << (64 - BITS)))
STAND_IN_INTEGERS(STAND_IN_OF_1, ctz, x == 0 ? BITS : __builtin_ctzl(x))
STAND_IN_INTEGERS(STAND_IN_OF_1, reverse_bits, __builtin_bitreverse64(x) >> (64 - BITS))
STAND_IN_INTEGERS(STAND_IN_OF_2, mulhi, stand_in::high_product(x, y))
STAND_IN_INTEGERS(STAND_IN_OF_2, addsat, stand_in::saturated_sum(x, y))
STAND_IN_INTEGERS(STAND_IN_FIELDS, )

STAND_IN_LIBRARY(acos) STAND_IN_LIBRARY(acosh) STAND_IN_LIBRARY(asin) STAND_IN_LIBRARY(asinh) STAND_IN_LIBRARY(atan)
STAND_IN_LIBRARY(atanh) STAND_IN_LIBRARY(ceil) STAND_IN_LIBRARY(cos) STAND_IN_LIBRARY(cosh) STAND_IN_LIBRARY(exp)
STAND_IN_LIBRARY(exp2) STAND_IN_LIBRARY(fabs) STAND_IN_LIBRARY(floor) STAND_IN_LIBRARY(log) STAND_IN_LIBRARY(log2)
STAND_IN_LIBRARY(rint) STAND_IN_LIBRARY(round) STAND_IN_LIBRARY(sin) STAND_IN_LIBRARY(sinh) STAND_IN_LIBRARY(sqrt)
STAND_IN_LIBRARY(tan) STAND_IN_LIBRARY(tanh) STAND_IN_LIBRARY(trunc)
STAND_IN_FLOATS(STAND_IN_OF_1, abs, fabs(x))
STAND_IN_FLOATS(STAND_IN_OF_1, rsqrt, 1 / __builtin_sqrtf(x))
STAND_IN_FLOATS(STAND_IN_OF_1, fract, x - floor(x))
STAND_IN_FLOATS(STAND_IN_OF_1, sign, x > 0 ? 1.0f : x < 0 ? -1.0f : x == 0 ? float(x) : 0.0f)
STAND_IN_FLOATS(STAND_IN_OF_2, atan2, __builtin_atan2f(x, y))
STAND_IN_FLOATS(STAND_IN_OF_2, copysign, __builtin_copysignf(x, y))
STAND_IN_FLOATS(STAND_IN_OF_2, fmod, __builtin_fmodf(x, y))
STAND_IN_FLOATS(STAND_IN_OF_2, pow, __builtin_powf(x, y))
STAND_IN_FLOATS(STAND_IN_OF_2, powr, x < 0 ? NAN : __builtin_powf(x, y))
STAND_IN_FLOATS(STAND_IN_OF_2, min, y < x || x != x ? y : x)
STAND_IN_FLOATS(STAND_IN_OF_2, max, x < y || x != x ? y : x)
STAND_IN_FLOATS(STAND_IN_OF_2, step, y < x ? 0 : 1)
STAND_IN_FLOATS(STAND_IN_OF_3, clamp, min(max(x, y), z))
STAND_IN_FLOATS(STAND_IN_OF_3, fma, __builtin_fmaf(x, y, z))
STAND_IN_FLOATS(STAND_IN_OF_3, mix, stand_in::blend(x, y, z))
STAND_IN_FLOATS(STAND_IN_OF_3, smoothstep, stand_in::hermite(clamp((float(z) - x) / (float(y) - x), 0.0f, 1.0f)))
STAND_IN_FLOATS(STAND_IN_PARTS, )

// These only take vectors.
#define STAND_IN_GEOMETRIC(T, V, N)                                                       \
    inline T dot(V x, V y) {                                                              \
        T sum = x.parts[0] * y.parts[0];                                                  \
        for (int i = 1; i < N; i++) sum += x.parts[i] * y.parts[i];                       \
        return sum;                                                                       \
    }                                                                                     \
    inline T length(V x) { return sqrt(dot(x, x)); }                                      \
    inline T distance(V x, V y) { return length(x - y); }                                 \
    inline V normalize(V x) { return x / length(x); }                                     \
    inline V faceforward(V n, V i, V reference) { return dot(reference, i) < 0 ? V(n) : -n; } \
    inline V reflect(V i, V n) { return i - T(2) * dot(n, i) * n; }                       \
    inline V refract(V i, V n, T eta) {                                                   \
        T k = T(1) - eta * eta * (T(1) - dot(n, i) * dot(n, i));                          \
        return k < 0 ? V(0) : eta * i - (eta * dot(n, i) + sqrt(k)) * n;                  \
    }
#define STAND_IN_GEOMETRY(T)                                                                         \
    STAND_IN_GEOMETRIC(T, T##2, 2) STAND_IN_GEOMETRIC(T, T##3, 3) STAND_IN_GEOMETRIC(T, T##4, 4)     \
    inline T##3 cross(T##3 x, T##3 y) { return x.yzx * y.zxy - x.zxy * y.yzx; }
STAND_IN_GEOMETRY(float)
STAND_IN_GEOMETRY(half)

template <class T, int N> T determinant(matrix<T, N, N> whole) {
    if constexpr (N == 2) return whole.elements[0].x * whole.elements[1].y - whole.elements[1].x * whole.elements[0].y;
    else {
        T sum = 0;
        for (int left_out = 0; left_out < N; left_out++) {
            matrix<T, N - 1, N - 1> minor;
            for (int column = 1; column < N; column++)
                for (int row = 0; row < N - 1; row++)
                    minor.elements[column - 1].parts[row] = whole.elements[column].parts[row + (row >= left_out)];
            sum += T(left_out % 2 ? -1 : 1) * whole.elements[0].parts[left_out] * determinant(minor);
        }
        return sum;
    }
}

#define STAND_IN_PACKING(name, N, Stored, least, most)                                                               \
    inline uint pack_float_to_##name(float##N x) { return as_type<uint>(Stored##N(rint(clamp(x, least, 1.0f) * most))); } \
    inline float##N unpack_##name##_to_float(uint x) { return max(float##N(as_type<Stored##N>(x)) / most, least); }
STAND_IN_PACKING(unorm4x8, 4, uchar, 0.0f, 255.0f)
STAND_IN_PACKING(snorm4x8, 4, char, -1.0f, 127.0f)
STAND_IN_PACKING(unorm2x16, 2, ushort, 0.0f, 65535.0f)
STAND_IN_PACKING(snorm2x16, 2, short, -1.0f, 32767.0f)

// Only single precision has the two variants.
#define STAND_IN_VARIANT(name)                                                                                     \
    template <class First, class... Rest> auto name(First first, Rest... rest) {                                   \
        static_assert(__is_same(typename stand_in::Shape<decltype(metal::name(first, rest...))>::Scalar, float)); \
        return metal::name(first, rest...);                                                                        \
    }
#define STAND_IN_VARIANTS                                                                               \
    STAND_IN_VARIANT(min) STAND_IN_VARIANT(max) STAND_IN_VARIANT(clamp) STAND_IN_VARIANT(normalize)     \
    STAND_IN_VARIANT(tanh) STAND_IN_VARIANT(atan2) STAND_IN_VARIANT(sinh) STAND_IN_VARIANT(cosh)
namespace fast { STAND_IN_VARIANTS }
namespace precise { STAND_IN_VARIANTS }

}  // namespace metal
