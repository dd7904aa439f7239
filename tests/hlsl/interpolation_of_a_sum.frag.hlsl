// run: compile
float4 main(float4 color : COLOR) : SV_Target {
    color *= color;
    return EvaluateAttributeCentroid(color);  //~ error: needs an unchanged copy of a pixel shader's input
}
