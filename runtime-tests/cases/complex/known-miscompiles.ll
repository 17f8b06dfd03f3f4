; Shapes that LLVM's pass of the same name has compiled wrongly.
; passes: complex-deinterleaving
; run:
target triple = "aarch64-unknown-linux-gnu"

; Without `nsz`, a product of -0.0 must not come from a sum that starts at +0.0.
; CHECK-LABEL: @negative_zero(
; CHECK: vcmla
define void @negative_zero(ptr %out, ptr %pa, ptr %pb) #0 {
  %a = load <4 x float>, ptr %pa, align 4
  %a.re = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %a.im = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %b = load <4 x float>, ptr %pb, align 4
  %b.re = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %b.im = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %rr = fmul contract <2 x float> %a.re, %b.re
  %ii = fmul contract <2 x float> %a.im, %b.im
  %ri = fmul contract <2 x float> %a.re, %b.im
  %ir = fmul contract <2 x float> %a.im, %b.re
  %re = fsub contract <2 x float> %rr, %ii
  %im = fadd contract <2 x float> %ri, %ir
  %r = shufflevector <2 x float> %re, <2 x float> %im, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  store <4 x float> %r, ptr %out, align 4
  ret void
}

; (a + b) + b keeps both its b.
; CHECK-LABEL: @repeated_addend(
; CHECK-COUNT-2: fadd {{.*}}<4 x float>
define void @repeated_addend(ptr %out, ptr %pa, ptr %pb) #0 {
  %a = load <4 x float>, ptr %pa, align 4
  %a.re = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %a.im = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %b = load <4 x float>, ptr %pb, align 4
  %b.re = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %b.im = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %x = fadd fast <2 x float> %a.re, %b.re
  %re = fadd fast <2 x float> %x, %b.re
  %y = fadd fast <2 x float> %a.im, %b.im
  %im = fadd fast <2 x float> %y, %b.im
  %r = shufflevector <2 x float> %re, <2 x float> %im, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  store <4 x float> %r, ptr %out, align 4
  ret void
}

; <0, 2, 6, 4> starts like the even lanes, and is not.
; CHECK-LABEL: @crooked_mask(
define void @crooked_mask(ptr %out, ptr %pa, ptr %pb) #0 {
  %a = load <8 x float>, ptr %pa, align 4
  %a.re = shufflevector <8 x float> %a, <8 x float> poison, <4 x i32> <i32 0, i32 2, i32 6, i32 4>
  %a.im = shufflevector <8 x float> %a, <8 x float> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %b = load <8 x float>, ptr %pb, align 4
  %b.re = shufflevector <8 x float> %b, <8 x float> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %b.im = shufflevector <8 x float> %b, <8 x float> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %re = fsub <4 x float> %a.re, %b.im
  %im = fadd <4 x float> %a.im, %b.re
  %r = shufflevector <4 x float> %re, <4 x float> %im, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x float> %r, ptr %out, align 4
  ret void
}

; -a * b, with the negations on the factors.
; CHECK-LABEL: @negated_factor(
; CHECK-DAG: vcmla.rot180
; CHECK-DAG: vcmla.rot270
define void @negated_factor(ptr %out, ptr %pa, ptr %pb) #0 {
  %a = load <4 x float>, ptr %pa, align 4
  %a.re = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %a.im = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %b = load <4 x float>, ptr %pb, align 4
  %b.re = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %b.im = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %n.re = fneg <2 x float> %a.re
  %n.im = fneg <2 x float> %a.im
  %rr = fmul fast <2 x float> %n.re, %b.re
  %ii = fmul fast <2 x float> %n.im, %b.im
  %ri = fmul fast <2 x float> %n.re, %b.im
  %ir = fmul fast <2 x float> %n.im, %b.re
  %re = fsub fast <2 x float> %rr, %ii
  %im = fadd fast <2 x float> %ri, %ir
  %r = shufflevector <2 x float> %re, <2 x float> %im, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  store <4 x float> %r, ptr %out, align 4
  ret void
}

; b - a * b: the sign belongs to the products of the `fma`s, not to their addends.
; CHECK-LABEL: @sign_of_fma(
; CHECK: vcmla.rot180
; CHECK: vcmla.rot270
define void @sign_of_fma(ptr %out, ptr %pa, ptr %pb) #0 {
  %a = load <4 x float>, ptr %pa, align 4
  %a.re = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %a.im = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %b = load <4 x float>, ptr %pb, align 4
  %b.re = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %b.im = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %n.re = fneg <2 x float> %a.re
  %n.im = fneg <2 x float> %a.im
  %x = call <2 x float> @llvm.fma.v2f32(<2 x float> %n.re, <2 x float> %b.re, <2 x float> %b.re)
  %re = call <2 x float> @llvm.fma.v2f32(<2 x float> %a.im, <2 x float> %b.im, <2 x float> %x)
  %y = call <2 x float> @llvm.fma.v2f32(<2 x float> %n.re, <2 x float> %b.im, <2 x float> %b.im)
  %im = call <2 x float> @llvm.fma.v2f32(<2 x float> %n.im, <2 x float> %b.re, <2 x float> %y)
  %r = shufflevector <2 x float> %re, <2 x float> %im, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  store <4 x float> %r, ptr %out, align 4
  ret void
}

; a * conj(b): FCMLA does not commute.
; CHECK-LABEL: @conjugate_second(
; CHECK: vcmla.rot270
define void @conjugate_second(ptr %out, ptr %pa, ptr %pb) #0 {
  %a = load <4 x float>, ptr %pa, align 4
  %a.re = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %a.im = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %b = load <4 x float>, ptr %pb, align 4
  %b.re = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %b.im = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %rr = fmul fast <2 x float> %a.re, %b.re
  %ii = fmul fast <2 x float> %a.im, %b.im
  %ri = fmul fast <2 x float> %a.re, %b.im
  %ir = fmul fast <2 x float> %a.im, %b.re
  %re = fadd fast <2 x float> %rr, %ii
  %im = fsub fast <2 x float> %ir, %ri
  %r = shufflevector <2 x float> %re, <2 x float> %im, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  store <4 x float> %r, ptr %out, align 4
  ret void
}

; The splats are defined in the loop, after the first operation of the graph, and each part is used in its own block.
; CHECK-LABEL: @late_splats_and_two_exits(
; CHECK: vcmla
define void @late_splats_and_two_exits(ptr %out, ptr %pa, ptr %pb) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum.re = phi <2 x float> [ zeroinitializer, %entry ], [ %re, %loop ]
  %sum.im = phi <2 x float> [ zeroinitializer, %entry ], [ %im, %loop ]
  %at = getelementptr <4 x float>, ptr %pa, i64 %i
  %a = load <4 x float>, ptr %at, align 4
  %a.re = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %a.im = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %b = load <2 x float>, ptr %pb, align 4
  %b.re = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> zeroinitializer
  %rr = fmul fast <2 x float> %a.re, %b.re
  %x = fadd fast <2 x float> %sum.re, %rr
  %b.im = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %ii = fmul fast <2 x float> %a.im, %b.im
  %re = fsub fast <2 x float> %x, %ii
  %ri = fmul fast <2 x float> %a.re, %b.im
  %ir = fmul fast <2 x float> %a.im, %b.re
  %y = fadd fast <2 x float> %sum.im, %ri
  %im = fadd fast <2 x float> %y, %ir
  %i.next = add i64 %i, 1
  %done = icmp eq i64 %i.next, 2
  br i1 %done, label %real, label %loop
real:
  store <2 x float> %re, ptr %out, align 4
  br label %imaginary
imaginary:
  %out.im = getelementptr <2 x float>, ptr %out, i64 1
  store <2 x float> %im, ptr %out.im, align 4
  ret void
}

attributes #0 = { "target-features"="+neon,+complxnum" }
