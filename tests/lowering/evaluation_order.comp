// run: compile
#version 450
void take(int first, int second) {}
void main() {
    int a[4], i;
    a[i++] = i;
    take(i, i++);
}
// check: [[index:%\w+]] = OpLoad %int %i
// check: OpStore %i
// check: [[value:%\w+]] = OpLoad %int %i
// check: [[element:%\w+]] = OpAccessChain {{%\w+}} %a [[index]]
// check: OpStore [[element]] [[value]]
// check: [[first:%\w+]] = OpLoad %int %i
// check: [[second:%\w+]] = OpLoad %int %i
// check: OpStore %i
// check: OpFunctionCall %void %take [[first]] [[second]]
