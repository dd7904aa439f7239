// What engines write: zeroed structs that hold textures, vectors as counters, guarded indices and techniques.
// run: compile -O
// check-not: OpAccessChain {{.*}} %int_n1
// check: OpImageSampleImplicitLod {{.*}} ConstOffset
// check: OpImageSampleImplicitLod {{.*}} ConstOffset
// check-not: OpAccessChain {{.*}} %int_n1
struct Surface { float4 sum; Texture2D map; };
Texture2D albedo;
SamplerState wrap;
float weights[2];

float4 main(float2 uv : UV) : SV_Target {
    Surface surface = (Surface)0;
    surface.map = albedo;
    for (int2 offset = int2(0, 1); offset.x < 2; ++offset.x) surface.sum += surface.map.Sample(wrap, uv, offset);
    [unroll] for (int i = -1; i < 2; ++i)
        if (uv.x < i) surface.sum *= weights[i];
    return surface.sum;
}

technique11 Forward { pass First { SetPixelShader(CompileShader(ps_5_0, main())); } }
