// DXC's validator lets all threads write one shared variable, and a loop may choose the vertex of an attribute.
// run: dxc -T cs_6_0 -E share
// check: store i32 {{%\w+}}, i32 addrspace(3)*
// run: dxc -T ps_6_1 -E blend
// check: @dx.op.attributeAtVertex.f32(i32 137, i32 0, i32 0, i8 0, i8 0)
// check: @dx.op.attributeAtVertex.f32(i32 137, i32 0, i32 0, i8 0, i8 2)
// check: select
groupshared uint any_thread;
RWBuffer<uint> results;

[numthreads(8, 1, 1)]
void share(uint thread : SV_GroupIndex) {
    any_thread = thread;
    GroupMemoryBarrierWithGroupSync();
    results[thread] = any_thread;
}

float blend(nointerpolation float value : VALUE, float3 weights : SV_Barycentrics) : SV_Target {
    float sum = 0;
    for (int i = 0; i < 3; ++i) sum += GetAttributeAtVertex(value, i) * weights[i];
    return sum;
}
