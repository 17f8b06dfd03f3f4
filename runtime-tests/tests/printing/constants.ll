; Constants keep their exact bits.

; CHECK: @wide = global i130 -2
@wide = global i130 u0x3FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFE
; CHECK-NEXT: @cut = global i8 44
@cut = global i8 300
; CHECK-NEXT: @signalling = global float 0x7FF0000020000000
@signalling = global float 0x7FF0000020000000
; CHECK-NEXT: @narrow = global { half, bfloat, float } { half 0xH3E00, bfloat 0xRBFC0, float -0.0 }
@narrow = global { half, bfloat, float } { half 1.5, bfloat -1.5e+0, float -0.000000e+00 }
; CHECK-NEXT: @quad = global fp128 0xL00000000000000013FFF000000000000
@quad = global fp128 0xL00000000000000013FFF000000000000
; CHECK-NEXT: @text = global [4 x i8] c"\5C\22;\00"
@text = global [4 x i8] [i8 92, i8 34, i8 59, i8 0]
; CHECK-NEXT: @holes = global [3 x i16] [i16 1, i16 undef, i16 3]
@holes = global [3 x i16] [i16 1, i16 undef, i16 3]
; CHECK-NEXT: @zeros = global <{ i8, [2 x ptr] }> zeroinitializer
@zeros = global <{ i8, [2 x ptr] }> <{ i8 0, [2 x ptr] [ptr null, ptr null] }>
; CHECK-NEXT: @distance = global i64 sub (i64 ptrtoint (ptr @cut to i64), i64 ptrtoint (ptr @wide to i64))
@distance = global i64 sub (i64 ptrtoint (ptr @cut to i64), i64 ptrtoint (ptr @wide to i64))
; CHECK-NEXT: @label = global ptr blockaddress(@jump, %[[TARGET:.*]])
@label = global ptr blockaddress(@jump, %"far away") ; blockaddress(@jump, %nowhere)
; CHECK-NEXT: @second = alias i8, getelementptr (i8, ptr @text, i64 1)
@second = alias i8, getelementptr ([4 x i8], ptr @text, i64 0, i64 1)

; CHECK: [[TARGET]]:
; CHECK-NEXT: ret <vscale x 2 x i64> splat (i64 9)
define <vscale x 2 x i64> @jump(ptr %to) {
  /* } blockaddress(@jump, %nowhere) " */
  indirectbr ptr %to, [label %"far away"]
"far away":
  ret <vscale x 2 x i64> shufflevector (<vscale x 2 x i64> insertelement (<vscale x 2 x i64> poison, i64 9, i32 0),
      <vscale x 2 x i64> poison, <vscale x 2 x i32> zeroinitializer)
}
