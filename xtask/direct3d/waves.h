// Operations across the active lanes of a wave.

enum { WAVE = 8 };
static u32 active, lane;
// The arguments of each active lane.
static Slot offered[WAVE][20];

#define OFFERED(other, index) offered[(other) % WAVE][index].bits
#define EACH(other, mask) for (u32 other = 0; other < WAVE; other++) if ((mask) >> other & 1)

enum { SUM, PRODUCT, MINIMUM, MAXIMUM, AND, OR, XOR };

static u64 combine(int operation, u64 a, u64 b, bool is_unsigned) {
  if (is_float) {
    double x = to_real(a, width), y = to_real(b, width);
    return from_real((double[]){x + y, x * y, fmin(x, y), fmax(x, y)}[operation], width);
  }
  bool is_less = is_unsigned ? a < b : to_signed(a, width) < to_signed(b, width);
  return (u64[]){a + b, a * b, is_less ? a : b, is_less ? b : a, a & b, a | b, a ^ b}[operation];
}

static u64 reduce(int operation, u32 lanes, bool is_unsigned) {
  if (!lanes) return operation == AND ? -1 : is_float ? from_real(operation == PRODUCT, width) : operation == PRODUCT;
  u64 result = OFFERED(__builtin_ctz(lanes), 1);
  EACH(other, lanes & (lanes - 1)) result = combine(operation, result, OFFERED(other, 1), is_unsigned);
  return result;
}

static u32 lanes_offering(u64 value) {
  u32 lanes = 0;
  EACH(other, active) lanes |= (OFFERED(other, 1) == value) << other;
  return lanes;
}

static bool exchange(u32 opcode) {
  u32 earlier = active & ((1 << lane) - 1), quad = active & 15 << (lane & ~3);
  u64 second = ARGUMENT(2);
  switch (opcode) {
  case 110: give(!earlier); break;
  case 111: give(lane); break;
  case 112: give(WAVE); break;
  case 113: give(lanes_offering(1) != 0); break;
  case 114: give(lanes_offering(0) == 0); break;
  case 115: give(lanes_offering(ARGUMENT(1)) == active); break;
  case 116: give(lanes_offering(1)); break;
  case 117: give(OFFERED(second, 1)); break;
  case 118: give(OFFERED(__builtin_ctz(active), 1)); break;
  case 119: give(reduce(second, active, ARGUMENT(3))); break;
  case 120: give(reduce(AND + second, active, true)); break;
  case 121: give(reduce(second, earlier, ARGUMENT(3))); break;
  case 122: give(OFFERED((lane & ~3) + second, 1)); break;
  case 123: give(OFFERED(lane ^ (second + 1), 1)); break;
  case 135: give(__builtin_popcount(lanes_offering(1))); break;
  case 136: give(__builtin_popcount(lanes_offering(1) & earlier)); break;
  case 165: give(lanes_offering(ARGUMENT(1))); break;
  case 166: give(reduce((int[]){SUM, AND, OR, XOR, PRODUCT}[ARGUMENT(6)], earlier & second, ARGUMENT(7))); break;
  case 167: give(__builtin_popcount(lanes_offering(1) & earlier & second)); break;
  case 222: give(second ? !(lanes_offering(0) & quad) : !!(lanes_offering(1) & quad)); break;
  default: return false;
  }
  return true;
}
