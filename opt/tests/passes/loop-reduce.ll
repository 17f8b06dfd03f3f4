; passes: loop-reduce

; has: phi ptr | i64 16 | , -4 | , 0
define void @vectors_get_a_pointer_and_a_countdown(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr i32, ptr %p, i64 %i
  store <4 x i32> zeroinitializer, ptr %slot
  %next = add i64 %i, 4
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; lacks: phi ptr
define void @a_counter_that_is_needed_stays_the_index(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %slot
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; has: getelementptr | phi i64 | getelementptr | store
; lacks: phi ptr
define void @the_invariant_part_is_hoisted(ptr %p, i64 %row, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = add i64 %i, %row
  %slot = getelementptr i64, ptr %p, i64 %at
  store i64 %i, ptr %slot
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; lacks: phi ptr
define void @a_counter_that_may_wrap_is_no_pointer(ptr %p, i32 %start, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %wide = zext i32 %i to i64
  %slot = getelementptr [3 x i64], ptr %p, i64 %wide
  store i64 0, ptr %slot
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; has: phi ptr | @llvm.aarch64.neon.st2 | i64 32 | add i32 | icmp ne i32
define void @an_intrinsic_and_a_truncated_test(ptr %p, <4 x i32> %v, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr [8 x i32], ptr %p, i64 %i
  call void @llvm.aarch64.neon.st2.v4i32.p0(<4 x i32> %v, <4 x i32> %v, ptr %slot)
  %next = add i64 %i, 1
  %low = trunc i64 %next to i32
  %more = icmp ne i32 %low, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare void @llvm.aarch64.neon.st2.v4i32.p0(<4 x i32>, <4 x i32>, ptr)
