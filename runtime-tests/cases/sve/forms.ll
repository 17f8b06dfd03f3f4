; Each operation takes the form that needs no copy: reversed, with an immediate, or over a factor. One `ptrue` serves all.
; golden: -mattr=+sve

%V = type <vscale x 4 x i32>
%F = type <vscale x 2 x double>

define %V @reversed(%V %x, %V %y) {
  %quotient = sdiv %V %y, %x
  %r = sub %V %quotient, %y
  ret %V %r
}

define %V @immediates(%V %x) {
  %a = add %V %x, splat (i32 -512)
  %b = call %V @llvm.smax(%V %a, %V splat (i32 -7))
  %c = xor %V %b, splat (i32 255)
  %r = sdiv %V %c, splat (i32 16)
  ret %V %r
}

define %F @over_a_factor(%F %x, %F %y, %F %z, %V %counts, ptr %out) {
  %fused = call %F @llvm.fma(%F %x, %F %y, %F %z)
  %least = call %F @llvm.minnum(%F %fused, %F %z)
  %r = fmul %F %least, splat (double 0.5)
  %bits = call %V @llvm.ctpop(%V %counts)
  store %V %bits, ptr %out
  ret %F %r
}

define ptr @lengths(ptr %p, ptr %out) {
  %vscale = call i64 @llvm.vscale()
  %words = mul i64 %vscale, 12
  store i64 %words, ptr %out
  %r = getelementptr %V, ptr %p, i64 -3
  ret ptr %r
}
