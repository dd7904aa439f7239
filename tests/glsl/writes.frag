// run: check
#version 450
uniform float gain;
in float given;
layout(binding = 0) buffer Data { readonly float fixed_value; writeonly float sink; };
void change(const float a, inout float b) { a = b; } //~ error: cannot assign to constant `a`
void main() {
    gain = 1.0; //~ error: cannot assign to uniform `gain`
    change(1.0, given); //~ error: cannot assign to input `given`
    fixed_value++; //~ error: cannot assign to `readonly` `fixed_value`
    sink = sink + 1.0; //~ error: cannot read `sink`
    float x;
    float(x) = 1.0; //~ error: a value that is not a variable
}
