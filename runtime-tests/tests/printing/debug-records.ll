; Calls to debug intrinsics become records, which stay between the same instructions.

; CHECK: #dbg_value(i32 %v0, [[VARIABLE:![0-9]+]], !DIExpression(), [[FIRST:![0-9]+]])
; CHECK-NEXT: [[SUM:%.*]] = add i32 %v0, 1, !dbg [[FIRST]]
; CHECK-NEXT: #dbg_value(!DIArgList(i32 [[SUM]], i32 7), [[VARIABLE]], !DIExpression(DW_OP_LLVM_arg, 0,
; CHECK-NEXT: ret i32 [[SUM]], !dbg [[SECOND:![0-9]+]]
; CHECK: [[VARIABLE]] = !DILocalVariable(
; CHECK: [[SECOND]] = !DILocation(scope: !0, line: 2)
define i32 @next(i32 %x) !dbg !3 {
  call void @llvm.dbg.value(metadata i32 %x, i64 0, metadata !4, metadata !DIExpression()), !dbg !5
  %sum = add i32 %x, 1, !dbg !5
    #dbg_value(!DIArgList(i32 %sum, i32 7), !4,
               !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !5)
  ret i32 %sum, !dbg !DILocation(line: 2, scope: !3)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "next.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "next", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
