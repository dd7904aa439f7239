// The same as faults.comp, line for line.

RWStructuredBuffer<float> data : register(u0);

float root(float x) {
    return sqrt(x);
}

[numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
    uint index = id.x;
    float margin = 5.5 - float(index);
    data[index] = root(margin);
    uint next = index + 2u;
    data[next] = 1.0;
}
