// Scalars, vectors, matrices and arrays (§2.1 to §2.3), and their operators (§3).
#pragma once

typedef unsigned char uchar, uint8_t;
typedef unsigned short ushort, uint16_t;
typedef unsigned int uint, uint32_t;
typedef unsigned long ulong, uint64_t, size_t;
typedef char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;

#ifndef __OPENCL_CPP_VERSION__
constexpr half operator""h(long double value) { return half(value); }
#endif

// It converts to a float by itself, but a float must be converted to it.
struct bfloat {
    ushort bits;
    bfloat() = default;
    explicit bfloat(float value) {
        uint wide = __builtin_bit_cast(uint, value);
        bits = value != value ? wide >> 16 | 0x40 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
    }
    operator float() const { return __builtin_bit_cast(float, uint(bits) << 16); }
};

namespace metal {
template <class T, int N> struct vec;
template <class Vector> struct packed;
}  // namespace metal

namespace stand_in {

template <bool> struct Condition {};
template <> struct Condition<true> { using Met = int; };
template <bool holds> using If = typename Condition<holds>::Met;
template <class T> struct Identity { using Type = T; };
template <class T> using Given = typename Identity<T>::Type;

template <class T> constexpr bool is_float = __is_floating_point(T) || __is_same(T, half) || __is_same(T, bfloat);
template <class T> constexpr bool is_scalar = __is_integral(T) || is_float<T>;

// The components that an argument adds to a vector of T. A vector must be of T already.
template <class T, class Part> constexpr int components = is_scalar<Part> ? 1 : 99;
template <class T, int N> constexpr int components<T, metal::vec<T, N>> = N;
template <class T, int N> constexpr int components<T, metal::packed<metal::vec<T, N>>> = N;

template <class T> struct Shape { using Scalar = T; static constexpr int count = 1; };
template <class T, int N> struct Shape<metal::vec<T, N>> { using Scalar = T; static constexpr int count = N; };

// Unsigned numbers wrap however narrow they are. Signed ones must not overflow.
template <class T> auto widened(T value) {
    if constexpr (__is_unsigned(T) && sizeof(T) < 4) return uint(value);
    else return value;
}

template <class T> T quotient(T x, T y) { return !is_float<T> && y == T(0) ? T(-1) : T(x / y); }

template <class T> T remainder(T x, T y) {
    if (x < 0 || y < 0) host::undefined("`%` has a negative operand");
    return y == 0 ? x : T(x % y);
}

// OpenCL refuses a `?:` whose arms are objects in different address spaces. `Copy() = arm` takes an arm out of its own.
struct Copy {
    template <class T> constexpr T operator=(T value) const { return value; }
};

// The value of a function constant. It is no constant expression, so it cannot be the length of an array.
template <class T> T given(ulong bits) { return *(T*)&bits; }

inline void check_index(long index, long count) {
    if (index < 0 || index >= count) host::undefined("an index is out of bounds");
}

}  // namespace stand_in

#define STAND_IN_SWIZZLE(name, Type, ...)                       \
    Type get_##name() const { return pick<__VA_ARGS__>(); }     \
    void put_##name(Type value) { place<__VA_ARGS__>(value); }  \
    __declspec(property(get = get_##name, put = put_##name)) Type name;
#define STAND_IN_4(p, ...) STAND_IN_SWIZZLE(p, Four, __VA_ARGS__)
#define STAND_IN_3(p, ...)                                                                  \
    STAND_IN_SWIZZLE(p, Three, __VA_ARGS__) STAND_IN_4(p##x, __VA_ARGS__, 0) STAND_IN_4(p##y, __VA_ARGS__, 1) \
    STAND_IN_4(p##z, __VA_ARGS__, 2) STAND_IN_4(p##w, __VA_ARGS__, 3)
#define STAND_IN_2(p, ...)                                                                  \
    STAND_IN_SWIZZLE(p, Two, __VA_ARGS__) STAND_IN_3(p##x, __VA_ARGS__, 0) STAND_IN_3(p##y, __VA_ARGS__, 1) \
    STAND_IN_3(p##z, __VA_ARGS__, 2) STAND_IN_3(p##w, __VA_ARGS__, 3)
#define STAND_IN_1(p, i) \
    STAND_IN_SWIZZLE(p, T, i) STAND_IN_2(p##x, i, 0) STAND_IN_2(p##y, i, 1) STAND_IN_2(p##z, i, 2) STAND_IN_2(p##w, i, 3)

#define STAND_IN_BINARY(op, Result, expression)                 \
    friend vec<Result, N> operator op(vec left, vec right) {    \
        vec<Result, N> result;                                  \
        for (int i = 0; i < N; i++) {                           \
            T x = left.parts[i], y = right.parts[i];            \
            result.parts[i] = Result(expression);               \
        }                                                       \
        return result;                                          \
    }
#define STAND_IN_ARITHMETIC(op, expression) \
    STAND_IN_BINARY(op, T, expression)      \
    vec operator op##=(vec right) { return *this = *this op right; }
#define STAND_IN_UNARY(op, Result)                                                 \
    friend vec<Result, N> operator op(vec operand) {                               \
        vec<Result, N> result;                                                     \
        for (int i = 0; i < N; i++) result.parts[i] = Result(op operand.parts[i]); \
        return result;                                                             \
    }

namespace metal {

// Components are properties, so that nothing can take their address.
template <class T, int N> struct alignas(sizeof(T) * (N == 3 ? 4 : N)) vec {
    static_assert(N >= 2 && N <= 4 && stand_in::is_scalar<T>);
    using Two = vec<T, 2>;
    using Three = vec<T, 3>;
    using Four = vec<T, 4>;
    T parts[N];

    vec() = default;
    template <class Scalar, stand_in::If<stand_in::is_scalar<Scalar> && (stand_in::is_float<T> || !stand_in::is_float<Scalar>)> = 0>
    vec(Scalar all) { for (int i = 0; i < N; i++) parts[i] = T(all); }
    template <class Scalar, stand_in::If<stand_in::is_float<Scalar> && !stand_in::is_float<T>> = 0>
    explicit vec(Scalar all) : vec(T(all)) {}
    template <class Other> explicit vec(vec<Other, N> other) { for (int i = 0; i < N; i++) parts[i] = T(other.parts[i]); }
    template <class Other, stand_in::If<!__is_same(Other, T)> = 0>
    explicit vec(packed<vec<Other, N>> other) : vec(vec<Other, N>(other)) {}
    template <class... Parts, stand_in::If<(sizeof...(Parts) > 1) && (stand_in::components<T, Parts> + ...) == N> = 0>
    vec(Parts... all) {
        int count = 0;
        (append(count, all), ...);
    }

    T& operator[](int index) { return stand_in::check_index(index, N), parts[index]; }
    T operator[](int index) const { return stand_in::check_index(index, N), parts[index]; }
    STAND_IN_1(x, 0) STAND_IN_1(y, 1) STAND_IN_1(z, 2) STAND_IN_1(w, 3)

    STAND_IN_ARITHMETIC(+, stand_in::widened(x) + y)
    STAND_IN_ARITHMETIC(-, stand_in::widened(x) - y)
    STAND_IN_ARITHMETIC(*, stand_in::widened(x) * y)
    STAND_IN_ARITHMETIC(/, stand_in::quotient(x, y))
    STAND_IN_ARITHMETIC(%, stand_in::remainder(x, y))
    STAND_IN_ARITHMETIC(&, x & y)
    STAND_IN_ARITHMETIC(|, x | y)
    STAND_IN_ARITHMETIC(^, x ^ y)
    STAND_IN_ARITHMETIC(<<, stand_in::widened(x) << (y & (8 * sizeof(T) - 1)))
    STAND_IN_ARITHMETIC(>>, x >> (y & (8 * sizeof(T) - 1)))
    STAND_IN_BINARY(==, bool, x == y)
    STAND_IN_BINARY(!=, bool, x != y)
    STAND_IN_BINARY(<, bool, x < y)
    STAND_IN_BINARY(<=, bool, x <= y)
    STAND_IN_BINARY(>, bool, x > y)
    STAND_IN_BINARY(>=, bool, x >= y)
    STAND_IN_BINARY(&&, bool, x && y)
    STAND_IN_BINARY(||, bool, x || y)
    STAND_IN_UNARY(-, T)
    STAND_IN_UNARY(~, T)
    STAND_IN_UNARY(!, bool)

private:
    template <class Part> void append(int& count, Part part) {
        if constexpr (stand_in::is_scalar<Part>) parts[count++] = T(part);
        else for (int i = 0; i < stand_in::components<T, Part>; i++) parts[count++] = part.parts[i];
    }
    template <int... at> auto pick() const {
        static_assert(((at < N) && ...), "the vector has no such component");
        if constexpr (sizeof...(at) == 1) return T((parts[at], ...));
        else return vec<T, sizeof...(at)>(T(parts[at])...);
    }
    template <int... at, class Value> void place(Value value) {
        static_assert(((at < N) && ...) && ((1 << at) + ...) == ((1 << at) | ...), "the components cannot be assigned");
        int from = 0;
        if constexpr (sizeof...(at) == 1) ((parts[at] = value), ...);
        else ((parts[at] = value.parts[from++]), ...);
    }
};

template <class T, int N> struct packed<vec<T, N>> {
    using Two = vec<T, 2>;
    using Three = vec<T, 3>;
    using Four = vec<T, 4>;
    T parts[N];

    packed() = default;
    packed(vec<T, N> whole) { for (int i = 0; i < N; i++) parts[i] = whole.parts[i]; }
    operator vec<T, N>() const {
        vec<T, N> whole;
        for (int i = 0; i < N; i++) whole.parts[i] = parts[i];
        return whole;
    }
    T& operator[](int index) { return stand_in::check_index(index, N), parts[index]; }
    T operator[](int index) const { return stand_in::check_index(index, N), parts[index]; }
    STAND_IN_SWIZZLE(x, T, 0) STAND_IN_SWIZZLE(y, T, 1) STAND_IN_SWIZZLE(z, T, 2) STAND_IN_SWIZZLE(w, T, 3)

private:
    template <int at> T pick() const { static_assert(at < N); return parts[at]; }
    template <int at> void place(T value) { static_assert(at < N); parts[at] = value; }
};

// An element lies in the address space of the whole.
#define STAND_IN_INDEX(space)                                                                                    \
    space Element& operator[](size_t index) space& { return stand_in::check_index(index, COUNT), elements[index]; } \
    const space Element& operator[](size_t index) const space& { return stand_in::check_index(index, COUNT), elements[index]; }

template <class Element, size_t COUNT> struct array {
    Element elements[COUNT];
    STAND_IN_SPACES(STAND_IN_INDEX)
    Element operator[](size_t index) && { return stand_in::check_index(index, COUNT), elements[index]; }
};

// §2.3.2: a matrix is made of columns, of all its scalars or of a diagonal, and never of a mixture.
template <class T, int COUNT, int ROWS> struct matrix {
    static_assert(__is_same(T, float) || __is_same(T, half));
    using Element = vec<T, ROWS>;
    Element elements[COUNT];

    matrix() = default;
    explicit matrix(T diagonal) {
        for (int i = 0; i < COUNT; i++)
            for (int row = 0; row < ROWS; row++) elements[i].parts[row] = i == row ? diagonal : T(0);
    }
    template <class... Columns, stand_in::If<sizeof...(Columns) == COUNT && ((stand_in::components<T, Columns> == ROWS) && ...)> = 0>
    matrix(Columns... columns) : elements{Element(columns)...} {}
    STAND_IN_SPACES(STAND_IN_INDEX)
    Element operator[](size_t index) && { return stand_in::check_index(index, COUNT), elements[index]; }

    friend matrix operator*(matrix left, T right) {
        for (int i = 0; i < COUNT; i++) left.elements[i] *= right;
        return left;
    }
    friend matrix operator*(T left, matrix right) { return right * left; }
    friend Element operator*(matrix left, vec<T, COUNT> right) {
        Element sum = left.elements[0] * right.parts[0];
        for (int i = 1; i < COUNT; i++) sum += left.elements[i] * right.parts[i];
        return sum;
    }
    friend vec<T, COUNT> operator*(Element left, matrix right) { return transpose(right) * left; }
    friend Element operator*=(Element& left, matrix right) { return left = left * right; }
    template <int COLUMNS> friend matrix<T, COLUMNS, ROWS> operator*(matrix left, matrix<T, COLUMNS, COUNT> right) {
        matrix<T, COLUMNS, ROWS> product;
        for (int i = 0; i < COLUMNS; i++) product.elements[i] = left * right.elements[i];
        return product;
    }
    friend matrix<T, ROWS, COUNT> transpose(matrix whole) {
        matrix<T, ROWS, COUNT> result;
        for (int i = 0; i < COUNT; i++)
            for (int row = 0; row < ROWS; row++) result.elements[row].parts[i] = whole.elements[i].parts[row];
        return result;
    }
};

}  // namespace metal

#define STAND_IN_VECTOR(T, N)      \
    typedef metal::vec<T, N> T##N; \
    typedef metal::packed<T##N> packed_##T##N;
#define STAND_IN_VECTORS(T) STAND_IN_VECTOR(T, 2) STAND_IN_VECTOR(T, 3) STAND_IN_VECTOR(T, 4)
STAND_IN_VECTORS(bool) STAND_IN_VECTORS(char) STAND_IN_VECTORS(uchar) STAND_IN_VECTORS(short) STAND_IN_VECTORS(ushort)
STAND_IN_VECTORS(int) STAND_IN_VECTORS(uint) STAND_IN_VECTORS(long) STAND_IN_VECTORS(ulong)
STAND_IN_VECTORS(half) STAND_IN_VECTORS(float) STAND_IN_VECTORS(bfloat)

namespace metal {
#define STAND_IN_MATRICES(T, N) \
    typedef matrix<T, N, 2> T##N##x2; typedef matrix<T, N, 3> T##N##x3; typedef matrix<T, N, 4> T##N##x4;
STAND_IN_MATRICES(half, 2) STAND_IN_MATRICES(half, 3) STAND_IN_MATRICES(half, 4)
STAND_IN_MATRICES(float, 2) STAND_IN_MATRICES(float, 3) STAND_IN_MATRICES(float, 4)
}  // namespace metal

// §2.23: the sizes must agree.
template <class To, class From> To as_type(From value) {
    static_assert(sizeof(To) == sizeof(From) && !__is_same(typename stand_in::Shape<To>::Scalar, bool));
    return __builtin_bit_cast(To, value);
}
