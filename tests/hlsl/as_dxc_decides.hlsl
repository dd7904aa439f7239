// Choices that the language leaves to DXC's habits. Each value is the one that DXC 1.8 gives.
// run: run
// check: shifts 1 134217728 -1
// check-next: arms 1
// check-next: overloads 3 3 1 2
// check-next: order 0 7 1
// check-next: specialisations 2 2 1
// check-next: literals 1 4 1
int spread(uint) { return 1; }
int spread(float3) { return 3; }
int integer(float) { return 1; }
int integer(int3) { return 3; }
int pair(uint2, uint2) { return 1; }
int pair(float, float) { return 2; }
int wide(uint) { return 1; }
int wide(uint64_t) { return 2; }

template <typename A, typename B> struct Which { static const int value = 0; };
template <typename A> struct Which<A, int> { static const int value = 1; };
template <typename A, int N> struct Which<vector<A, N>, int> { static const int value = 2; };
template <typename T, int N> int nested(T list[N]) { return 1; }
template <typename T, int M, int N> int nested(vector<T, M> list[N]) { return 2; }

static int cursor;
int advance() { cursor = 1; return 7; }

[numthreads(1, 1, 1)]
void main(uint zero : SV_GroupIndex) {
    uint count = 31 + zero;
    printf("shifts %u %u %d\n", ~0 >> count, (1 << count) >> 4, -1 >> int(count));
    printf("arms %u\n", uint((zero == 0 ? 0x80000000 : 0) > 5));
    printf("overloads %d %d %d %d\n", spread(0.5f), integer(1), pair(int(zero), int(zero)), wide(int(zero)));

    int slots[2] = { 0, 0 }, marks[2] = { 0, 0 }, at = 1;
    slots[cursor] = advance();
    marks[at++] = at;
    printf("order %d %d %d\n", slots[0], slots[1], marks[1]);

    float2 vectors[2] = { 1, 2, 3, 4 };
    printf("specialisations %d %d %d\n", Which<float3, int>::value, nested(vectors), nested(slots));
    printf("literals %u %u %g\n", uint(double(zero + 1) * sqrt(2.0) == 1.4142135623730951l), sizeof(1ul), pow(-2.0f - zero, 0));
}
