// run: glslang -V -R --amb --spirv-dis -o /dev/null
#version 450
uniform float gain;
uniform vec4 tint;
layout(binding = 0) uniform atomic_uint drawn;
layout(location = 0) out vec4 color;
void main() { color = tint * gain * atomicCounterDecrement(drawn); }
// check-dag: OpMemberDecorate %gl_DefaultUniformBlock 1 Offset 16
// check-dag: OpMemberDecorate %gl_AtomicCounterBlock_0 0 Offset 0
// check: [[before:%\w+]] = OpAtomicIAdd %uint {{.*}} %uint_4294967295
// check-next: OpISub %uint [[before]] %uint_1
