// run: compile -O -g
#version 450
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    uint count = data[1];
    data[0] = count;
    while (count < 100u) count += 7u;
    data[2] = 5u;
}
// check: [[count:%\w+]] = OpExtInst %void {{%\w+}} DebugLocalVariable
// check: [[nothing:%\w+]] = OpUndef
// check: [[first:%\w+]] = OpLoad %uint
// check: DebugValue [[count]] [[first]]
// check: OpStore {{%\w+}} [[first]]
// check-not: OpLoopMerge
// check: DebugValue [[count]] [[nothing]]
// check: OpStore {{%\w+}} %uint_5
