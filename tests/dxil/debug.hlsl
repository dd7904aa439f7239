// run: dxc -T ps_6_0 -Zi -Qembed_debug
float2 twice(float2 given) {
    return given + given;
}

float4 main(float2 uv : TEXCOORD) : SV_Target {
    float2 doubled = twice(uv);
    return doubled.xyxy;
}
// check: var:"given" !DIExpression(DW_OP_bit_piece, 0, 32) func:"twice"
// check: [[second:%\w+]] = fadd fast float
// check: var:"doubled" !DIExpression(DW_OP_bit_piece, 32, 32) func:"main"
// check: !dx.source.contents
// check-dag: !DISubprogram(name: "twice", {{.*}} line: 2,
// check-dag: !DILocalVariable(tag: DW_TAG_auto_variable, name: "doubled", {{.*}} line: 7,
// check-dag: !DILocation(line: 3, {{.*}} inlinedAt:
