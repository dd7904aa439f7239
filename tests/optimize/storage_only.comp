// Neither a folded conversion nor a record may need arithmetic on 16 bits.
// run: compile -O -g --env vulkan1.1
#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(binding = 0) buffer Data { float16_t data[]; };
void main() {
    float one = 1.0;
    data[0] = float16_t(one);
}
// check-not: {{^ *OpCapability}} Float16
// check: {{%\d+}} = OpFConvert %half %float_1
