// run: compile
struct Input {
    float4 color : COLOR;
    float2 coordinates[2] : TEXCOORD;
    nointerpolation float3 corner : CORNER;
};

float2 inside(float2 value) { return EvaluateAttributeCentroid(value); }

float4 main(Input input) : SV_Target {
    Input copy = input;
    float2 snapped = EvaluateAttributeSnapped(copy.color.zy, int2(4, 9));
    return float4(snapped + inside(copy.coordinates[1]), GetAttributeAtVertex(input.corner.y, 2), input.corner.x);
}
// check-not: SPV_AMD
// check: OpDecorate %in_var_CORNER PerVertexKHR
// check: [[offset:%\w+]] = OpConstantComposite %v2float %float_0_25 %float_n0_4375
// check: OpAccessChain {{%\w+}} %in_var_CORNER %uint_0
// check: [[color:%\w+]] = OpExtInst %v4float {{%\w+}} InterpolateAtOffset %in_var_COLOR [[offset]]
// check-next: OpVectorShuffle %v2float [[color]] [[color]] 2 1
// check: InterpolateAtCentroid
// check: OpAccessChain {{%\w+}} %in_var_CORNER %uint_2
