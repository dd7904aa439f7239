// run: check
cbuffer Frame {
    float3 direction : packoffset(c0.z); //~ error: does not fit the register
    float weights[2] : packoffset(c1.y); //~ error: does not fit the register
    float2 size : packoffset(c4.z);
};
float2 main() : SV_Target { return size; }
