// The same as layers.frag, line for line.
struct Vertex { float4 clip : SV_Position; float depth : DEPTH; };
Texture2D palette : register(t0);
SamplerState smooth : register(s1);

float4 main(Vertex vertex) : SV_Target {
    float shade = 2.0 * vertex.depth;
    float column = vertex.clip.x;
    return shade * palette.Sample(smooth, float2(column / 4.0, 0.5));
}
