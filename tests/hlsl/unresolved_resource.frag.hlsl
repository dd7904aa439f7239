// run: compile
Texture2D first, second;

float4 main(nointerpolation bool which : WHICH) : SV_Target {
    Texture2D chosen = first;
    if (which) chosen = second;
    return chosen[uint2(0, 0)];  //~ error: depends on a condition that is only known at run time
}
