// A shader record is a `Block` even before SPIR-V 1.3, where GLSL's is a `BufferBlock`.
// run: dxc -spirv -T lib_6_3 -fspv-extension=SPV_NV_ray_tracing
// check: OpDecorate %type_material Block
struct Material { float gloss; };
struct Payload { float gloss; };
[[vk::shader_record_nv]] ConstantBuffer<Material> material;

[shader("miss")] void sky(inout Payload payload) { payload.gloss = material.gloss; }
