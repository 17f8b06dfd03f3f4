; passes: licm

; has: store i64 | store double | br i1
define void @a_store_does_not_pass_a_later_store_of_another_type(ptr %p, ptr %q, i64 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %latch
latch:
  store i64 %i, ptr %p, !tbaa !3
  %element = getelementptr double, ptr %q, i64 %i
  store double 1.0, ptr %element, !tbaa !5
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; has: store double | br i1 | store i64
define void @the_last_store_of_an_iteration_is_promoted(ptr %p, ptr %q, i64 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %latch
latch:
  %element = getelementptr double, ptr %q, i64 %i
  store double 1.0, ptr %element, !tbaa !5
  store i64 %i, ptr %p, !tbaa !3
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; has: load double | br i1 | store i64
define void @a_store_passes_a_load_of_another_type(ptr %p, ptr %q, i64 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %latch
latch:
  store i64 %i, ptr %p, !tbaa !3
  %element = getelementptr double, ptr %q, i64 %i
  %real = load double, ptr %element, !tbaa !5
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  call void @use(double %real)
  ret void
}

; has: br i1 | store i64 | store double
; lacks: load
define void @the_tag_of_a_conditional_store_proves_nothing(ptr %p, ptr %q, i64 %n, i1 %c) {
entry:
  %object = alloca [8 x i64]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %update, label %latch
update:
  store i64 %i, ptr %object, !tbaa !3
  br label %latch
latch:
  %element = getelementptr double, ptr %object, i64 %i
  store double 1.0, ptr %element, !tbaa !5
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; has: br i1 | store i64 | icmp
; lacks: load
define void @no_store_is_added_outside_a_lifetime(ptr %p, ptr %q, i64 %n, i1 %c) {
entry:
  %object = alloca [8 x i64]
  call void @llvm.lifetime.start.p0(ptr %object)
  call void @llvm.lifetime.end.p0(ptr %object)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %update, label %latch
update:
  store i64 %i, ptr %object, !tbaa !3
  br label %latch
latch:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; has: icmp | store i64
define void @a_conditional_store_to_a_live_object_is_promoted(ptr %p, ptr %q, i64 %n, i1 %c) {
entry:
  %object = alloca [8 x i64]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %update, label %latch
update:
  store i64 %i, ptr %object, !tbaa !3
  br label %latch
latch:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

declare void @use(double)

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"long", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"double", !1, i64 0}
!5 = !{!4, !4, i64 0}
