// run: check
#version 120
int flat, sample, uint, layout, buffer;
int class; //~ error: `class` is a reserved word
void main() {
    flat = sample % 2; //~ error: `%` needs `#version 130`
    double d; //~ error: `double` needs `#version 400`
}
