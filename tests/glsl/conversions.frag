// run: check
#version 400
void take(uint a);
void take(float a);
void wide(float a);
void wide(double a);
void give(out int a);
void main() {
    int i = 1.5; //~ error: the initial value must be `int`, but this is `float`
    uint u = i;
    double d = u * 2.0;
    vec2 v = ivec2(i);
    vec3 w = v; //~ error: must be `vec3`
    bool b = i; //~ error: must be `bool`
    take(i); //~ error: more than one overload fits the call `take(int)`
    wide(i);
    give(d);
    give(b); //~ error: no overload fits the call `give(bool)`
    i += 1.0; //~ error: `+=` cannot be applied to `int` and `float`
    v = v * mat3(1); //~ error: `*` cannot be applied to `vec2` and `mat3`
    i = i << v; //~ error: `<<` cannot be applied
}
