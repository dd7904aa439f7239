// Operations on values alone. The numbers are those of DXIL.rst's table of opcodes.

static double rounded(double value) { return to_real(from_real(value, width), width); }
static double saturate(double value) { return fmin(fmax(value, 0), 1); }
static double fraction(double value) { return value - floor(value); }
static double inverse_root(double value) { return 1 / sqrt(value); }
static u32 first_high(u64 bits) { return bits ? __builtin_clzll(bits) - (64 - width) : -1; }

static double (*const UNARY[30])(double) = {
    [6] = fabs,  [7] = saturate, [12] = cos,  [13] = sin,      [14] = tan,  [15] = acos, [16] = asin,
    [17] = atan, [18] = cosh,    [19] = sinh, [20] = tanh,     [21] = exp2, [22] = fraction,
    [23] = log2, [24] = sqrt,    [25] = inverse_root, [26] = rint, [27] = floor, [28] = ceil, [29] = trunc,
};

static void dot(int count) {
  double sum = rounded(REAL(1) * REAL(1 + count));
  for (int index = 2; index <= count; index++) sum = rounded(sum + rounded(REAL(index) * REAL(index + count)));
  give_real(sum);
}

static int64_t byte(int argument, int index, bool is_signed) {
  u64 bits = ARGUMENT(argument) >> 8 * index & 255;
  return is_signed ? to_signed(bits, 8) : (int64_t)bits;
}

static void pack(int mode) {
  for (int index = 0; index < 4; index++) {
    int64_t value = SIGNED(2 + index), low = mode == 2 ? -128 : 0, high = low + 255;
    give_part(index, !mode ? value : value < low ? low : value > high ? high : value, 1);
  }
}

static bool compute(u32 opcode) {
  u64 a = ARGUMENT(1), b = ARGUMENT(2), c = ARGUMENT(3);
  // Logarithms and roots flush a subnormal float.
  if (opcode >= 23 && opcode <= 25 && width == 32 && !(a & 0x7f800000)) ARGUMENT(1) &= 0x80000000;
  if (opcode < 30 && UNARY[opcode]) return give_real(UNARY[opcode](REAL(1))), true;
  switch (opcode) {
  case 8: give(!!isnan(REAL(1))); break;
  case 9: give(!!isinf(REAL(1))); break;
  case 10: give(!!isfinite(REAL(1))); break;
  case 30: give(__builtin_bitreverse64(a) >> (64 - width)); break;
  case 31: give(__builtin_popcountll(a)); break;
  case 32: give(a ? __builtin_ctzll(a) : -1); break;
  case 33: give(first_high(a)); break;
  case 34: give(first_high(SIGNED(1) < 0 ? ~SIGNED(1) : SIGNED(1))); break;
  case 35: give_real(fmax(REAL(1), REAL(2))); break;
  case 36: give_real(fmin(REAL(1), REAL(2))); break;
  case 37: give(SIGNED(1) > SIGNED(2) ? a : b); break;
  case 38: give(SIGNED(1) < SIGNED(2) ? a : b); break;
  case 39: give(a > b ? a : b); break;
  case 40: give(a < b ? a : b); break;
  case 44: give(a + b); break;  // The carry follows the sum.
  case 46: give_real(rounded(REAL(1) * REAL(2)) + REAL(3)); break;
  case 47: give_real(fma(REAL(1), REAL(2), REAL(3))); break;
  case 48: case 49: give(a * b + c); break;
  case 54: case 55: case 56: dot(opcode - 52); break;
  case 101: give(a | b << 32); break;
  case 102: give(a); break;
  case 130: give(from_real(to_real(a, 32), 16)); break;
  case 131: give(from_real(to_real(a & 0xffff, 16), 32)); break;
  case 162:
    give_real(REAL(1) + to_real(b, 16) * to_real(ARGUMENT(4), 16) + to_real(c, 16) * to_real(ARGUMENT(5), 16));
    break;
  case 163: case 164:
    for (int index = 0; index < 4; index++) give(a += byte(2, index, opcode == 163) * byte(3, index, opcode == 163));
    break;
  case 219:
    for (int index = 0; index < 4; index++) give_part(index, byte(2, index, a), width / 8);
    break;
  case 220: pack(a); break;
  default: return false;
  }
  return true;
}
