// run: compile --target msl --stage comp
RWStructuredBuffer<uint64_t> totals;
[numthreads(1, 1, 1)]
void main() {
    InterlockedAdd(totals[0], 1);  //~ error: Metal has no 64-bit atomics
}
