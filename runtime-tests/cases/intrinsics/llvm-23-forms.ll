; Intrinsics that LLVM 23 adds, renames or overloads on the pointer type.
; compile: -mattr=+sve,+bf16
; code: -mattr=+sve,+bf16

; CODE: bfmmla z0.s, z1.h, z2.h
define <vscale x 4 x float> @multiply(<vscale x 4 x float> %sums, <vscale x 8 x bfloat> %x, <vscale x 8 x bfloat> %y) {
  %result = call <vscale x 4 x float> @llvm.aarch64.sve.fmmla.nxv4f32.nxv8bf16.nxv8bf16(<vscale x 4 x float> %sums, <vscale x 8 x bfloat> %x, <vscale x 8 x bfloat> %y)
  ret <vscale x 4 x float> %result
}

; CODE: ldnt1w
; CODE: prfb
define <vscale x 2 x i64> @load(<vscale x 4 x i1> %words, <vscale x 2 x i1> %mask, ptr %base, <vscale x 2 x i64> %offsets) {
  %loaded = call <vscale x 4 x i32> @llvm.aarch64.sve.ldnt1.nxv4i32.p0(<vscale x 4 x i1> %words, ptr %base)
  store <vscale x 4 x i32> %loaded, ptr %base
  call void @llvm.aarch64.sve.prfb.gather.index.p0.nxv2i64(<vscale x 2 x i1> %mask, ptr %base, <vscale x 2 x i64> %offsets, i32 0)
  %gathered = call <vscale x 2 x i64> @llvm.aarch64.sve.ld1.gather.nxv2i64.p0(<vscale x 2 x i1> %mask, ptr %base, <vscale x 2 x i64> %offsets)
  ret <vscale x 2 x i64> %gathered
}

; CODE: prfm {{.*}}, [x0]
; CODE: sys #1, c2, c3, #4, x1
define ptr @use_system(ptr %address, i64 %operand) {
  call void @llvm.aarch64.prefetch.ir(ptr %address)
  call void @llvm.aarch64.sys(i32 1, i32 2, i32 3, i32 4, i64 %operand)
  call void @llvm.clear_cache.p0(ptr %address, ptr %address)
  %caller = call ptr @llvm.returnaddress.p0(i32 0)
  ret ptr %caller
}
