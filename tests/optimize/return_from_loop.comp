// run: compile -O -g
#version 450
layout(binding = 0) buffer Data { uint data[]; };
void mark(uint wanted) {
    for (uint i = 0u; i < data[0]; i++) {
        if (data[i] == wanted) return;
    }
    data[1] = wanted;
}
void main() {
    mark(data[2]);
}
// The test of whether the loop was left by `return` counts towards the loop's line, from column 0.
// check: [[returning:%\w+]] = OpPhi %bool
// check: DebugLine {{%\w+}} %uint_5 %uint_5 %uint_0 %uint_{{[1-9]}}
// check-next: OpSelectionMerge
// check-next: OpBranchConditional [[returning]]
// run: glslc -O -g -S -o -
// check: [[returning:%\w+]] = OpPhi %bool
// check-next: OpSelectionMerge
// check-next: OpBranchConditional [[returning]]
