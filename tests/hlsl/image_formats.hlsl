// run: compile
[[vk::image_format("rgba8")]] RWTexture2D<float4> bytes;
[[vk::image_format("rg16f")]] RWTexture2D<float4> halves;
struct Target { RWTexture2D<float4> texture; };

[numthreads(1, 1, 1)]
void main() {
    Target target = { bytes };
    float4 color = target.texture[uint2(0, 0)];
    target.texture = halves;
    target.texture[uint2(0, 0)] = color + countbits(color.x);
}
// check: [[first:%\w+]] = OpTypeImage %float 2D 0 0 0 2 Rgba8
// check: [[second:%\w+]] = OpTypeImage %float 2D 0 0 0 2 Rg16f
// check-not: OpBitcast
// check: OpLoad [[first]] %bytes
// check: OpConvertFToS
// check: OpLoad [[second]] %halves
