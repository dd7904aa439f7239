// What host.cpp gives the running shader.
#pragma once

namespace host {

constexpr unsigned LANES = 8, MOST_BYTES = 32;

// The ids of the running thread. A quad of fragments, or one vertex, counts as a threadgroup.
struct Ids {
    unsigned in_group[3], group[3], size[3], groups[3], index;
    bool is_discarded;
};

// What each lane of a SIMD-group brought to a meeting.
struct Meeting {
    unsigned long active;
    alignas(MOST_BYTES) char values[LANES][MOST_BYTES];
};

// A buffer, a texture with its sampler's state, or a list of results. A texel has 32 bits for each channel.
struct Object {
    unsigned width, height, depth, layers, levels, channels, is_linear, repeats, size;
    char* bytes;
};

Ids& ids();
// Waits for the lanes that come to the same call.
const Meeting& meet(const void* value, unsigned size);
void barrier();
Object& object(unsigned index);
// True at every other call.
bool is_unlucky();
// Ends the run, because the shader has done what Metal leaves undefined.
#ifdef __OPENCL_CPP_VERSION__
[[noreturn]] void undefined(const __constant char* what);
#else
[[noreturn]] void undefined(const char* what);
// Reads a job from standard input, calls `invoke` on each of its threads, and writes the objects to standard output.
int run(void (*invoke)());
#endif

}  // namespace host
