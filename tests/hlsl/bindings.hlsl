// Attributes come first, then registers with their shifts, then the lowest free binding. Counters that only use makes come last.
// run: dxc -spirv -Od -T cs_6_0 -fvk-t-shift 10 all
// check-dag: OpDecorate %chosen Binding 1
// check-dag: OpDecorate %shifted Binding 12
// check-dag: OpDecorate %shifted DescriptorSet 3
// check-dag: OpDecorate %counted Binding 0
// check-dag: OpDecorate %_Globals Binding 2
// check-dag: OpDecorate %counter_var_counted Binding 3
RWStructuredBuffer<float> counted;
[[vk::binding(1)]] Buffer<float> chosen : register(t7);
Buffer<float> shifted : register(t2, space3);
float gain;

[numthreads(1, 1, 1)]
void main() { counted[counted.IncrementCounter()] = chosen[0] + shifted[0] * gain; }
