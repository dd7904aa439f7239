// run: dxc -T ps_6_0 -Zi -Qembed_debug
[noinline] float square(float side) {
    return side * side;
}

float main(float x : X) : SV_Target {
    return square(x);
}
// check: var:"side" !DIExpression() func:"square"
// check: fmul fast float {{.*}} line:3
// check: !DILocation(line: 3, {{.*}} inlinedAt:
