// run: glslang auxiliary/webgl.conf
#version 100
precision mediump float;
uniform vec4 tints[4];
uniform int chosen;
void reset(out int number) { number = 0; }
void main() {
    vec4 own[4];
    for (int i = 0; i < 2; i++) own[chosen] += tints[2 * i + 1];
    for (int i = 0; i < chosen; i++) {}
    for (int i = 0; i < 4; i += 2) reset(i);
    while (false) {}
    gl_FragColor = tints[chosen];
}
// check-not: 0:9:
// check: 0:10: the limits rule out a `for` loop of this form
// check: 0:12: this kind of loop is ruled out
// check-not: 0:9:
// check: 0:11: the limits rule out changing a loop's index
// check: 0:13: without `generalUniformIndexing`
