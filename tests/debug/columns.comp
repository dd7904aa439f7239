// run: compile -g
#version 450
#define TWICE(v) (v + v)
shared float x;
void main() {
    x = x * TWICE(x);
}
// check: DebugLine {{%\w+}} %uint_6 %uint_6 %uint_13 %uint_20
// check: OpFAdd
// check-next: DebugLine {{%\w+}} %uint_6 %uint_6 %uint_9 %uint_20
// check-next: OpFMul
// check-next: DebugLine {{%\w+}} %uint_6 %uint_6 %uint_7 %uint_20
// check-next: OpStore
// check-next: DebugLine {{%\w+}} %uint_7 %uint_7 %uint_1 %uint_1
// check-next: OpReturn
