#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { float data[]; };

float root(float x) {
    return sqrt(x);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    float margin = 5.5 - float(index);
    data[index] = root(margin);
    uint next = index + 2u;
    data[next] = 1.0;
}
