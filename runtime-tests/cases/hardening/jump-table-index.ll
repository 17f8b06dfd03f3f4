; "aarch64-jump-table-hardening" clamps the index within the dispatch sequence, where nothing can be spilled.
; run:
; expect: 3
; code:
; CODE: cmp [[INDEX:[wx][0-9]+]], #0xc
; CODE-NEXT: csel {{[wx]}}16, [[INDEX]], {{[wx]}}zr, lo
; CODE-NEXT: adrp
; CODE: ldrsw x16, [x{{[0-9]+}}, {{[wx]}}16,
; CODE: br

@format = constant [4 x i8] c"%d\0A\00"

define void @dispatch(i32 %index) noinline "aarch64-jump-table-hardening" {
  switch i32 %index, label %exit [
    i32 0, label %case0
    i32 1, label %case1
    i32 2, label %case2
    i32 3, label %case3
    i32 4, label %case0
    i32 5, label %case1
    i32 6, label %case2
    i32 7, label %case3
    i32 8, label %case0
    i32 9, label %case1
    i32 10, label %case2
    i32 11, label %case3
  ]
case0:
  call i32 (ptr, ...) @printf(ptr @format, i32 0)
  br label %exit
case1:
  call i32 (ptr, ...) @printf(ptr @format, i32 1)
  br label %exit
case2:
  call i32 (ptr, ...) @printf(ptr @format, i32 2)
  br label %exit
case3:
  call i32 (ptr, ...) @printf(ptr @format, i32 3)
  br label %exit
exit:
  ret void
}

define i32 @main() {
  call void @dispatch(i32 11)
  call void @dispatch(i32 12)
  ret i32 0
}

declare i32 @printf(ptr, ...)
