// Each mistake gives one message, and checking goes on.
// run: check
cbuffer Settings { float gain; };
StructuredBuffer<float> samples;
struct Pair { int a, b; };
enum Huge { SMALL, LARGE = 0x100000000 };  //~ error: needs more than 32 bits
void pick(int2 value);
void pick(uint2 value);
template <typename T> T twice(T value) { return value * 2; }  //~ error: no `operator*` takes `(Pair, literal int)`

void f(bool2 flags) {
    gain = 1;  //~ error: cannot write to `gain`
    samples[0] += 1;  //~ error: cannot write to `samples[0]`
    float x = missing + missing;  //~ error: `missing` is not declared
    float3 y = float2(x, x);  //~ error: cannot convert `float2` to `float3`
    float2 z = float3(x, x, x);  //~ warning: `float3` is truncated to `float2`
    z.xx = 1;  //~ error: repeats a component
    Pair pair = { 1, 2, 3 };  //~ error: needs 2 components, but is given 3
    pick(z);  //~ error: is ambiguous
    flags = flags && flags;  //~ error: use `and`
    twice((Pair)0);
    noise(x);  //~ error: chiaro does not support `noise`
    break;  //~ error: `break` must stand in a loop
}
