// run: check --env vulkan1.1
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
// An array's size must be a positive constant, so each line is an assertion.
#define ASSERT(name, condition) float name[(condition) ? 1 : -1]
ASSERT(spread, clamp(ivec3(-5, 2, 9), 0, 4) == ivec3(0, 2, 4));
ASSERT(chosen, mix(vec2(1, 2), vec2(3, 4), bvec2(true, false)) == vec2(3, 2));
ASSERT(modulo, mod(-1.0, 4.0) == 3.0);
ASSERT(inverted, inverse(mat2(1, 3, 2, 4)) == mat2(-2, 1.5, 1, -0.5));
ASSERT(outer, outerProduct(vec2(1, 2), vec3(1, 10, 100))[2] == vec2(100, 200));
ASSERT(componentwise, matrixCompMult(mat2(1, 2, 3, 4), mat2(2)) == mat2(2, 0, 0, 8));
ASSERT(halves, packHalf2x16(vec2(1, -2)) == 0xc0003c00u);
ASSERT(bytes, unpack8(0x04030201u) == u8vec4(1, 2, 3, 4));
ASSERT(mixed_signs, dotPacked4x8EXT(0x02ffu, 0x03ff) == -249);
ASSERT(narrow_count, bitCount(int8_t(-1)) == int8_t(8));
ASSERT(narrow_reverse, bitfieldReverse(uint16_t(1)) == uint16_t(0x8000));
ASSERT(narrow_field, bitfieldExtract(int16_t(0x00f0), 4, 4) == int16_t(-1));
ASSERT(wide_count, bitCount(0xf00000001ul) == 5l);
ASSERT(wide_lowest, findLSB(u64vec3(0, 8, 1ul << 40)) == i64vec3(-1, 3, 40));
ASSERT(wide_highest, findMSB(i64vec4(-1, 5, 1l << 40, -(1l << 33) - 1)) == i64vec4(-1, 2, 40, 33));
ASSERT(can_fail, sqrt(4.0) == 3.0);  //~ error: size
void main() {}
