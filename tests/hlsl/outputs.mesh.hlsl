struct Vertex { float4 position : SV_Position; float2 distances : SV_ClipDistance; };

void corner(out Vertex vertices[3], uint index) {
    vertices[index].position.yx = float2(2, 3);
    vertices[index].distances.yx = float2(4, 5);
}

[outputtopology("triangle")] [numthreads(3, 1, 1)]
void main(uint thread : SV_GroupIndex, out vertices Vertex points[3], out indices uint3 triangles[2]) {
    SetMeshOutputCounts(3, 2);
    corner(points, thread);
    triangles[1] = uint3(7, 8, 9);
}
// run: dxc -spirv -T ms_6_5 -fspv-target-env=vulkan1.3 -fvk-invert-y
// check: OpEntryPoint MeshEXT
// check: OpSetMeshOutputsEXT %uint_3 %uint_2
// check: [[y:%\w+]] = OpAccessChain {{%\w+}} %gl_Position {{%\w+}} {{%u?int_1}}
// check-next: OpStore [[y]] %float_n2
// check: OpStore {{%\w+}} %float_3
// check: [[second:%\w+]] = OpAccessChain {{%\w+}} %gl_ClipDistance {{%\w+}} {{%u?int_1}}
// check-next: OpStore [[second]] %float_4

// run: dxc -spirv -T ms_6_5
// check: OpEntryPoint MeshNV
// check: OpStore %gl_PrimitiveCountNV %uint_2
// check: [[last:%\w+]] = OpAccessChain {{%\w+}} %gl_PrimitiveIndicesNV %uint_5
// check-next: OpStore [[last]] %uint_9
