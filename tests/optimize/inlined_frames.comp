// run: compile -O -g
#version 450
layout(binding = 0) buffer Data { uint data[]; };
uint inner(uint n) { return n * n; }
uint outer(uint m) { return inner(m + 1u); }
void main() {
    data[0] = outer(data[1]);
}
// check: [[first:%\w+]] = OpExtInst %void {{%\w+}} DebugInlinedAt %uint_7 {{%\w+$}}
// check: [[second:%\w+]] = OpExtInst %void {{%\w+}} DebugInlinedAt %uint_5 {{%\w+}} [[first]]
// check-not: OpFunctionCall
// check: [[sum:%\w+]] = OpIAdd
// check: DebugScope {{%\w+}} [[second]]
// check: DebugValue {{%\w+}} [[sum]]
// check: DebugLine {{%\w+}} %uint_4 %uint_4
// check-next: OpIMul %uint [[sum]] [[sum]]
