; passes: licm

; has: load i64 | phi i64 | br i1 | store i64
define void @kept_in_a_register(ptr noalias %sum, i64 %n) {
entry:
  br label %loop
loop:
  %old = load i64, ptr %sum
  %new = add i64 %old, 3
  store i64 %new, ptr %sum
  %more = icmp ult i64 %new, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; has: store i64 | call i1 | br i1
define void @a_handler_may_read_what_was_stored(ptr noalias %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %more = call i1 @ask(i32 0)
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; has: mul i32 | call i1 | load i32 | udiv i32 | load volatile
define void @nothing_that_may_trap_passes_a_call(ptr noalias %p, ptr noalias dereferenceable(4) align 4 %q, i32 %k) {
entry:
  br label %loop
loop:
  %more = call i1 @ask(i32 0)
  %a = load i32, ptr %p
  %b = udiv i32 1, %k
  %c = mul i32 %k, %k
  %d = load volatile i32, ptr %q
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d)
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; has: call token | br i1 | gc.result
; lacks: phi token
define i32 @a_token_leaves_a_loop_as_it_is() gc "statepoint-example" {
entry:
  br label %loop
loop:
  %point = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i32 ()) @produce, i32 0, i32 0, i32 0, i32 0)
  %r = call i32 @llvm.experimental.gc.result.i32(token %point)
  %more = call i1 @ask(i32 0)
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %r
}

declare i1 @ask(i32)
declare i32 @produce()
declare void @use(...)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare i32 @llvm.experimental.gc.result.i32(token)
