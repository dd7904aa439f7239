// Runs the threads of one threadgroup after another, as fibres that take turns.
#include "include/host.h"

#include <ucontext.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace host {
namespace {

constexpr size_t STACK_BYTES = 1 << 20, PAGE_BYTES = 1 << 14;

enum class State { Ready, Meeting, AtBarrier, Done };

struct Fibre {
    ucontext_t context;
    State state;
    Ids ids;
    char value[MOST_BYTES];
    // The calls under way, outermost first. Unoptimised code lies in the order of its source.
    std::vector<void*> place;
    void* first_frame;
    char* stack;
};

std::vector<Fibre> fibres;
std::vector<Meeting> meetings;
std::vector<Object> objects;
ucontext_t scheduler;
Fibre* running;
void (*shader)();

void start() {
    running->first_frame = __builtin_frame_address(0);
#ifdef __SSE__
    // Apple's GPUs flush subnormal floats (§8.1).
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
    shader();
    running->state = State::Done;
}

void pause(State state) {
    running->state = state;
    swapcontext(&running->context, &scheduler);
}

// Lets the lanes that are least far go on together, so that the others are still there when they catch up.
bool hold_meeting(size_t group) {
    auto first = fibres.begin() + group * LANES, end = fibres.begin() + std::min(fibres.size(), (group + 1) * LANES);
    const std::vector<void*>* place = nullptr;
    for (auto lane = first; lane != end; ++lane)
        if (lane->state == State::Meeting && (!place || lane->place < *place)) place = &lane->place;
    if (!place) return false;
    meetings[group] = {};
    for (auto lane = first; lane != end; ++lane) {
        if (lane->state != State::Meeting || lane->place != *place) continue;
        meetings[group].active |= 1ul << (lane - first);
        memcpy(meetings[group].values[lane - first], lane->value, MOST_BYTES);
        lane->state = State::Ready;
    }
    return true;
}

void run_group(Ids ids) {
    for (Fibre& fibre : fibres) {
        unsigned index = ids.index = &fibre - fibres.data();
        for (int axis = 0; axis < 3; index /= ids.size[axis++]) ids.in_group[axis] = index % ids.size[axis];
        fibre.ids = ids;
        fibre.state = State::Ready;
        getcontext(&fibre.context);
        fibre.context.uc_stack = {.ss_sp = fibre.stack, .ss_size = STACK_BYTES};
        fibre.context.uc_link = &scheduler;
        makecontext(&fibre.context, start, 0);
    }
    for (bool goes_on = true; goes_on;) {
        for (Fibre& fibre : fibres)
            if (fibre.state == State::Ready) swapcontext(&scheduler, &(running = &fibre)->context);
        goes_on = false;
        for (size_t group = 0; group < meetings.size(); group++) goes_on |= hold_meeting(group);
        if (goes_on) continue;
        for (Fibre& fibre : fibres)
            if (fibre.state == State::AtBarrier) fibre.state = State::Ready, goes_on = true;
    }
}

void read(void* into, size_t bytes) {
    if (fread(into, 1, bytes, stdin) != bytes) undefined("the job is cut short");
}

}  // namespace

Ids& ids() { return running->ids; }

const Meeting& meet(const void* value, unsigned size) {
    memcpy(running->value, value, size);
    running->place.clear();
    for (auto frame = (void**)__builtin_frame_address(0); frame != running->first_frame; frame = (void**)frame[0])
        running->place.insert(running->place.begin(), frame[1]);
    pause(State::Meeting);
    return meetings[running->ids.index / LANES];
}

void barrier() { pause(State::AtBarrier); }

Object& object(unsigned index) { return objects.at(index); }

bool is_unlucky() {
    static bool was;
    return was = !was;
}

void undefined(const char* what) {
    fprintf(stderr, "error: %s\n", what);
    exit(1);
}

int run(void (*invoke)()) {
    Ids ids = {};
    unsigned count;
    shader = invoke;
    read(ids.groups, sizeof ids.groups);
    read(ids.size, sizeof ids.size);
    read(&count, sizeof count);
    objects.resize(count);
    for (Object& object : objects) {
        read(&object, offsetof(Object, size) + sizeof object.size);
        // A GPU's memory comes in pages, so a small overrun finds zeros.
        size_t room = (object.size / PAGE_BYTES + 2) * PAGE_BYTES;
        object.bytes = (char*)memset(aligned_alloc(256, room), 0, room);
        read(object.bytes, object.size);
    }
    fibres.resize(ids.size[0] * ids.size[1] * ids.size[2]);
    meetings.resize((fibres.size() + LANES - 1) / LANES);
    for (Fibre& fibre : fibres) fibre.stack = (char*)malloc(STACK_BYTES);
    for (ids.group[2] = 0; ids.group[2] < ids.groups[2]; ids.group[2]++)
        for (ids.group[1] = 0; ids.group[1] < ids.groups[1]; ids.group[1]++)
            for (ids.group[0] = 0; ids.group[0] < ids.groups[0]; ids.group[0]++) run_group(ids);
    for (Object& object : objects) fwrite(object.bytes, 1, object.size, stdout);
    return 0;
}

}  // namespace host
