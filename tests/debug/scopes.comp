// run: compile -g
#version 450
shared int total;
void main() {
    for (int i = 0; i < 2; i++) {
        int inner = i;
    }
    total = 1;
}
// check: [[main:%\w+]] = OpExtInst %void {{%\w+}} DebugFunction
// check: [[loop:%\w+]] = OpExtInst %void {{%\w+}} DebugLexicalBlock {{%\w+}} %uint_5 %uint_5 [[main]]
// check: [[body:%\w+]] = OpExtInst %void {{%\w+}} DebugLexicalBlock {{%\w+}} %uint_5 %uint_33 [[loop]]
// check: [[i:%\w+]] = OpExtInst %void {{%\w+}} DebugLocalVariable {{%\w+ %\w+ %\w+}} %uint_5 %uint_14 [[loop]]
// check: [[inner:%\w+]] = OpExtInst %void {{%\w+}} DebugLocalVariable {{%\w+ %\w+ %\w+}} %uint_6 %uint_13 [[body]]
// check: DebugDeclare [[i]] %i
// check: DebugScope [[body]]
// check: DebugDeclare [[inner]] %inner
// check: DebugScope [[loop]]
// check: OpIAdd
// check: DebugScope [[main]]
// check: OpStore %total
