// run: compile -g
#version 450
#extension GL_GOOGLE_include_directive : require
#include "auxiliary/particle.h"
layout(binding = 0) buffer Data { Particle particle; };
void main() { particle.mass = 1.0; }
// check: [[name:%\w+]] = OpString "{{.*}}particle.h"
// check-next: [[text:%\w+]] = OpString "struct Particle {
// check: [[header:%\w+]] = OpExtInst %void {{%\w+}} DebugSource [[name]] [[text]]
// check: DebugTypeMember {{%\w+ %\w+}} [[header]] %uint_2 %uint_11 %uint_0 %uint_32 %uint_3
// check: DebugTypeMember {{%\w+ %\w+}} [[header]] %uint_3 %uint_10 %uint_128 %uint_96 %uint_3
// check: DebugTypeComposite {{%\w+}} %uint_1 [[header]] %uint_1 %uint_8 {{%\w+ %\w+}} %uint_256
