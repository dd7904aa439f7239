// An alias keeps the order that a pragma gave it, and a pragma can allow truncation.
// run: compile
// check-dag: OpMemberDecorate %type_Frame 0 ColMajor
// check-dag: OpMemberDecorate %type_Frame 1 RowMajor
// check-dag: OpMemberDecorate %type_Frame 2 RowMajor
typedef float2x3 Undecided;
#pragma pack_matrix(row_major)
typedef float2x3 Rows;
#pragma pack_matrix(column_major)
cbuffer Frame { Rows rows; Undecided columns; column_major Rows overridden; };

#pragma dxc diagnostic push
#pragma dxc diagnostic ignored "-Wconversion"
float2 allowed() { return rows[0]; }
#pragma dxc diagnostic pop
float2 warned() { return columns[0]; } //~ warning: truncated

float2 main() : SV_Target { return allowed() + warned(); }
