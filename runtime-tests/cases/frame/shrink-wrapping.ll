; A path that needs no frame makes none, even when it shares its return with one that does.
; code:
; CODE-LABEL: early_exit:
; CODE-NOT: sp
; CODE: {{cbz|cbnz}}
; CODE-DAG: x30, [sp, #-0x10]!
; CODE-DAG: ret
; CODE-DAG: ret

declare i64 @work(i64)

define i64 @early_exit(i64 %x) {
entry:
  %is_zero = icmp eq i64 %x, 0
  br i1 %is_zero, label %done, label %slow
slow:
  %worked = call i64 @work(i64 %x)
  %more = add i64 %worked, 1
  br label %done
done:
  %result = phi i64 [ 7, %entry ], [ %more, %slow ]
  ret i64 %result
}
