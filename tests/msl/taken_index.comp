// run: compile --target msl --msl-bind 0.0=3 --msl-bind 0.1=3
//~? error: the map gives `second` the buffer index 3, which is taken
#version 450
layout(binding = 0) buffer First { int a; };
layout(binding = 1) buffer Second { int b; };
void main() { a = b; }
