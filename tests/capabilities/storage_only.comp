// run: compile --env vulkan1.2
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { float16_t stored; uint8_t counted; };
void main() {
    stored = float16_t(float(stored) * 2.0);
    counted += counted;
}
// check-not: Float16
// check: OpCapability Int8
// check-next: OpCapability StorageBuffer16BitAccess
// check-next: OpCapability StorageBuffer8BitAccess
// check-next: OpMemoryModel
