// Arrays of structs and of render targets become elements, and a struct's resources leave its constant buffer.
// run: compile --target dxil-text
// check: ; LIGHT 0 xyz 0
// check-next: ; LIGHT 1 w 0
// check-next: ; LIGHT 2 xyz 1
// check-next: ; LIGHT 3 w 1
// check: float scale; ; Offset: 0
// check: float bias; ; Offset: 4
// check: ; material.albedo texture
// check: @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 0
struct Light { float3 direction; float strength; };
struct Material { float scale; Texture2D albedo; float bias; };
cbuffer Draw { Material material; };

void main(Light lights[2] : LIGHT, out float4 targets[2] : SV_Target) {
    for (int i = 0; i < 2; ++i)
        targets[i] = material.albedo[lights[i].direction.xy] * material.scale * lights[i].strength + material.bias;
}
