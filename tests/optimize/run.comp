#version 450
layout(binding = 0) buffer Data { uint answer; };
uint twice(uint n) { return 2u * n; }
void main() { answer = twice(21u); }
// run: run -O --stats
// check: 42
// check: {{^3}} instructions executed
