#version 450
// Scalar, vector and integer arithmetic in a loop, with one store at the end.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { float results[]; };

void main() {
    uint state = gl_GlobalInvocationID.x;
    vec4 position = vec4(float(state) * 1e-4, 0.1, 0.2, 0.3);
    float sum = 0.0;
    for (int turn = 0; turn < 2000; ++turn) {
        state = state * 1664525u + 1013904223u;
        state ^= state >> 15;
        float noise = float(state & 0xffffu) / 65536.0;
        position = position * 0.75 + vec4(noise, 0.5 - noise, noise * noise, 0.25);
        sum += sqrt(dot(position, position)) - min(noise, 0.5);
    }
    results[gl_GlobalInvocationID.x] = sum;
}
