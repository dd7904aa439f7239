// The types that enums compute in.
// run: run --enable-16bit-types
// check: signed 1 -2 -2 -7
// check-next: choices -1 -10 -10
// check-next: narrow 0
// check-next: unsigned 858993457 1
// check-next: inferred 1 2147483648 -1
// check-next: wide 1 6
enum Count : uint { NONE, FIVE = 5 };
enum Large { SEVENTEENTH_BIT = 1 << 16 };
enum Flags { LOWEST = 1, HIGHEST = 1 << 31 };
enum Sign { MINUS = -1, ZERO };
enum Wide : uint64_t { HIGH = 0x100000005, HIGHER };

[numthreads(1, 1, 1)]
void main(int zero : SV_GroupIndex) {
    int negative = zero - 10, quotient = negative;
    quotient /= FIVE;
    printf("signed %u %d %d %d\n", uint(negative < FIVE), negative / FIVE, quotient, (FIVE - 19) / 2);
    printf("choices %d %d %d\n", (zero == 0 ? negative : FIVE) / 10, min(negative, FIVE), clamp(negative, -20, FIVE));
    printf("narrow %u\n", uint(uint16_t(zero) | SEVENTEENTH_BIT));
    printf("unsigned %u %u\n", uint((Count)negative / FIVE), uint(uint(negative) > FIVE));
    printf("inferred %u %.0f %.0f\n", uint(HIGHEST > LOWEST), float(HIGHEST), float(MINUS));
    printf("wide %u %u\n", uint(HIGH / 0x100000000), uint(HIGHER));
}
