; A comparison is not repeated in the block after its branch, and an argument that is still in place is not copied back.
; code:

declare void @callee(i64)
declare void @less()
declare void @greater()

; CODE-LABEL: three_ways:
; CODE: cmp x0, x1
; CODE-NOT: cmp
define void @three_ways(i64 %a, i64 %b) {
entry:
  %is_equal = icmp eq i64 %a, %b
  br i1 %is_equal, label %done, label %differ
differ:
  %is_less = icmp ult i64 %a, %b
  br i1 %is_less, label %low, label %high
low:
  tail call void @less()
  ret void
high:
  tail call void @greater()
  ret void
done:
  ret void
}

; CODE-LABEL: twice:
; CODE: mov x19, x0
; CODE-NEXT: bl
; CODE-NEXT: mov x0, x19
define void @twice(i64 %a) {
  call void @callee(i64 %a)
  call void @callee(i64 %a)
  ret void
}
