// run: compile --target msl
// run: compile --target msl -O
#version 450
layout(binding = 0) buffer Data { float x; };
void main() {
    x += 1.0;
    x = float(double(x) / 3.0lf);  //~ error: [no-metal-form]: Metal has no doubles
}
