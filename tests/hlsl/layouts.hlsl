// run: dxc -spirv -Od -T vs_6_0
// check: OpMemberDecorate %type_Data 1 Offset 4
// check: OpMemberDecorate %type_Data 3 Offset 48
// check: OpMemberDecorate %type_Data 4 RowMajor
// check: OpMemberDecorate %type_Data 5 ColMajor
// run: dxc -spirv -Od -T vs_6_0 -fvk-use-gl-layout
// check: OpMemberDecorate %type_Data 1 Offset 16
// run: dxc -spirv -Od -T vs_6_0 -fvk-use-dx-layout
// check: OpMemberDecorate %type_Data 3 Offset 36
// run: dxc /spirv /Od /Tvs_6_0 -fvk-use-scalar-layout
// check: OpMemberDecorate %type_Data 3 Offset 24
cbuffer Data {
    float scale;
    float3 origin;
    float weights[2];
    float last;
    float4x4 by_columns;
#pragma pack_matrix(row_major)
    float4x4 by_rows;
};

float4 main() : SV_Position { return last; }
