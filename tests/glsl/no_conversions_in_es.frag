#version 300 es
// run: check
float unqualified; //~ error: `float` has no default precision here
lowp bool flag; //~ error: `bool` cannot have a precision
uniform sampler3D volume; //~ error: `sampler3D` has no default precision here
float sin(float x); //~ error: `sin` is a built-in function
void main() {
    float x = 1; //~ error: must be `float`, but this is `int`
}
