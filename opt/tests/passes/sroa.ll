; passes: sroa,instcombine

; has: load double | load ptr | load i64
; lacks: alloca | memcpy
define i64 @structure_copied_twice(ptr %from) {
  %a = alloca { double, ptr }
  %b = alloca { double, ptr }
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %from, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  %d = load double, ptr %b
  %field = getelementptr i8, ptr %b, i64 8
  %p = load ptr, ptr %field
  store double %d, ptr %p
  %r = load i64, ptr %from
  ret i64 %r
}

; has: ret i32 5
define i32 @address_held_in_another() {
  %x = alloca i32
  %p = alloca ptr
  store ptr %x, ptr %p
  %q = load ptr, ptr %p
  store i32 5, ptr %q
  %r = load i32, ptr %x
  ret i32 %r
}

; has: ret i16 513
define i16 @filled_then_patched() {
  %a = alloca [4 x i8]
  call void @llvm.memset.p0.i64(ptr %a, i8 2, i64 4, i1 false)
  store i8 1, ptr %a
  %r = load i16, ptr %a
  ret i16 %r
}

; lacks: alloca
define <vscale x 4 x i32> @scalable(<vscale x 4 x i32> %v) {
  %a = alloca <vscale x 4 x i32>
  store <vscale x 4 x i32> %v, ptr %a
  %r = load <vscale x 4 x i32>, ptr %a
  ret <vscale x 4 x i32> %r
}

; has: alloca i32 | alloca [2 x i32] | store volatile
define i32 @volatile_or_indexed_stays(i64 %i) {
  %v = alloca i32
  %a = alloca [2 x i32]
  store volatile i32 1, ptr %v
  store i64 0, ptr %a
  %p = getelementptr i32, ptr %a, i64 %i
  %r = load i32, ptr %p
  ret i32 %r
}

; has: insertelement
; lacks: alloca | i128
define <4 x i32> @lanes_stay_apart_for_the_sake_of_poison(<4 x i32> %v, i64 %x) {
  %a = alloca <4 x i32>
  store <4 x i32> %v, ptr %a
  store i64 %x, ptr %a
  %r = load <4 x i32>, ptr %a
  ret <4 x i32> %r
}
