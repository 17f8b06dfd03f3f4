; A far scalable offset is built digit by digit: a row of `addvl` would grow with the size of the frame.
; run: -mattr=+sve
; bits: 128 384 2048
; code: -mattr=+sve
; expect: 5003 7 11
; expect: 5003 7 11

@format = constant [13 x i8] c"%ld %ld %ld\0A\00"

declare i32 @printf(ptr, ...)

; Prints the distance between two addresses in vectors, and what was stored at each.
define void @report(ptr %first, ptr %last) noinline {
  %low = ptrtoint ptr %first to i64
  %high = ptrtoint ptr %last to i64
  %bytes = sub i64 %high, %low
  %vscale = call i64 @llvm.vscale.i64()
  %length = shl i64 %vscale, 4
  %vectors = sdiv i64 %bytes, %length
  %x = load i64, ptr %first
  %y = load i64, ptr %last
  call i32 (ptr, ...) @printf(ptr @format, i64 %vectors, i64 %x, i64 %y)
  ret void
}

; repeat: 2
define void @large$i() noinline #$i {
  %fixed = alloca [70000 x i8]
  %first = alloca <vscale x 2 x i64>, i64 5004
  %last = getelementptr <vscale x 2 x i64>, ptr %first, i64 5003
  store <vscale x 2 x i64> splat (i64 7), ptr %first
  store <vscale x 2 x i64> splat (i64 11), ptr %last
  call void @llvm.memset.p0.i64(ptr %fixed, i8 0, i64 70000, i1 true)
  call void @report(ptr %first, ptr %last)
  ret void
}
; end

attributes #0 = { nounwind }
attributes #1 = { "probe-stack"="inline-asm" }

; CODE-LABEL: absurd:
; CODE: rdvl x16
; CODE-COUNT-7: lsl x16, x16, #5
; CODE: add sp, sp, x16
define void @absurd() {
  %area = alloca <vscale x 2 x i64>, i64 100000000000
  call void @report(ptr %area, ptr %area)
  ret void
}

define i32 @main() {
  call void @large0()
  call void @large1()
  ret i32 0
}
