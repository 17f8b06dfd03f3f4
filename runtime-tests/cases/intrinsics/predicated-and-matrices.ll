; The vector-predicated, matrix and rarer lane intrinsics.
; run:
; expect: 5 10 0 0
; expect: 1 2 9 9
; expect: 111 1 3 0
; expect: 1 3 2 4
; expect: 7 10 15 22
; expect: 2 3 4 1
; expect: 1 5 3 4
; expect: 5 7 7 0

@format = private constant [13 x i8] c"%d %d %d %d\0A\00"
@numbers = global <4 x i32> <i32 1, i32 2, i32 3, i32 4>
@two = global i32 2
declare i32 @printf(ptr, ...)

define void @show(<4 x i32> %v) noinline {
  %a = extractelement <4 x i32> %v, i32 0
  %b = extractelement <4 x i32> %v, i32 1
  %c = extractelement <4 x i32> %v, i32 2
  %d = extractelement <4 x i32> %v, i32 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

define i32 @main() {
  %x = load volatile <4 x i32>, ptr @numbers
  %two = load volatile i32, ptr @two
  %product = call <4 x i32> @llvm.vp.mul.v4i32(<4 x i32> %x, <4 x i32> splat (i32 5), <4 x i1> splat (i1 true), i32 %two)
  %merged = call <4 x i32> @llvm.vp.merge.v4i32(<4 x i1> splat (i1 true), <4 x i32> %product, <4 x i32> zeroinitializer, i32 %two)
  call void @show(<4 x i32> %merged)

  %slot = alloca <4 x i32>
  store <4 x i32> splat (i32 9), ptr %slot
  call void @llvm.vp.store.v4i32.p0(<4 x i32> %x, ptr align 4 %slot, <4 x i1> splat (i1 true), i32 %two)
  %stored = load <4 x i32>, ptr %slot
  call void @show(<4 x i32> %stored)

  %sum = call i32 @llvm.vp.reduce.add.v4i32(i32 108, <4 x i32> %x, <4 x i1> splat (i1 true), i32 %two)
  %odd = call <2 x i32> @llvm.experimental.vp.strided.load.v2i32.p0.i64(ptr @numbers, i64 8, <2 x i1> splat (i1 true), i32 2)
  %spread = shufflevector <2 x i32> %odd, <2 x i32> zeroinitializer, <4 x i32> <i32 2, i32 0, i32 1, i32 2>
  %third = insertelement <4 x i32> %spread, i32 %sum, i32 0
  call void @show(<4 x i32> %third)

  %turned = call <4 x i32> @llvm.matrix.transpose.v4i32(<4 x i32> %x, i32 2, i32 2)
  call void @show(<4 x i32> %turned)
  %square = call <4 x i32> @llvm.matrix.multiply.v4i32.v4i32.v4i32(<4 x i32> %x, <4 x i32> %x, i32 2, i32 2, i32 2)
  call void @show(<4 x i32> %square)

  %one = sub i32 %two, 1
  %spliced = call <4 x i32> @llvm.vector.splice.left.v4i32(<4 x i32> %x, <4 x i32> %x, i32 %one)
  call void @show(<4 x i32> %spliced)

  %buckets = getelementptr i32, ptr @numbers, <4 x i64> splat (i64 1)
  call void @llvm.experimental.vector.histogram.add.v4p0.i32(<4 x ptr> %buckets, i32 1, <4 x i1> <i1 1, i1 0, i1 1, i1 1>)
  %counted = load <4 x i32>, ptr @numbers
  call void @show(<4 x i32> %counted)

  %three = add i32 %two, 1
  %five = call i32 @llvm.clmul.i32(i32 %three, i32 %three)
  store <4 x i32> zeroinitializer, ptr %slot
  call void @llvm.experimental.memset.pattern.p0.i32.i32(ptr %slot, i32 7, i32 %three, i1 false)
  store i32 %five, ptr %slot
  %filled = load <4 x i32>, ptr %slot
  call void @show(<4 x i32> %filled)
  ret i32 0
}
