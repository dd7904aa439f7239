// run: compile --env vulkan1.2
struct Pair { double first, second; double sum() { return first + second; } };
uint64_t address;

[numthreads(1, 1, 1)]
void main() {
    vk::BufferPointer<Pair> pair = vk::BufferPointer<Pair>(address);
    pair.Get().first = pair.Get().sum();
}
// check: OpDecorate %this Aliased
// check: %this = OpFunctionParameter
// check: OpLoad %double {{%\w+}} Aligned 8
