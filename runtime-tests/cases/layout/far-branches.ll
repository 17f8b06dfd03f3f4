; Conditional branches reach past 32 KiB and 1 MiB, forwards and backwards.
; run:
; expect: 3

declare i32 @printf(ptr, ...)

@format = private constant [4 x i8] c"%d\0A\00"
@start = global i32 0

define i32 @main() {
entry:
  %first = load volatile i32, ptr @start
  br label %loop
loop:
  %count = phi i32 [ %first, %entry ], [ %next, %latch ]
  %is_odd = trunc i32 %count to i1
  br i1 %is_odd, label %middle, label %short
short:
  call void asm sideeffect ".rept 8200; nop; .endr", ""()
  br label %middle
middle:
  %is_first = icmp eq i32 %count, 0
  br i1 %is_first, label %latch, label %long
long:
  call void asm sideeffect ".rept 262200; nop; .endr", ""()
  br label %latch
latch:
  %next = add i32 %count, 1
  %goes_on = icmp ult i32 %next, 3
  br i1 %goes_on, label %loop, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %next)
  ret i32 0
}
