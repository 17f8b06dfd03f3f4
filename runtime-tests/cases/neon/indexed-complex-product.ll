; A product with one complex number of a register takes it by index.
; run: -mattr=+complxnum
; code: -mattr=+complxnum
; CODE-LABEL: product
; CODE: fcmla {{.*}}.s[1], #0
; CODE: fcmla {{.*}}.s[1], #0x5a

define <4 x float> @product(<4 x float> %a, <4 x float> %b) noinline {
  %second = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 2, i32 3, i32 2, i32 3>
  %half = call <4 x float> @llvm.aarch64.neon.vcmla.rot0.v4f32(<4 x float> zeroinitializer, <4 x float> %a, <4 x float> %second)
  %whole = call <4 x float> @llvm.aarch64.neon.vcmla.rot90.v4f32(<4 x float> %half, <4 x float> %a, <4 x float> %second)
  ret <4 x float> %whole
}

define i32 @main() {
  %product = call <4 x float> @product(<4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>, <4 x float> <float 9.0, float 9.0, float 5.0, float 6.0>)
  %differs = fcmp une <4 x float> %product, <float -7.0, float 16.0, float -9.0, float 38.0>
  %any = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %differs)
  %status = zext i1 %any to i32
  ret i32 %status
}
