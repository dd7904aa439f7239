// What follows a 16-bit matrix in a constant buffer lies where DXC puts it.
// run: dxc -T ps_6_2 -enable-16bit-types
// check: half after; ; Offset: 28
cbuffer Frame { half3x2 turn; half after; };
float main() : SV_Target { return turn._32 + after; }
