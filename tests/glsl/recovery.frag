// run: check
#version 450
struct Pair { float first; float second }; //~ error: expected `;`, but found `}`
float brightness;
void main() {
    float a = 1.0 +; //~ error: expected an expression
    float b = a * brightnes; //~ error: `brightnes` is not declared
    b = brightnes + a;
    Piar p; //~ error: `Piar` is not declared
    p.first = 1.0;
    if (b) {} //~ error: a condition must be `bool`
    vec2 v = vec2(1, 2, 3); //~ error: its last argument is unused
    v.xx = v; //~ error: cannot repeat a component
    v.xr; //~ error: one of `xyzw`, `rgba` and `stpq`
    v[2]; //~ error: past the end of `vec2`
}
