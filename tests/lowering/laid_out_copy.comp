#version 450
struct Pair { float weights[2]; };
layout(binding = 0, std140) buffer Data { Pair pair; bool flag; } data;
void main() {
    Pair copy = data.pair;
    data.flag = copy.weights[0] > 0.0;
}
// run: compile --env vulkan1.0
// check: BufferBlock
// check-not: OpCopyLogical
// check: OpCompositeConstruct
// check: OpSelect %uint {{%\w+}} %uint_1 %uint_0
// run: compile --env vulkan1.2
// check-not: BufferBlock
// check: OpCopyLogical
