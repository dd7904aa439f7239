// The arguments and the result of one `dx.op` call, by the overload's type.

typedef uint32_t u32;
typedef uint64_t u64;

typedef union { u64 bits; u32 words[4]; void *pointer; } Slot;
Slot arguments[20];
_Alignas(16) unsigned char results[64];
static int width;
static bool is_float;

#define ARGUMENT(index) arguments[index].bits
#define REAL(index) to_real(ARGUMENT(index), width)
#define SIGNED(index) to_signed(ARGUMENT(index), width)

static _Noreturn void fail(const char *what, long number) {
  fprintf(stderr, "error: %s %ld\n", what, number);
  exit(1);
}

static int64_t to_signed(u64 bits, int width) { return (int64_t)(bits << (64 - width)) >> (64 - width); }

static double to_real(u64 bits, int width) {
  union { u64 bits; float single; double twice; } view = {bits};
  if (width != 16) return width == 32 ? view.single : view.twice;
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                     : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                    : ldexp(fraction, -24);
  return bits & 0x8000 ? -magnitude : magnitude;
}

static u64 from_real(double value, int width) {
  union { u64 bits; float single; double twice; } view = {0};
  if (width == 32) return view.single = value, view.bits;
  if (width == 64) return view.twice = value, view.bits;
  u64 sign = signbit(value) ? 0x8000 : 0;
  if (isnan(value)) return 0x7e00;
  if (fabs(value) >= 65520) return sign | 0x7c00;
  int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
  return sign | (((u64)(exponent + 14) << 10) + (u64)rint(ldexp(fabs(value), 10 - exponent)));
}

// What LLVM calls for halves.
float __gnu_h2f_ieee(uint16_t bits) { return to_real(bits, 16); }
uint16_t __gnu_f2h_ieee(float value) { return from_real(value, 16); }
uint16_t __truncdfhf2(double value) { return from_real(value, 16); }

static void give(u64 bits) { memcpy(results, &bits, 8); }
static void give_real(double value) { give(from_real(value, width)); }
static void give_part(int index, u64 bits, int bytes) { memcpy(results + index * bytes, &bits, bytes); }
