// A counter takes a binding once code that can run steps it or copies its buffer: first in the entry point, then in callees.
// run: dxc -spirv -T cs_6_6
// check-dag: OpDecorate %idle Binding 0
// check-dag: OpDecorate %passed Binding 1
// check-dag: OpDecorate %many Binding 4
// check-dag: OpDecorate %counter_var_passed Binding 5
// check-dag: OpDecorate %counter_var_stepped Binding 6
// check-dag: OpDecorate %counter_var_late Binding 7
// check-dag: OpDecorate %ResourceDescriptorHeap Binding 8
[[vk::counter_binding(1)]] RWStructuredBuffer<uint> idle;
RWStructuredBuffer<uint> passed, late, stepped, many[2];

void unreached() { idle.IncrementCounter(); }
uint step_late() { return late.IncrementCounter(); }
uint step_any(RWStructuredBuffer<uint> buffer) { return buffer.IncrementCounter(); }

[numthreads(1, 1, 1)]
void main() {
    RWBuffer<uint> results = ResourceDescriptorHeap[0];
    many[step_late()][0] = 1;
    idle[0] = step_any(passed);
    passed[0] = stepped.IncrementCounter();
    results[0] = 1;
}
