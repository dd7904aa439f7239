// run: compile -O
#version 450
layout(binding = 0) buffer Data { int values[]; };
bool advance(inout int at) { return values[at++] != 0; }
void main() {
    int at = 0;
    while (advance(at)) values[0]++;
}
// check-not: OpFunctionCall
// check: OpLoopMerge
// check-not: OpFunctionCall
