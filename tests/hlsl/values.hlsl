// What the language computes, run on the CPU.
// run: run
// check: literals 2147483647 0.333333
// check-next: remainder -1 shift 2
// check-next: product 19 22 43 50 cells 4 2 3 1
// check-next: flattened 1 2 3 4 5
// check-next: bits -1 9 1151
// check-next: copies 5 6 2.5
// check-next: templates 120 7 2 1
// check-next: methods 4 6 3
// check-next: macros 6 1
#define SUM(first, ...) (first + add(__VA_ARGS__))

struct Bits { int small : 7; uint large : 9; };
struct Mixed { int2 pair; float rest[3]; };

template <int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { static const int value = 1; };
template <typename T> int kind(T) { return 1; }
template <typename T, int N> int kind(vector<T, N>) { return N; }
template <typename T> T add(T left, T right = 4) { return left + right; }

namespace plane {
struct Counted { int uses; void use() { ++uses; } };
struct Point : Counted {
    int x, y;
    Point operator+(Point other) { Point sum = { 0, x + other.x, y + other.y }; return sum; }
};
}

int bump(inout int first, inout int second) { first += 1; int seen = second; second = first; return seen; }
void halve(float whole, out double half_of_it) { half_of_it = whole / 2; }

[numthreads(1, 1, 1)]
void main(uint zero : SV_GroupIndex) {
    printf("literals %d %f\n", (int)(4294967294 / 2), 1 / 3.0);
    printf("remainder %d shift %u\n", (int(zero) - 7) % 3, 1u << (33 + zero));

    int2x2 whole = { 1, 2, 3, 4 };
    int2x2 product = (int2x2)mul(float2x2(whole), float2x2(5, 6, 7, 8));
    whole._11_22 = whole._m11_m00;
    printf("product %d %d %d %d cells %d %d %d %d\n", product._11, product._12, product._21, product._22,
           whole[0][0], whole[0][1], whole[1][0], whole[1][1]);

    Mixed mixed = { 1, float3(2, 3, 4), 5 };
    int flat[5] = (int[5])mixed;
    printf("flattened %d %d %d %d %d\n", flat[0], flat[1], flat[2], flat[3], flat[4]);

    Bits bits = { 127, 7 };
    bits.large += 2;
    printf("bits %d %u %u\n", bits.small, bits.large, (bits.large << 7) - 1);

    int shared_argument = 5;
    float narrow;
    int seen = bump(shared_argument, shared_argument);
    halve(5, narrow);
    printf("copies %d %d %.1f\n", seen, shared_argument, narrow);

    printf("templates %d %d %d %d\n", Factorial<5>::value, add(3), kind(float2(0, 0)), kind(whole));

    plane::Point a = { 1, 1, 2 }, points[2] = { a, 0, 3, 4 };
    points[zero].use();
    points[zero].use();
    printf("methods %d %d %d\n", (a + points[1]).x, (a + points[1]).y, points[0].uses);

#if 1ull << 40 > 0 && (true ? -1 < 0 : 0) && !(-1 < 0u)
    printf("macros %d %d\n", SUM(1, 2, 3), 1);
#endif
}
