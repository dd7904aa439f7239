// Before 1.8, the validator wants a library that writes to say that every stage may.
// run: dxc -T lib_6_5 -validator-version 1.7
// check: !{i32 0, i64 65552}
// run: dxc -T lib_6_5
// check: !{i32 0, i64 16}
RWStructuredBuffer<uint> counts : register(u0);

[shader("raygeneration")]
void main() { counts[0] = 1; }
