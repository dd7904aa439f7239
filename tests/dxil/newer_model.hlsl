// run: compile --target dxil-text --stage comp --shader-model 6.4
RWStructuredBuffer<uint4> data;

[numthreads(1, 1, 1)]
void main() {
    data[0] = WaveMatch(data[1].x); //~ error: shader model 6.5
}
