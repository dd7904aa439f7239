// A choice within one array of resources is a choice of index, which may differ between lanes.
// run: compile --env vulkan1.2
// check: OpDecorate {{%\w+}} NonUniform
// check: [[index:%\w+]] = OpPhi %uint
// check: OpAccessChain {{%\w+}} %layers [[index]]
// run: compile --target dxil-text
// check: [[chosen:%\w+]] = phi i32
// check: @dx.op.createHandle(i32 57, i8 0, i32 0, i32 [[chosen]], i1 true)
Texture2D layers[8];

Texture2D layer_or_default(int index) {
    if (index < 0) return layers[0];
    return layers[index];
}

float4 main(nointerpolation int index : LAYER) : SV_Target { return layer_or_default(index)[uint2(0, 0)]; }
