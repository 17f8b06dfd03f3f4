; Older IR uses the address of a thread-local as a constant, also in a PHI.
; run: -emulated-tls
@pair = thread_local global [2 x i32] [i32 3, i32 0]
@single = private thread_local global i32 5

define i32 @main(i32 %count) {
entry:
  %is_alone = icmp eq i32 %count, 1
  br i1 %is_alone, label %join, label %other
other:
  store i32 9, ptr @single
  br label %join
join:
  %address = phi ptr [ getelementptr (i8, ptr @pair, i64 4), %entry ], [ @single, %other ]
  %status = load i32, ptr %address
  ret i32 %status
}
