#version 450
layout(constant_id = 7) const int idle = 1;
layout(binding = 5) buffer Data { int unread; };
int uncalled() { return unread + idle; }
void main() {}
// run: compile
// check-not: uncalled
// check-dag: SpecId 7
// check-dag: Binding 5
// run: compile -O
// check-not: OpDecorate
// check: OpFunctionEnd
