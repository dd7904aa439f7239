// run: compile --env vulkan1.3
#version 450
#extension GL_EXT_long_vector : require
layout(binding = 0) buffer Data { float first; vector<float, 6> weights; vector<int, 6> counts; vec4 head; bool same; };
void main() {
    weights = max(weights * 2.0, first) + counts;
    counts = vector<int, 6>(ivec4(head), counts) << 1u;
    head = vec4(weights);
    same = counts == vector<int, 6>(7);
}
// check: OpCapability LongVectorEXT
// check: OpMemberDecorate %Data 1 Offset 16
// check: OpMemberDecorate %Data 2 Offset 48
// check: OpMemberDecorate %Data 3 Offset 80
// check: [[floats:%\w+]] = OpTypeVector %float 6
// check: OpVectorTimesScalar [[floats]]
// check: OpExtInst [[floats]] {{%\w+}} FMax
// check: OpConvertSToF [[floats]]
// check: OpShiftLeftLogical
// check: OpCompositeConstruct %v4float
// check: OpAll %bool
