// Resources in structs, arrays, parameters and results resolve without optimisation, as does an unrolled offset.
// run: compile
// check-not: OpVariable %_ptr_Function__ptr
// check: OpImageSampleImplicitLod {{.*}} ConstOffset
// check: OpImageSampleImplicitLod {{.*}} ConstOffset
// check: OpAccessChain {{%\w+}} %totals
Texture2D layers[2];
SamplerState filter;
RWStructuredBuffer<float4> totals;

struct Material {
    Texture2D maps[2];
    SamplerState how;
    float4 at(float2 point_, int offset) { return maps[1].Sample(how, point_, offset); }
};

RWStructuredBuffer<float4> target() { return totals; }

void main(float2 uv : TEXCOORD) {
    Material material;
    material.maps = layers;
    material.how = filter;
    float4 sum = 0;
    [unroll] for (int offset = 0; offset < 2; ++offset) sum += material.at(uv, offset);
    target()[0] = sum;
}
