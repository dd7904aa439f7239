// run: compile
groupshared float tile;
float main() : SV_Target { return tile; } //~ error: `groupshared` cannot be used in a pixel shader
