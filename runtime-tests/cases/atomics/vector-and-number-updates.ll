; `atomicrmw` on integer vectors, with `elementwise`, and with `fmaximumnum` and `fminimumnum`.
; run:
; run: -mattr=+lse
; expect: 3 3 0 2000000050001 7 9

@real = global float 0x7FF8000000000000
@halves = global <4 x i16> <i16 -1, i16 3, i16 -2, i16 0>, align 8
@words = global <4 x i64> <i64 1, i64 2, i64 7, i64 4>, align 8
@pointers = global <2 x ptr> zeroinitializer, align 16
@format = constant [23 x i8] c"%g %g %lx %lx %ld %ld\0A\00"

define i32 @main() {
  atomicrmw fmaximumnum ptr @real, float 3.0 monotonic
  %maximum = atomicrmw fminimumnum ptr @real, float 0x7FF8000000000000 monotonic
  %minimum = load float, ptr @real
  %wide_maximum = fpext float %maximum to double
  %wide_minimum = fpext float %minimum to double

  %old_pointers = atomicrmw xchg ptr @pointers, <2 x ptr> <ptr @real, ptr @halves> acquire
  %null = extractelement <2 x ptr> %old_pointers, i32 1

  ; No carry passes from one lane to the next.
  atomicrmw add ptr @halves, <4 x i16> splat (i16 2) seq_cst
  %halves = load i64, ptr @halves

  ; This vector is too wide for one atomic access.
  %old_words = atomicrmw volatile elementwise umax ptr @words, <4 x i64> <i64 0, i64 0, i64 0, i64 9> acq_rel, align 8
  %third = extractelement <4 x i64> %old_words, i32 2
  %fourth = load i64, ptr getelementptr (i64, ptr @words, i64 3)
  call i32 (ptr, ...) @printf(ptr @format, double %wide_maximum, double %wide_minimum, ptr %null, i64 %halves, i64 %third, i64 %fourth)
  ret i32 0
}

declare i32 @printf(ptr, ...)
