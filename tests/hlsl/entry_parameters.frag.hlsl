// A struct that enters a stage is shown whole, with each member tied to the input that it came from.
// run: compile -g
// check-dag: [[position:%\w+]] = OpString "position"
// check-dag: [[tint:%\w+]] = OpString "tint"
// check-dag: [[pixel:%\w+]] = OpString "pixel"
// check-dag: [[cell:%\w+]] = OpString "cell"
// check-dag: [[unit:%\w+]] = OpExtInst %void {{%\w+}} DebugCompilationUnit
// check-dag: DebugTypeMember [[position]]
// check-dag: DebugTypeMember [[tint]]
// check-dag: DebugGlobalVariable {{.*}} [[unit]] {{%\w+}} %atlas
// check-dag: DebugGlobalVariable {{.*}} [[unit]] {{%\w+}} %nearest
// check-dag: [[variable:%\w+]] = OpExtInst %void {{%\w+}} DebugLocalVariable [[pixel]]
// check-dag: DebugLocalVariable [[cell]]
// check: [[first:%\w+]] = OpLoad %v4float %gl_FragCoord
// check: [[second:%\w+]] = OpLoad %v4float %in_var_COLOR
// check: DebugValue [[variable]] [[first]] {{%\w+}} %{{u?}}int_0
// check: DebugValue [[variable]] [[second]] {{%\w+}} %{{u?}}int_1
// run: compile -g -O
// check: [[first:%\w+]] = OpLoad %v4float %gl_FragCoord
// check: [[second:%\w+]] = OpLoad %v4float %in_var_COLOR
// check: DebugValue {{%\w+}} [[first]] {{%\w+}} %{{u?}}int_0
// check: DebugValue {{%\w+}} [[second]] {{%\w+}} %{{u?}}int_1
Texture2D atlas : register(t0);
SamplerState nearest : register(s1);

struct Pixel {
    float4 position : SV_Position;
    float4 tint : COLOR;
};

float4 main(Pixel pixel) : SV_Target {
    uint2 cell = (uint2)pixel.position.xy;
    return atlas.SampleBias(nearest, cell / 64.0, -0.5) * pixel.tint;
}
