target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

@partial = external addrspace(3) global [64 x float], align 4

define void @main() {
  %table = alloca [8 x float], align 4
  %1 = fadd float 1.000000e+00, 2.000000e+00, !dbg !20
  call void @llvm.dbg.value(metadata float %1, i64 0, metadata !12, metadata !13), !dbg !20
  %2 = fmul float %1, %1, !dbg !21
  call void @llvm.dbg.value(metadata float undef, i64 0, metadata !12, metadata !13), !dbg !20
  ret void, !dbg !23
}

declare void @llvm.dbg.value(metadata, i64, metadata, metadata)

!llvm.dbg.cu = !{!0}
!dx.shaderModel = !{!14}
!dx.version = !{!15}
!dx.source.contents = !{!16, !17}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, runtimeVersion: 0, emissionKind: 1, subprograms: !2)
!1 = !DIFile(filename: "sample.hlsl", directory: "")
!2 = !{!3, !6}
!3 = !DISubprogram(name: "main", scope: !1, file: !1, line: 5, type: !4, isLocal: false, isDefinition: true, isOptimized: false, function: void ()* @main)
!4 = !DISubroutineType(types: !5)
!5 = !{null}
!6 = !DISubprogram(name: "<script>\22\0A", scope: !1, file: !1, line: 2, type: !4, isLocal: false, isDefinition: true, isOptimized: false)
!7 = !DIBasicType(name: "float", size: 32, align: 32, encoding: DW_ATE_float)
!8 = !DICompositeType(tag: DW_TAG_structure_type, name: "Pair", file: !1, line: 1, size: 96, align: 32, elements: !9)
!9 = !{!10, !11}
!10 = !DIDerivedType(tag: DW_TAG_member, name: "low", scope: !8, baseType: !7, size: 32)
!11 = !DIDerivedType(tag: DW_TAG_member, name: "high", scope: !8, baseType: !7, size: 32, offset: 64)
!12 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "pair", scope: !3, file: !1, line: 6, type: !8)
!13 = !DIExpression(DW_OP_bit_piece, 64, 32)
!14 = !{!"cs", i32 6, i32 0}
!15 = !{i32 1, i32 0}
!16 = !{!"../sample.hlsl", !"first"}
!17 = !{!"/sample.hlsl", !"second"}
!20 = !DILocation(line: 6, column: 3, scope: !3)
!21 = !DILocation(line: 3, column: 3, scope: !6, inlinedAt: !22)
!22 = distinct !DILocation(line: 7, column: 9, scope: !3)
!23 = !DILocation(line: 8, column: 1, scope: !3)
