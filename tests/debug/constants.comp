// run: compile -g
#version 450
layout(constant_id = 0) const uint count = 2;
shared float cells[count];
void main() {
    const float gain = 0.75;
    const double unused = 0.5lf;
    cells[0] = 1.0;
}
// check: OpCapability Shader
// check-next: OpExtension
// check: DebugTypeArray {{%\w+}} %count
// check: [[undefined:%\w+]] = OpUndef
// check: DebugValue {{%\w+}} %float_0_75
// check: DebugValue {{%\w+}} [[undefined]]
