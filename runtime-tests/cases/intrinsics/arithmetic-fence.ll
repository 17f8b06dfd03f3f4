; No fusion crosses `llvm.arithmetic.fence`, for any kind of type.
; code: -mattr=+sve

; CODE-LABEL: scalar
; CODE: fmul
; CODE-NOT: {{fmla|fmad}}
; CODE: fadd
define double @scalar(double %a, double %b, double %c) {
  %product = fmul fast double %a, %b
  %fenced = call double @llvm.arithmetic.fence.f64(double %product)
  %sum = fadd fast double %fenced, %c
  ret double %sum
}

; CODE-LABEL: two_registers
; CODE: fmul
; CODE-NOT: {{fmla|fmad}}
; CODE: fadd
define <8 x float> @two_registers(<8 x float> %a, <8 x float> %b, <8 x float> %c) {
  %product = fmul fast <8 x float> %a, %b
  %fenced = call <8 x float> @llvm.arithmetic.fence.v8f32(<8 x float> %product)
  %sum = fadd fast <8 x float> %fenced, %c
  ret <8 x float> %sum
}

; CODE-LABEL: scalable
; CODE: fmul
; CODE-NOT: {{fmla|fmad}}
; CODE: fadd
define <vscale x 8 x float> @scalable(<vscale x 8 x float> %a, <vscale x 8 x float> %b, <vscale x 8 x float> %c) {
  %product = fmul fast <vscale x 8 x float> %a, %b
  %fenced = call <vscale x 8 x float> @llvm.arithmetic.fence.nxv8f32(<vscale x 8 x float> %product)
  %sum = fadd fast <vscale x 8 x float> %fenced, %c
  ret <vscale x 8 x float> %sum
}
