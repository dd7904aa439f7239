#version 450
#extension GL_GOOGLE_cpp_style_line_directive : require
shared int x;
void main() {
#line 900
    x = 1;
#line 70 "template.glsl"
    x = 2;
}
// run: compile -g
// check: DebugLine [[main:%\w+]] %uint_6 %uint_6
// check: OpStore %x %int_1
// check-not: [[main]]
// check: DebugLine {{%\w+}} %uint_70 %uint_70
// run: glslc -g -S -o -
// check: OpLine {{%\w+}} 6 7
// check-next: OpStore %x %int_1
// check-next: OpLine {{%\w+}} 70 7
