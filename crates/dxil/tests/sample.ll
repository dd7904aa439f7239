target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%struct.Pair = type { i32, <2 x float> }

@total = addrspace(3) global i32 undef, align 4
@"odd name" = internal unnamed_addr constant [3 x float] [float 1.500000e+00, float 0x3FB99999A0000000, float -0.000000e+00], align 4
@pair = internal global %struct.Pair { i32 -7, <2 x float> zeroinitializer }

define void @main() {
entry:
  %slots = alloca [4 x i32], align 4
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0), !dbg !13 ; line:4 col:10  ; ThreadId(component)
  call void @llvm.dbg.value(metadata i32 %id, i64 0, metadata !14, metadata !16), !dbg !13 ; var:"id" !DIExpression() func:"main"
  br label %loop

loop:                                             ; preds = %loop, %entry
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds [4 x i32], [4 x i32]* %slots, i32 0, i32 %index
  store i32 %id, i32* %slot, align 4
  %next = add nuw nsw i32 %index, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %after

after:                                            ; preds = %loop
  %weight = load float, float* getelementptr inbounds ([3 x float], [3 x float]* @"odd name", i32 0, i32 1), align 4
  %scaled = fmul fast float %weight, 2.500000e-01
  %narrow = fptrunc float %scaled to half
  %small = fcmp olt half %narrow, 0xH3C00
  %both = insertelement <2 x float> undef, float %scaled, i32 1
  %swapped = shufflevector <2 x float> %both, <2 x float> undef, <2 x i32> <i32 1, i32 0>
  %first = extractelement <2 x float> %swapped, i32 0
  %bits = bitcast float %first to i32
  %chosen = select i1 %small, i32 %bits, i32 -2147483648
  %old = atomicrmw umax i32 addrspace(3)* @total, i32 %chosen seq_cst
  %tried = cmpxchg i32 addrspace(3)* @total, i32 %old, i32 0 seq_cst seq_cst
  %seen = extractvalue { i32, i1 } %tried, 0
  switch i32 %seen, label %done [
    i32 3, label %never
  ]

never:                                            ; preds = %after
  unreachable

done:                                             ; preds = %after
  ret void
}

; Function Attrs: nounwind readnone
declare i32 @dx.op.threadId.i32(i32, i32) #0

; Function Attrs: nounwind readnone
declare void @llvm.dbg.value(metadata, i64, metadata, metadata) #0

attributes #0 = { nounwind readnone }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!6}
!dx.version = !{!7}
!dx.valver = !{!8}
!dx.shaderModel = !{!9}
!dx.entryPoints = !{!10}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, producer: "a test", isOptimized: false, runtimeVersion: 0, emissionKind: 1, subprograms: !2)
!1 = !DIFile(filename: "caf\C3\A9.hlsl", directory: "")
!2 = !{!3}
!3 = !DISubprogram(name: "main", scope: !1, file: !1, line: 3, type: !4, isLocal: false, isDefinition: true, scopeLine: 3, flags: DIFlagPrototyped, isOptimized: false, function: void ()* @main)
!4 = !DISubroutineType(types: !5)
!5 = !{null}
!6 = !{i32 2, !"Debug Info Version", i32 3}
!7 = !{i32 1, i32 0}
!8 = !{i32 1, i32 8}
!9 = !{!"cs", i32 6, i32 0}
!10 = !{void ()* @main, !"main", null, null, !11}
!11 = !{i32 4, !12}
!12 = !{i32 8, i32 1, i32 1}
!13 = !DILocation(line: 4, column: 10, scope: !3)
!14 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "id", scope: !3, file: !1, line: 4, type: !15)
!15 = !DIBasicType(name: "unsigned int", size: 32, align: 32, encoding: DW_ATE_unsigned)
!16 = !DIExpression()

