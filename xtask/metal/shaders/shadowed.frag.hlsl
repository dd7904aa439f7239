// scene: {"viewport": [6, 6], "samplers": {"0:3": {}, "0:4": {"filter": "nearest", "wrap": "clamp"}},
// scene: "images": {"0:0": {"size": [4, 4], "format": "r32f", "count": 16},
// scene:   "0:1[0]": {"size": [4, 4], "format": "rgba32f", "count": 64}, "0:1[1]": {"size": [2, 4], "format": "rgba32f", "count": 32},
// scene:   "0:2": {"size": [6, 6], "format": "r32ui", "count": 36}}}
[[vk::binding(0)]] Texture2D<float> depths;
[[vk::binding(1)]] Texture2D<float4> maps[2];
[[vk::binding(2)]] Texture2D<uint> labels;
[[vk::binding(3)]] SamplerComparisonState comparing;
[[vk::binding(4)]] SamplerState nearest;

float shadow(Texture2D<float> map, float3 at) {
    return map.SampleCmpLevelZero(comparing, at.xy, at.z) + map.SampleCmp(comparing, at.xy, at.z, int2(1, 1));
}

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD0) : SV_Target {
    float4 color = maps[NonUniformResourceIndex(uint(position.x) % 2)].SampleLevel(nearest, uv * 0.97, 0);
    color += shadow(depths, float3(uv, 0.1)) * maps[0].GatherBlue(nearest, uv * 0.91);
    color += depths.GatherCmp(comparing, uv * 0.91, -0.2) + depths.Sample(nearest, uv * 0.97) + depths.Load(int3(1, 2, 0));
    uint width, height;
    maps[1].GetDimensions(width, height);
    clip(uv.y - 0.2);
    return lerp(color, float4(width, height, labels[uint2(position.xy)] % 7, 1), uv.x * 3 - 1);
}
