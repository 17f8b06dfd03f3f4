; The masked divisions ignore the divisors of inactive lanes. The dependence masks take addresses as integers.
; run: -mattr=+sve
; bits: 128 384
; expect: -33
; expect: 1431655732
; expect: -1
; expect: 0
; expect: -33
; expect: 21812
; expect: -1
; expect: 0
; expect: 3
; expect: 2
; expect: 1
; expect: 1
; expect: 15
; expect: 3

define void @divide_v4i32(i32 %scalar) noinline {
  %first = insertelement <4 x i32> poison, i32 %scalar, i64 0
  %dividends = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> zeroinitializer
  %steps = call <4 x i32> @llvm.stepvector.v4i32()
  %divisors = and <4 x i32> %steps, splat (i32 3)
  %mask = icmp ne <4 x i32> %divisors, zeroinitializer
  %sdiv = call <4 x i32> @llvm.masked.sdiv.v4i32(<4 x i32> %dividends, <4 x i32> %divisors, <4 x i1> %mask)
  %sdiv.lane = extractelement <4 x i32> %sdiv, i64 3
  %sdiv.wide = sext i32 %sdiv.lane to i64
  call void @print(i64 %sdiv.wide)
  %udiv = call <4 x i32> @llvm.masked.udiv.v4i32(<4 x i32> %dividends, <4 x i32> %divisors, <4 x i1> %mask)
  %udiv.lane = extractelement <4 x i32> %udiv, i64 3
  %udiv.wide = sext i32 %udiv.lane to i64
  call void @print(i64 %udiv.wide)
  %srem = call <4 x i32> @llvm.masked.srem.v4i32(<4 x i32> %dividends, <4 x i32> %divisors, <4 x i1> %mask)
  %srem.lane = extractelement <4 x i32> %srem, i64 3
  %srem.wide = sext i32 %srem.lane to i64
  call void @print(i64 %srem.wide)
  %urem = call <4 x i32> @llvm.masked.urem.v4i32(<4 x i32> %dividends, <4 x i32> %divisors, <4 x i1> %mask)
  %urem.lane = extractelement <4 x i32> %urem, i64 3
  %urem.wide = sext i32 %urem.lane to i64
  call void @print(i64 %urem.wide)
  ret void
}

define void @divide_nxv4i16(i16 %scalar) noinline {
  %first = insertelement <vscale x 4 x i16> poison, i16 %scalar, i64 0
  %dividends = shufflevector <vscale x 4 x i16> %first, <vscale x 4 x i16> poison, <vscale x 4 x i32> zeroinitializer
  %steps = call <vscale x 4 x i16> @llvm.stepvector.nxv4i16()
  %divisors = and <vscale x 4 x i16> %steps, splat (i16 3)
  %mask = icmp ne <vscale x 4 x i16> %divisors, zeroinitializer
  %sdiv = call <vscale x 4 x i16> @llvm.masked.sdiv.nxv4i16(<vscale x 4 x i16> %dividends, <vscale x 4 x i16> %divisors, <vscale x 4 x i1> %mask)
  %sdiv.lane = extractelement <vscale x 4 x i16> %sdiv, i64 3
  %sdiv.wide = sext i16 %sdiv.lane to i64
  call void @print(i64 %sdiv.wide)
  %udiv = call <vscale x 4 x i16> @llvm.masked.udiv.nxv4i16(<vscale x 4 x i16> %dividends, <vscale x 4 x i16> %divisors, <vscale x 4 x i1> %mask)
  %udiv.lane = extractelement <vscale x 4 x i16> %udiv, i64 3
  %udiv.wide = sext i16 %udiv.lane to i64
  call void @print(i64 %udiv.wide)
  %srem = call <vscale x 4 x i16> @llvm.masked.srem.nxv4i16(<vscale x 4 x i16> %dividends, <vscale x 4 x i16> %divisors, <vscale x 4 x i1> %mask)
  %srem.lane = extractelement <vscale x 4 x i16> %srem, i64 3
  %srem.wide = sext i16 %srem.lane to i64
  call void @print(i64 %srem.wide)
  %urem = call <vscale x 4 x i16> @llvm.masked.urem.nxv4i16(<vscale x 4 x i16> %dividends, <vscale x 4 x i16> %divisors, <vscale x 4 x i1> %mask)
  %urem.lane = extractelement <vscale x 4 x i16> %urem, i64 3
  %urem.wide = sext i16 %urem.lane to i64
  call void @print(i64 %urem.wide)
  ret void
}

define void @count_independent_lanes(i64 %first, i64 %second) noinline {
  %war = call <4 x i1> @llvm.loop.dependence.war.mask.v4i1.i64(i64 %first, i64 %second, i64 4)
  %war.bits = bitcast <4 x i1> %war to i4
  %war.wide = zext i4 %war.bits to i64
  call void @print(i64 %war.wide)
  %first.narrow = trunc i64 %first to i32
  %second.narrow = trunc i64 %second to i32
  %raw = call <vscale x 4 x i1> @llvm.loop.dependence.raw.mask.nxv4i1.i32(i32 %first.narrow, i32 %second.narrow, i32 4)
  %raw.wide = zext <vscale x 4 x i1> %raw to <vscale x 4 x i64>
  %raw.count = call i64 @llvm.vector.reduce.add.nxv4i64(<vscale x 4 x i64> %raw.wide)
  call void @print(i64 %raw.count)
  ret void
}

@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define void @print(i64 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %value)
  ret void
}

define i32 @main() {
  call void @divide_v4i32(i32 -100)
  call void @divide_nxv4i16(i16 -100)
  call void @count_independent_lanes(i64 100, i64 108)
  call void @count_independent_lanes(i64 100, i64 102)
  call void @count_independent_lanes(i64 112, i64 100)
  ret i32 0
}
