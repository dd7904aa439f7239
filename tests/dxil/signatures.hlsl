// run: dxc -T vs_6_0
struct Out {
    float4 position : SV_Position;
    float2 first : TEXCOORD0;
    nointerpolation uint flat : INDEX;
    float2 second : TEXCOORD1;
};

[RootSignature("RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT)")]
Out main(float4 position : POSITION, uint id : SV_VertexID) {
    Out result = { float4(position.xy, 0, 1), position.xy, id, position.yx };
    return result;
}
// check: POSITION 0 xyzw 0 NONE float xy
// check-next: SV_VertexID 0 x 1 VERTID uint x
// check: SV_Position 0 xyzw 0 POS float xyzw
// check-next: TEXCOORD 0 xy 1 NONE float xy
// check-next: TEXCOORD 1 zw 1 NONE float zw
// check-next: INDEX 0 x 2 NONE uint x
