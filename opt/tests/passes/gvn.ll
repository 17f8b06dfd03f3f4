; passes: gvn,instcombine

; has: ret i32 1
define i32 @tags_keep_members_apart(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !5
  store i32 2, ptr %q, !tbaa !6
  %r = load i32, ptr %p, !tbaa !5
  ret i32 %r
}

; has: load i32
define i32 @a_plain_int_may_be_a_member(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !6
  store i32 2, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !6
  ret i32 %r
}

; has: load i32
define i32 @a_char_may_be_anything(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !6
  store i8 2, ptr %q, !tbaa !7
  %r = load i32, ptr %p, !tbaa !6
  ret i32 %r
}

; has: ret i32 1
define i32 @a_call_cannot_reach_a_noalias_argument(ptr noalias %p) {
  store i32 1, ptr %p
  call void @work(ptr null)
  %r = load i32, ptr %p
  ret i32 %r
}

; has: load i32
define i32 @unless_it_has_escaped(ptr noalias %p) {
  call void @work(ptr %p)
  store i32 1, ptr %p
  call void @work(ptr null)
  %r = load i32, ptr %p
  ret i32 %r
}

; has: load i32
define i32 @another_thread_may_write_before_an_acquire(ptr %p, ptr noalias %flag) {
  store i32 1, ptr %p
  %seen = load atomic i8, ptr %flag acquire, align 1
  %r = load i32, ptr %p
  ret i32 %r
}

; lacks: nsw | !range
define i32 @the_survivor_promises_what_both_did(ptr %p, i32 %x) {
  %a = load i32, ptr %p, !range !8
  %b = load i32, ptr %p
  %c = add nsw i32 %a, %x
  %d = add i32 %x, %b
  %r = mul i32 %c, %d
  ret i32 %r
}

declare void @work(ptr)

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"pair", !2, i64 0, !2, i64 4}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !2, i64 0}
!6 = !{!3, !2, i64 4}
!7 = !{!1, !1, i64 0}
!8 = !{i32 0, i32 10}

; The address of the second load that moves onto the edge is the result of the first.
; has: load ptr, ptr %v0 | load i32 | call void | load ptr, ptr %v0 | load i32
; lacks: poison
define i32 @dependent_loads_move_together(ptr %p, i1 %c) {
entry:
  %q = load ptr, ptr %p
  %a = load i32, ptr %q
  br i1 %c, label %clobber, label %join
clobber:
  call void @clobber_memory(i32 %a)
  br label %join
join:
  %r = load ptr, ptr %p
  %b = load i32, ptr %r
  ret i32 %b
}

declare void @clobber_memory(i32)
