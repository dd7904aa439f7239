// run: compile -O -g
#version 450
layout(binding = 0) buffer Data { uint data[]; };
struct Pair { uint kept; uint lost; };
void main() {
    Pair pair;
    pair.kept = data[1];
    pair.lost = data[2];
    data[0] = pair.kept;
}
// check: [[pair:%\w+]] = OpExtInst %void {{%\w+}} DebugLocalVariable
// check: [[nothing:%\w+]] = OpUndef
// check-not: OpVariable {{.*}} Function
// check: [[kept:%\w+]] = OpLoad %uint
// check: DebugValue [[pair]] [[kept]] {{%\w+}} %uint_0
// check-not: OpLoad
// check: DebugValue [[pair]] [[nothing]] {{%\w+}} %uint_1
// check: OpStore {{%\w+}} [[kept]]
