// The same as layers.vert, line for line.
struct Vertex { float4 clip : SV_Position; float depth : DEPTH; };


Vertex main(float3 position : POSITION) { Vertex vertex;
    float4 clip = float4(position, 1.0);
    vertex.depth = clip.z * 0.5;
    vertex.clip = clip; return vertex;
}
