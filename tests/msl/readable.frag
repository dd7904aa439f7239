// run: compile --target msl
// check: struct Light {
// check-next: packed_float3 position;
// check-next: float radius;
// check: static float falloff(float distance_, constant Light& light) {
// check-next: return 1.0 - distance_ / light.radius;
// check: fragment main0_out main0(
// check: thread float4& color = out.color;
// check: for (int i = 0; i < 4; i += 1u) {
// check-next: if (i == steps && sum > 0.5) {
// check-next: break;
// check-next: } else if (sum < 0.0) {
// check-next: continue;
// check: sum += falloff(length(point - float3(light.position)), light);
// check: do {
// check: } while (sum > 2.0);
// check-next: color = float4(steps > 2 ? sqrt(sum) : -sum);
// check-next: color.zx *= point.xy;
// check-not: #line
#version 450
layout(binding = 0) uniform Light { vec3 position; float radius; } light;
layout(location = 0) in vec3 point;
layout(location = 1) flat in int steps;
layout(location = 0) out vec4 color;

float falloff(float distance) { return 1.0 - distance / light.radius; }

void main() {
    float sum = 0.0;
    for (int i = 0; i < 4; i++) {
        if (i == steps && sum > 0.5) break;
        else if (sum < 0.0) continue;
        sum += falloff(length(point - light.position));
    }
    do sum *= 0.5; while (sum > 2.0);
    color = vec4(steps > 2 ? sqrt(sum) : -sum);
    color.zx *= point.xy;
}
