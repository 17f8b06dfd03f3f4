; Multiplies two pairs of complex numbers, written as a vectorizer leaves them: real and imaginary parts pulled apart by
; shuffles. With the feature complxnum, mcc makes FCMLA instructions of it.
;
;     mcc -mattr=+complxnum -S examples/complex-multiply.ll -o -

target triple = "aarch64-unknown-linux-gnu"

@format = private unnamed_addr constant [15 x i8] c"%g%+gi %g%+gi\0A\00"

define <4 x float> @multiply(<4 x float> %a, <4 x float> %b) {
  %a.re = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %a.im = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %b.re = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %b.im = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 1, i32 3>
  %re.re = fmul fast <2 x float> %a.re, %b.re
  %im.im = fmul fast <2 x float> %a.im, %b.im
  %re.im = fmul fast <2 x float> %a.re, %b.im
  %im.re = fmul fast <2 x float> %a.im, %b.re
  %re = fsub fast <2 x float> %re.re, %im.im
  %im = fadd fast <2 x float> %re.im, %im.re
  %product = shufflevector <2 x float> %re, <2 x float> %im, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  ret <4 x float> %product
}

; Prints (1 + 2i)(5 + 6i) and (3 + 4i)(7 + 8i).
define i32 @main() {
  %product = call <4 x float> @multiply(<4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>,
                                        <4 x float> <float 5.0, float 6.0, float 7.0, float 8.0>)
  %wide = fpext <4 x float> %product to <4 x double>
  %re0 = extractelement <4 x double> %wide, i32 0
  %im0 = extractelement <4 x double> %wide, i32 1
  %re1 = extractelement <4 x double> %wide, i32 2
  %im1 = extractelement <4 x double> %wide, i32 3
  call i32 (ptr, ...) @printf(ptr @format, double %re0, double %im0, double %re1, double %im1)
  ret i32 0
}

declare i32 @printf(ptr, ...)
