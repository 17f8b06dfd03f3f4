; The foldings that most vector code depends on, one to a function.
; golden:

define void @swap_channels(ptr %p) nounwind {
  %all = load <24 x i8>, ptr %p
  %red = shufflevector <24 x i8> %all, <24 x i8> poison, <8 x i32> <i32 0, i32 3, i32 6, i32 9, i32 12, i32 15, i32 18, i32 21>
  %blue = shufflevector <24 x i8> %all, <24 x i8> poison, <8 x i32> <i32 2, i32 5, i32 8, i32 11, i32 14, i32 17, i32 20, i32 23>
  %swapped = call <24 x i8> @llvm.vector.interleave3.v24i8(<8 x i8> %blue, <8 x i8> zeroinitializer, <8 x i8> %red)
  store <24 x i8> %swapped, ptr %p
  ret void
}

define <8 x i32> @accumulate(<8 x i32> %sum, <8 x i16> %x, <8 x i16> %y) nounwind {
  %wide.x = sext <8 x i16> %x to <8 x i32>
  %wide.y = sext <8 x i16> %y to <8 x i32>
  %product = mul <8 x i32> %wide.x, %wide.y
  %result = add <8 x i32> %sum, %product
  ret <8 x i32> %result
}

define <4 x i16> @round(<4 x i32> %x) nounwind {
  %biased = add <4 x i32> %x, splat (i32 128)
  %shifted = lshr <4 x i32> %biased, splat (i32 8)
  %result = trunc <4 x i32> %shifted to <4 x i16>
  ret <4 x i16> %result
}

define <4 x float> @by_lane(<4 x float> %sum, <4 x float> %x, <4 x float> %y) nounwind {
  %lane = shufflevector <4 x float> %y, <4 x float> poison, <4 x i32> splat (i32 2)
  %result = call <4 x float> @llvm.fma.v4f32(<4 x float> %x, <4 x float> %lane, <4 x float> %sum)
  ret <4 x float> %result
}

define <8 x i16> @moves_words(<8 x i16> %x, <8 x i16> %y) nounwind {
  %result = shufflevector <8 x i16> %x, <8 x i16> %y, <8 x i32> <i32 0, i32 1, i32 8, i32 9, i32 2, i32 3, i32 10, i32 poison>
  ret <8 x i16> %result
}

define i16 @zero_bytes(<16 x i8> %x) nounwind {
  %zero = icmp eq <16 x i8> %x, zeroinitializer
  %bits = bitcast <16 x i1> %zero to i16
  ret i16 %bits
}
