; passes: instcombine

; has: ret i128 -170141183460469231731687303715884105728
define i128 @wide_integers() {
  %a = shl i128 1, 126
  %b = add i128 %a, %a
  ret i128 %b
}

; has: sdiv i8 -128, -1 | udiv i8 1, 0
define i8 @what_would_trap_stays() {
  %a = sdiv i8 -128, -1
  %b = udiv i8 1, 0
  %c = add i8 %a, %b
  ret i8 %c
}

; has: ret i8 127
define i8 @saturation() {
  %a = call i8 @llvm.sadd.sat.i8(i8 100, i8 100)
  ret i8 %a
}

; 2^24 + 1 is a tie, and rounds to the even 2^24.
; has: ret i32 16777216
define i32 @rounding() {
  %a = sitofp i32 16777217 to float
  %b = fpext float %a to double
  %c = fptosi double %b to i32
  ret i32 %c
}

; has: fdiv double
define double @the_machine_chooses_a_nan() {
  %a = fdiv double 0.0, 0.0
  ret double %a
}

; has: ret i32 67305985
define i32 @lanes_are_little_endian() {
  %a = add <4 x i8> <i8 0, i8 1, i8 2, i8 3>, splat (i8 1)
  %b = bitcast <4 x i8> %a to i32
  ret i32 %b
}
