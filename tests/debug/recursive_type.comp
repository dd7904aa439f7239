// run: compile -g --env vulkan1.2
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int value; };
layout(push_constant) uniform Job { Node head; };
void main() { head.next.value = 1; }
// check: OpExtension "SPV_KHR_relaxed_extended_instruction"
// check: OpExtInstWithForwardRefsKHR %void {{%\w+}} DebugTypeMember {{%\w+}} [[pointer:%\w+]]
// check: [[node:%\w+]] = OpExtInst %void {{%\w+}} DebugTypeComposite
// check: [[pointer]] = OpExtInst %void {{%\w+}} DebugTypePointer [[node]] %uint_5349
