// run: compile -g
#version 450
shared float x;
void main() {
    x
        = sin(x);
}
// check: DebugLine {{%\w+}} %uint_6 %uint_6 %uint_9 %uint_16
// check-next: OpStore
