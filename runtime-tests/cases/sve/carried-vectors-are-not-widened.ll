; A counted loop that carries scalable vectors is no loop of (re, im) pairs, however much it looks like one.
; run: -mattr=+sve
; bits: 128 512

@rounds = global i32 9

define i32 @main() {
entry:
  %rounds = load volatile i32, ptr @rounds
  %lanes = call <vscale x 4 x i32> @llvm.stepvector.nxv4i32()
  %steps = sitofp <vscale x 4 x i32> %lanes to <vscale x 4 x float>
  %twice = fadd <vscale x 4 x float> %steps, %steps
  br label %loop
loop:
  %a = phi <vscale x 4 x float> [ %steps, %entry ], [ %next.a, %loop ]
  %b = phi <vscale x 4 x float> [ %steps, %entry ], [ %next.b, %loop ]
  %left = phi i32 [ %rounds, %entry ], [ %fewer, %loop ]
  %next.b = fadd <vscale x 4 x float> %a, %steps
  %next.a = fadd <vscale x 4 x float> %b, %twice
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %exit
exit:
  %sum = fadd <vscale x 4 x float> %a, %b
  %wanted = fmul <vscale x 4 x float> %steps, splat (float 26.0)
  %differs = fcmp une <vscale x 4 x float> %sum, %wanted
  %any = call i1 @llvm.vector.reduce.or.nxv4i1(<vscale x 4 x i1> %differs)
  %status = zext i1 %any to i32
  ret i32 %status
}
