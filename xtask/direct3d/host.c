// Runs a compute shader whose DXIL was compiled for this machine. For tests only; written from DXIL.rst.
//
// Standard input has 32-bit words: the size of a group; the number of groups; a count and that many `Buffer`s; a count
// and that many `Binding`s. The bytes of the buffers follow. Standard output gets those bytes after the dispatch.
//
// Each thread is a coroutine. In a wave, the lanes that are earliest in the listing run first, so that they meet again.

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "values.h"

#include "arithmetic.h"
#include "buffers.h"
#include "waves.h"

enum { AT_BARRIER = INT32_MAX - 1, FINISHED, STACK_BYTES = 1 << 20 };

typedef struct { ucontext_t context; int point; void *stack; } Thread;

static Thread threads[1024 + WAVE];
static ucontext_t scheduler;
static u32 size[3], groups[3], group[3], current;

void shader(void);

void converge(int point) {
  threads[current].point = point;
  swapcontext(&threads[current].context, &scheduler);
}

static u32 in_group(u32 axis) { return (u32[]){current % size[0], current / size[0] % size[1], current / size[0] / size[1]}[axis]; }

// Lets the other active lanes reach the same call.
static void offer(void) {
  memcpy(offered[lane], arguments, sizeof arguments);
  memset(arguments, 0, sizeof arguments);
  converge(threads[current].point);
  memcpy(arguments, offered[lane], sizeof arguments);
}

void operate(int overload_width, bool is_float_overload) {
  u32 opcode = ARGUMENT(0), first = ARGUMENT(1);
  if ((opcode >= 110 && opcode <= 123) || opcode == 135 || opcode == 136 || (opcode >= 165 && opcode <= 167) || opcode == 222) offer();
  width = overload_width, is_float = is_float_overload;
  memset(results, 0, sizeof results);
  bool waits = false;
  switch (opcode) {
  case 80: waits = first & 1; break;
  case 244: case 245: waits = ARGUMENT(2) & 1; break;
  case 93: give(group[first] * size[first] + in_group(first)); break;
  case 94: give(group[first]); break;
  case 95: give(in_group(first)); break;
  case 96: give(current); break;
  default:
    if (!compute(opcode) && !access_memory(opcode) && !exchange(opcode)) fail("the host lacks operation", opcode);
  }
  memset(arguments, 0, sizeof arguments);
  if (waits) converge(AT_BARRIER);
}

static void start(void) {
  shader();
  converge(FINISHED);
}

static void run_wave(u32 first) {
  for (;;) {
    int earliest = AT_BARRIER;
    EACH(other, ~0) if (threads[first + other].point < earliest) earliest = threads[first + other].point;
    if (earliest == AT_BARRIER) return;
    active = 0;
    EACH(other, ~0) active |= (threads[first + other].point == earliest) << other;
    EACH(other, active) lane = other, current = first + other, swapcontext(&scheduler, &threads[current].context);
  }
}

static void run_group(u32 count) {
  for (Thread *thread = threads; thread < threads + count; thread++) {
    getcontext(&thread->context);
    if (!thread->stack) thread->stack = malloc(STACK_BYTES);
    thread->context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = STACK_BYTES};
    makecontext(&thread->context, start, 0);
    thread->point = 0;
  }
  for (u32 index = count; index < count + WAVE; index++) threads[index].point = FINISHED;
  for (bool is_waiting = true; is_waiting;) {
    for (u32 first = 0; first < count; first += WAVE) run_wave(first);
    is_waiting = false;
    for (Thread *thread = threads; thread < threads + count; thread++)
      if (thread->point == AT_BARRIER) thread->point = 0, is_waiting = true;
  }
}

static void *take(void *into, size_t bytes) {
  if (fread(into, 1, bytes, stdin) != bytes) fail("the input lacks bytes:", bytes);
  return into;
}

int main(void) {
  take(size, sizeof size), take(groups, sizeof groups);
  take(&buffer_count, 4), take(buffers, buffer_count * sizeof *buffers);
  take(&binding_count, 4), take(bindings, binding_count * sizeof *bindings);
  for (u32 index = 0; index < buffer_count; index++) contents[index] = take(malloc(buffers[index].size), buffers[index].size);
  for (group[2] = 0; group[2] < groups[2]; group[2]++)
    for (group[1] = 0; group[1] < groups[1]; group[1]++)
      for (group[0] = 0; group[0] < groups[0]; group[0]++) run_group(size[0] * size[1] * size[2]);
  for (u32 index = 0; index < buffer_count; index++) fwrite(contents[index], 1, buffers[index].size, stdout);
}
