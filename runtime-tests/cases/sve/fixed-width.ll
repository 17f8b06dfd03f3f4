; SVE does for fixed vectors what NEON cannot.
; golden: -mattr=+sve

define <2 x i64> @multiply(<2 x i64> %x, <2 x i64> %y) {
  %r = mul <2 x i64> %x, %y
  ret <2 x i64> %r
}

define <4 x i32> @divide(<4 x i32> %x, <4 x i32> %y) {
  %r = sdiv <4 x i32> %x, %y
  ret <4 x i32> %r
}

define <4 x float> @masked(ptr %p, <4 x i32> %x) {
  %active = icmp ne <4 x i32> %x, zeroinitializer
  %r = call <4 x float> @llvm.masked.load(ptr align 4 %p, <4 x i1> %active, <4 x float> zeroinitializer)
  ret <4 x float> %r
}
