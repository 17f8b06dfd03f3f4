; An `undef` operand has one value within an instruction, however often its expansion reads it.
; Each function returns a value that is at most its argument.
; run: -mattr=+sve

define i64 @scalar_remainder(i64 %bound) {
  %result = urem i64 undef, %bound
  ret i64 %result
}

define i64 @truncated_minimum(i64 %bound) {
  %narrow_bound = trunc i64 %bound to i32
  %narrow = trunc i64 undef to i32
  %minimum = call i32 @llvm.umin.i32(i32 %narrow, i32 %narrow_bound)
  %result = zext i32 %minimum to i64
  ret i64 %result
}

define i64 @wide_minimum(i64 %bound) {
  %wide_bound = zext i64 %bound to i128
  %minimum = call i128 @llvm.umin.i128(i128 undef, i128 %wide_bound)
  %result = trunc i128 %minimum to i64
  ret i64 %result
}

define i64 @member_remainder(i64 %bound) {
  %pair = insertvalue { i64, i64 } undef, i64 %bound, 0
  %member = extractvalue { i64, i64 } %pair, 1
  %result = urem i64 %member, %bound
  ret i64 %result
}

define i64 @lane_remainder(i64 %bound) {
  %first = insertelement <4 x i64> poison, i64 %bound, i32 0
  %bounds = shufflevector <4 x i64> %first, <4 x i64> poison, <4 x i32> zeroinitializer
  %partial = insertelement <4 x i64> undef, i64 %bound, i32 0
  %remainders = urem <4 x i64> %partial, %bounds
  %minima = call <4 x i64> @llvm.umin.v4i64(<4 x i64> <i64 1, i64 undef, i64 undef, i64 undef>, <4 x i64> %bounds)
  %both = or <4 x i64> %remainders, %minima
  %result = call i64 @llvm.vector.reduce.umax.v4i64(<4 x i64> %both)
  ret i64 %result
}

define i64 @scalable_remainder(i64 %bound) {
  %first = insertelement <vscale x 2 x i64> poison, i64 %bound, i32 0
  %bounds = shufflevector <vscale x 2 x i64> %first, <vscale x 2 x i64> poison, <vscale x 2 x i32> zeroinitializer
  %remainders = urem <vscale x 2 x i64> undef, %bounds
  %result = call i64 @llvm.vector.reduce.umax.nxv2i64(<vscale x 2 x i64> %remainders)
  ret i64 %result
}

; The frozen lanes are the same before and after a call.
define i64 @frozen_lanes(i64 %bound) {
  %scalar = uitofp i64 %bound to double
  %partial = insertelement <2 x double> poison, double %scalar, i32 0
  %frozen = freeze <2 x double> %partial
  %slot = alloca <2 x i64>
  store volatile <2 x double> %frozen, ptr %slot
  call void @scramble()
  %before = load volatile <2 x i64>, ptr %slot
  %after = bitcast <2 x double> %frozen to <2 x i64>
  %changes = xor <2 x i64> %before, %after
  %result = call i64 @llvm.vector.reduce.umax.v2i64(<2 x i64> %changes)
  ret i64 %result
}

; A frozen PHI with an undefined argument is the same in its register and after a reload.
define i64 @frozen_phi(i64 %bound) "frame-pointer"="all" {
entry:
  %slot = alloca i64
  %is_zero = icmp eq i64 %bound, 0
  br i1 %is_zero, label %define, label %loop, !prof !0
define:
  %loaded = load volatile i64, ptr %slot
  br label %loop
loop:
  %value = phi i64 [ undef, %entry ], [ %loaded, %define ], [ %frozen, %loop ], [ %frozen, %call ]
  %frozen = freeze i64 %value
  store volatile i64 %frozen, ptr %slot
  %state = load volatile i32, ptr @zero
  %needs_call = icmp eq i32 %state, 0
  br i1 %needs_call, label %call, label %loop, !prof !1
call:
  call preserve_nonecc void @scramble()
  %next_state = load volatile i32, ptr @zero
  %is_done = icmp eq i32 %next_state, 0
  br i1 %is_done, label %exit, label %loop, !prof !1
exit:
  %before = load volatile i64, ptr %slot
  %result = xor i64 %before, %frozen
  ret i64 %result
}

@zero = global i32 0

declare void @scramble()

!0 = !{!"branch_weights", i32 1, i32 1000}
!1 = !{!"branch_weights", i32 1, i32 10}
