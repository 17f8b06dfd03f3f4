; getelementptr becomes a chain of additions of bytes.
%inner = type { i16, [4 x i32] }
%outer = type { i8, [3 x %inner] }

@table = global %outer zeroinitializer
; CHECK: @field = global ptr getelementptr (i8, ptr @table, i64 32)
@field = global ptr getelementptr (%outer, ptr @table, i32 0, i32 1, i32 1, i32 1, i32 1)

; CHECK-LABEL: @mixed(
; CHECK-NEXT: b0:
; CHECK-NEXT: [[BASE:%.*]] = getelementptr inbounds i8, ptr %v0, i64 4
; CHECK-NEXT: [[WIDE:%.*]] = sext i32 %v1 to i64
; CHECK-NEXT: [[ROW:%.*]] = getelementptr inbounds [20 x i8], ptr [[BASE]], i64 [[WIDE]]
; CHECK-NEXT: [[END:%.*]] = getelementptr inbounds i8, ptr [[ROW]], i64 12
; CHECK-NEXT: ret ptr [[END]]
define ptr @mixed(ptr %p, i32 %i) {
  %q = getelementptr inbounds %outer, ptr %p, i64 0, i32 1, i32 %i, i32 1, i8 2
  ret ptr %q
}

; CHECK-LABEL: @nothing(
; CHECK-NEXT: b0:
; CHECK-NEXT: ret ptr %v0
define i16* @nothing(%inner* %p) {
  %q = getelementptr %inner, %inner* %p, i64 0, i32 0
  %r = bitcast i16* %q to i16*
  ret i16* %r
}

; CHECK-LABEL: @negative(
; CHECK: ret ptr getelementptr (i8, ptr @table, i64 -4)
define ptr @negative() {
  %q = getelementptr i32, ptr @table, i8 255
  ret ptr %q
}

; CHECK-LABEL: @lanes(
; CHECK: shufflevector <2 x ptr>
; CHECK-NEXT: getelementptr i8, <2 x ptr> {{.*}}, <2 x i64> <i64 -8, i64 24>
define <2 x ptr> @lanes(ptr %p) {
  %q = getelementptr double, ptr %p, <2 x i32> <i32 -1, i32 3>
  ret <2 x ptr> %q
}

; CHECK-LABEL: @scalable(
; CHECK: [[SCALE:%.*]] = call i64 @llvm.vscale.i64()
; CHECK-NEXT: getelementptr [48 x i8], ptr %v0, i64 [[SCALE]]
define ptr @scalable(ptr %p) {
  %q = getelementptr <vscale x 4 x i32>, ptr %p, i64 3
  ret ptr %q
}
