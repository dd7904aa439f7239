// What follows a narrow member of a constant buffer lies where DXC puts it.
// run: dxc -T ps_6_2 -E turned -enable-16bit-types
// check: half after; ; Offset: 28
// run: dxc -T ps_6_0 -E tinted
// check: float own_row; ; Offset: 16
// check: float same_row; ; Offset: 4
cbuffer Frame { half3x2 turn; half after; };
float turned() : SV_Target { return turn._32 + after; }

struct Tint { min16float amount; float same_row; };
cbuffer Draw { min16float amount; float own_row; };
ConstantBuffer<Tint> tint;
float tinted() : SV_Target { return own_row + tint.same_row; }
