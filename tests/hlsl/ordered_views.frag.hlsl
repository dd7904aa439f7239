// run: compile
RasterizerOrderedTexture2D<float4> layers : register(u1);
RasterizerOrderedByteAddressBuffer counts : register(u2);

void blend(RasterizerOrderedTexture2D<float4> target, uint2 at, float4 color) {
    target[at] = lerp(target[at], color, color.a);
}

void main(float4 position : SV_Position, sample float4 color : COLOR) {
    if (color.a == 0) return;
    blend(layers, position.xy, color);
    counts.Store(0, counts.Load(0) + 1);
}
// check: OpExtension "SPV_EXT_fragment_shader_interlock"
// check: SampleInterlockOrderedEXT
// check: OpDecorate %layers Coherent
// check: OpBeginInvocationInterlockEXT
// check-not: InterlockEXT
// check: OpImageWrite
// check-not: OpReturn
// check: OpEndInvocationInterlockEXT
// check-next: OpReturn
