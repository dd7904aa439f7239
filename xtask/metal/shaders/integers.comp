// scene: {"buffers": [{"set": 0, "binding": 0, "type": "i32", "count": 32}, {"set": 0, "binding": 1, "type": "u32", "count": 512}]}
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Given { ivec4 given[]; };
layout(binding = 1) buffer Results { ivec4 results[8][16]; };

void main() {
    uint at = gl_LocalInvocationIndex;
    ivec4 v = given[at], w = given[7 - at];
    int x = v.x, y = w.y | 1;
    results[at][0] = v * w + v - (w << 7) - -v;
    results[at][1] = ivec4(x * x + 2147483647, -(-2147483647 - 1 + (x & 0)), x - -5, x << 31);
    results[at][2] = ivec4(x % y, x / y, uint(x) % uint(y), x >> 3) + v % (w | 1);
    results[at][3] = findMSB(v) + findMSB(uvec4(w)) * 64 + findLSB(v & w) * 4096;
    results[at][4] = ivec4(findMSB(0), findMSB(x | -1), findLSB(x & 0), bitCount(x)) + sign(v) + abs(w);
    results[at][5] = bitfieldExtract(v, 3, 9) ^ bitfieldInsert(v, w, int(at), 12) ^ bitfieldReverse(w);
    int16_t s = int16_t(x); uint16_t u = uint16_t(y); int8_t b = int8_t(x); uint8_t c = uint8_t(y);
    results[at][6] = ivec4(s * s + s, u * u, b - int8_t(100), c << 5);
    results[at][7] = ivec4(-s, ~u, b >> 2, c / uint8_t(3)) + ivec4(i16vec4(v) * i16vec4(w)) + ivec4(u8vec4(v) + u8vec4(w));
    int64_t wide = int64_t(x) * 0x123456789l + int64_t(uint(y));
    results[at][8] = ivec4(unpack32(wide * wide), unpack32(uint64_t(wide) >> 13));
    uvec2 carry, borrow, high, low;
    results[at][9] = ivec4(uaddCarry(uvec2(v), uvec2(w), carry), usubBorrow(uvec2(v), uvec2(w), borrow));
    results[at][10] = ivec4(carry, borrow);
    umulExtended(uvec2(v), uvec2(w), high, low);
    imulExtended(x, y, v.z, v.w);
    results[at][11] = ivec4(high + low, v.zw);
    results[at][12] = ivec4(dotPacked4x8EXT(x, y), dotPacked4x8EXT(uint(x), uint(y)), dotPacked4x8AccSatEXT(x, y, w.x), dotEXT(i16vec2(v), i16vec2(w)));
    results[at][13] = mix(v, w, lessThan(uvec4(v), uvec4(w))) + clamp(v, -100, 100) + ivec4(min(uvec4(v), 77u));
    results[at][14] = ivec4(pack32(u16vec2(u, s)), unpack8(x).yz, pack16(i8vec2(b, c)));
    results[at][15] = ivec4(packUnorm4x8(vec4(v & 15) / 16.0), packSnorm2x16(vec2(w & 7) / -8.0), packHalf2x16(vec2(v & 255)), unpackSnorm4x8(x).y * 127.0);
}
