// A function that takes a resource must be inlined, even into the step of a loop, where its returns do not fit.
// run: run
// check: for 0
// check-next: for 1
// check-next: for 3
// check-next: for 7
// check-next: do 1
// check-next: do 2
// check-next: do 3
// check-next: calls 8
RWStructuredBuffer<uint> calls;

uint stride(RWStructuredBuffer<uint> tally, uint from) {
    tally[0]++;
    for (uint bit = 1; bit < 16; bit *= 2) {
        if (bit > from) return bit;
    }
    return 16;
}

[numthreads(1, 1, 1)]
void main() {
    for (uint at = 0; at < 20; at += stride(calls, at)) {
        if (at == 15) break;
        printf("for %u\n", at);
        if (at == 1) continue;
    }
    uint round = 0;
    do {
        if (++round == 4) continue;
        printf("do %u\n", round);
    } while (stride(calls, round) < 8);
    printf("calls %u\n", calls[0]);
}
