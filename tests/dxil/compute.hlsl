// run: compile --target dxil-text --stage comp -O
cbuffer Scale : register(b2, space1) { float3 offset; float factor; float2 late; };
RWStructuredBuffer<float2> data : register(u4);
groupshared float shared_values[8];

[numthreads(8, 1, 1)]
void main(uint index : SV_GroupIndex) {
    shared_values[index] = data[index].y * factor;
    GroupMemoryBarrierWithGroupSync();
    data[index] = shared_values[7 - index] + late;
}
// check: NumThreads=(8,1,1)
// check: Scale cbuffer NA NA CB0 cb2,space1 1
// check: data UAV struct r/w U0 u4 1
// check: addrspace(3) global [8 x float]
// check: @dx.op.bufferLoad.f32(i32 68, %dx.types.Handle {{%\w+}}, i32 {{%\w+}}, i32 4)
// check: [[row:%\w+]] = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle {{%\w+}}, i32 0)
// check: extractvalue %dx.types.CBufRet.f32 [[row]], 3
// check: @dx.op.barrier(i32 80, i32 9)
// check: @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle {{%\w+}}, i32 1)
// check: float undef, float undef, i8 3)

// run: dxc -T cs_6_6
// check: @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 4, i32 4, i32 0, i8 1 }, i32 4, i1 false)
// check: @dx.op.rawBufferStore.f32(
