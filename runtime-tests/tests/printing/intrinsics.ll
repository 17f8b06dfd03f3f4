; Old names and signatures come out as today's.

; CHECK-LABEL: @old(
; CHECK: call void @llvm.lifetime.start.p0(ptr [[SLOT:%.*]])
; CHECK: @llvm.memcpy.p0.p0.i32(ptr align 8 [[SLOT]], ptr align 8 %v0, i32 16, i1 true)
; CHECK: @llvm.memset.inline.p0.i64(ptr align 1 %v0, i8 0, i64 3, i1 false)
; CHECK: @llvm.masked.store.v4i32.p0(<4 x i32> %v1, ptr align 4 %v0, <4 x i1> %v2)
; CHECK: @llvm.vector.splice.right.v4i32(<4 x i32> %v1, <4 x i32> %v1, i32 3)
; CHECK: @llvm.vector.reduce.umax.v4i32(
; CHECK: @llvm.cttz.i32(i32 {{.*}}, i1 true)
define i32 @old(i8* %p, <4 x i32> %v, <4 x i1> %mask) {
  %slot = alloca [16 x i8], align 8
  %bytes = bitcast [16 x i8]* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 16, i8* %bytes)
  call void @llvm.memcpy.p0i8.p0i8.i32(i8* %bytes, i8* %p, i32 16, i32 8, i1 true)
  call void @llvm.memset.inline.p0i8.i64(i8* %p, i8 0, i64 3, i1 false)
  call void @llvm.masked.store.v4i32.p0v4i32(<4 x i32> %v, <4 x i32>* %p, i32 4, <4 x i1> %mask)
  %joined = call <4 x i32> @llvm.experimental.vector.splice.v4i32(<4 x i32> %v, <4 x i32> %v, i32 -3)
  %most = call i32 @llvm.experimental.vector.reduce.umax.v4i32(<4 x i32> %joined)
  %zeros = call i32 @llvm.cttz.i32(i32 %most, i1 true)
  ret i32 %zeros
}

; CHECK-LABEL: @calls(
; CHECK: @llvm.memcpy.element.unordered.atomic.p0.p0.i32(
define void @calls(ptr %p) {
  call void @llvm.memcpy.element.unordered.atomic.p0.p0.i32(ptr align 4 %p, ptr align 4 %p, i32 8, i32 4)
  ret void
}

; CHECK-LABEL: @part_of_an_object(
; CHECK-NOT: lifetime
; CHECK: ret void
define void @part_of_an_object() {
  %slot = alloca [16 x i8]
  %half = getelementptr i8, ptr %slot, i64 8
  call void @llvm.lifetime.start.p0(i64 8, ptr %half)
  call void @llvm.lifetime.end.p0(i64 16, ptr %slot)
  ret void
}
