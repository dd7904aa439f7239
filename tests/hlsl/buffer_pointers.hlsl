// run: compile --env vulkan1.2
typedef struct Link link_t;
typedef vk::BufferPointer<link_t, 16> Next;
struct Link { float4 weight; Next next; uint visits; };
struct Start { Next first; uint64_t total; };
[[vk::push_constant]] Start start;

[numthreads(1, 1, 1)]
void main() {
    Start empty = (Start)0;
    for (auto link = start.first; (uint64_t)link != (uint64_t)empty.first; link = link.Get().next) {
        InterlockedAdd(link.Get().visits, 1);
        vk::RawBufferStore<double>(start.total, vk::RawBufferLoad<double>(start.total, 8) + link.Get().weight.y, 8);
    }
}
// check: OpMemoryModel PhysicalStorageBuffer64
// check: 2 Offset 24
// check-not: OpConstantNull
// check: OpAtomicIAdd
// check: OpLoad %double {{%\w+}} Aligned 8
// check: OpLoad %float {{%\w+}} Aligned 4
// check: OpStore {{%\w+}} {{%\w+}} Aligned 8
// check: OpLoad {{%\w+}} {{%\w+}} Aligned 16
