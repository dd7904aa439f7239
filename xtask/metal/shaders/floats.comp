// scene: {"buffers": [{"set": 0, "binding": 0, "type": "f32", "count": 96}]}
#version 450
layout(binding = 0) buffer Data { mat4 m; vec4 v, w; vec4 results[]; };

void main() {
    results[0] = mod(v, w) + mod(v.x, -0.75);
    results[1] = vec4(roundEven(2.5 + 0.0 * v.x), roundEven(-0.5 + 0.0 * v.x), mix(v.x, v.y, 3.0), fract(v.w));
    results[2] = inverse(m + mat4(3.0))[1] + vec4(inverse(mat3(m) + mat3(3.0))[2], inverse(mat2(m) + mat2(3.0))[0].y);
    results[3] = vec4(length(v.x), distance(v.x, v.y), normalize(v.z), reflect(v.x, 1.0)) + refract(v.x, 1.0, 0.5) + faceforward(v.x, v.y, v.z);
    ivec4 exponents;
    vec4 whole;
    results[4] = frexp(v, exponents) + modf(w, whole);
    results[5] = ldexp(whole, exponents) + radians(v) + degrees(w);
    results[6] = (outerProduct(v.xyz, w.xy) * v.xy).xyzz + v * m + matrixCompMult(m, m)[2] + (-m / 2.0)[3];
    float nan = uintBitsToFloat(0x7fc00000u) + v.x;
    results[7] = vec4(nan != nan, !(nan < 1.0), isnan(nan), isinf(v.x / 0.0));
    results[8] = atan(v, w) + tanh(v * 90.0) + smoothstep(-1.0, 1.0, v) + step(0.5, w) + sign(v);
}
