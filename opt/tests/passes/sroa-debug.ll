; passes: sroa

; has: #dbg_value(i32 1, | br i1 | #dbg_value(i32 2, | phi i32 | #dbg_value(i32 %
; lacks: #dbg_declare
define i32 @a_promoted_variable_is_followed(i1 %c) !dbg !2 {
entry:
  %x = alloca i32
  store i32 1, ptr %x
    #dbg_declare(ptr %x, !3, !DIExpression(), !4)
  br i1 %c, label %side, label %join
side:
  store i32 2, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!5}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "x.c", directory: "")
!2 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!3 = !DILocalVariable(name: "x", scope: !2)
!4 = !DILocation(line: 1, scope: !2)
!5 = !{i32 2, !"Debug Info Version", i32 3}
