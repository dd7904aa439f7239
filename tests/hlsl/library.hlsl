// Each entry point lists only what it uses, and a payload is written in place, since a shader may end at once.
// run: compile --env vulkan1.2
// check: OpEntryPoint AnyHitKHR {{%\w+}} "cut" %seen{{$}}
// check: OpEntryPoint GLCompute {{%\w+}} "clear" %counts{{$}}
// check: OpAccessChain {{%\w+}} %seen
// check-next: OpStore
// check-next: OpIgnoreIntersectionKHR
RWStructuredBuffer<uint> counts;
struct Payload { uint hits; };

[shader("anyhit")] void cut(inout Payload seen) { seen.hits = 1; IgnoreHit(); }
[shader("compute")] [numthreads(1, 1, 1)] void clear() { counts[0] = 0; }
