define <8 x i8> @f(<8 x i16> %x) {
  %narrow = call <8 x i8> @llvm.aarch64.neon.sqshrn.v8i8(<8 x i16> %x, i32 9) ; reject: sqshrn
  ret <8 x i8> %narrow
}

declare <8 x i8> @llvm.aarch64.neon.sqshrn.v8i8(<8 x i16>, i32)
