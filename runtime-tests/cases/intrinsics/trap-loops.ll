; `llvm.cond.loop` spins only if its condition holds, and `llvm.looptrap` always does. A timer ends each loop.
; run:

declare ptr @signal(i32, ptr)
declare i32 @ualarm(i32, i32)
declare i32 @sigrelse(i32)
declare void @_exit(i32)

define void @exit_successfully(i32 %signal) {
  call void @_exit(i32 0)
  unreachable
}

; Spins inside the handler of the first signal, until a timer raises a second one.
define void @spin_always(i32 %signal) {
  call ptr @signal(i32 14, ptr @exit_successfully)
  call i32 @sigrelse(i32 14)
  call i32 @ualarm(i32 10000, i32 0)
  call void @llvm.looptrap()
  call void @_exit(i32 2)
  unreachable
}

define i32 @main(i32 %argument_count) {
  %never = icmp eq i32 %argument_count, 0
  call void @llvm.cond.loop(i1 %never)
  call ptr @signal(i32 14, ptr @spin_always)
  call i32 @ualarm(i32 10000, i32 0)
  %always = xor i1 %never, true
  call void @llvm.cond.loop(i1 %always)
  ret i32 1
}
