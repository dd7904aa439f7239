// Handles and buffers. What is out of bounds reads as zero, and is not written.

typedef struct { u32 size, channels, channel_bytes; } Buffer;
typedef struct { u32 class, id, space, number, stride, buffer, counter; } Binding;

static Buffer buffers[256];
static unsigned char *contents[256];
static Binding bindings[256];
static u32 buffer_count, binding_count;

static void find_binding(u32 class, u32 number, bool is_by_id, u32 range) {
  for (Binding *it = bindings; it < bindings + binding_count; it++)
    if (it->class == class && it->number == number && (is_by_id ? it->id : it->space) == range) return give((u64)it);
  fail("nothing is bound to register", number);
}

static const Binding *handle(void) { return arguments[1].pointer; }

static u32 element_bytes(void) {
  const Buffer *buffer = &buffers[handle()->buffer];
  return buffer->channels ? buffer->channels * buffer->channel_bytes : handle()->stride ? handle()->stride : 1;
}

static unsigned char *at(u64 offset, int bytes) {
  static unsigned char nowhere[8];
  u32 buffer = handle()->buffer;
  return offset + bytes <= buffers[buffer].size ? contents[buffer] + offset : memset(nowhere, 0, 8);
}

// Only a structured buffer has a second coordinate.
static unsigned char *component(int coordinates, int index) {
  u64 start = ARGUMENT(coordinates) * element_bytes() + (handle()->stride ? ARGUMENT(coordinates + 1) : 0);
  bool is_past_texel = buffers[handle()->buffer].channels && index * width / 8 >= element_bytes();
  return at(is_past_texel ? UINT32_MAX : start + index * width / 8, width / 8);
}

static void atomic(u32 operation, unsigned char *place, u64 operand, bool is_done) {
  u64 old = 0;
  memcpy(&old, place, width / 8);
  bool is_less = to_signed(old, width) < to_signed(operand, width);
  u64 outcomes[] = {old + operand, old & operand, old | operand, old ^ operand, is_less ? old : operand,
                    is_less ? operand : old, old < operand ? old : operand, old < operand ? operand : old, operand};
  if (is_done) memcpy(place, &outcomes[operation], width / 8);
  give(old);
}

static bool access_memory(u32 opcode) {
  int bytes = width / 8;
  switch (opcode) {
  case 57: find_binding(ARGUMENT(1), ARGUMENT(3), true, ARGUMENT(2)); break;
  case 217: find_binding(arguments[1].words[3] & 255, ARGUMENT(2), false, arguments[1].words[2]); break;
  case 216: give(ARGUMENT(1)); break;
  case 59:
    for (int offset = 0; offset < 16; offset += bytes) memcpy(results + offset, at(16 * ARGUMENT(2) + offset, bytes), bytes);
    break;
  case 68: case 139:
    for (int index = 0; index < 4; index++)
      if (opcode == 68 || ARGUMENT(4) >> index & 1) memcpy(results + index * bytes, component(2, index), bytes);
    break;
  case 69: case 140:
    for (int index = 0; index < 4; index++)
      if (ARGUMENT(8) >> index & 1) memcpy(component(2, index), &ARGUMENT(4 + index), bytes);
    break;
  case 70: {
    if (handle()->counter >= buffer_count) fail("no counter is bound beside register", handle()->number);
    u32 *counter = (u32 *)contents[handle()->counter];
    give(ARGUMENT(2) == 1 ? (*counter)++ : --*counter);
    break;
  }
  case 71: give(1); break;
  case 72: give(buffers[handle()->buffer].size / element_bytes()); break;
  case 78: atomic(ARGUMENT(2), component(3, 0), ARGUMENT(6), true); break;
  case 79: atomic(8, component(2, 0), ARGUMENT(6), !memcmp(component(2, 0), &ARGUMENT(5), bytes)); break;
  default: return false;
  }
  return true;
}
