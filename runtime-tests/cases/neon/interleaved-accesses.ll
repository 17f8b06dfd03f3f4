; Groups are loaded and stored by one instruction, through arithmetic on whole groups and through joined members.
; run:
; code:
target triple = "aarch64-unknown-linux-gnu"

; CODE-LABEL: differences
; CODE: ld2
; CODE: ld2
; CODE-NOT: uzp
; CODE: ret
define <4 x i32> @differences(ptr %p, ptr %q) {
  %x = load <8 x i32>, ptr %p, align 4
  %y = load <8 x i32>, ptr %q, align 4
  %whole = sub <8 x i32> %x, %y
  %even = shufflevector <8 x i32> %whole, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %whole, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %square = mul <8 x i32> %x, %x
  %odd.square = shufflevector <8 x i32> %square, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %product = mul <4 x i32> %even, %odd
  %result = xor <4 x i32> %product, %odd.square
  ret <4 x i32> %result
}

; CODE-LABEL: reorder
; CODE-NOT: {{zip|dup}}
; CODE: st4
define void @reorder(ptr %p, <2 x i32> %a, <2 x i32> %b, <2 x i32> %c, <2 x i32> %d) {
  %ab = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %cd = shufflevector <2 x i32> %c, <2 x i32> %d, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %all = shufflevector <4 x i32> %ab, <4 x i32> %cd, <8 x i32> <i32 6, i32 0, i32 4, i32 2, i32 7, i32 1, i32 5, i32 3>
  store <8 x i32> %all, ptr %p, align 4
  ret void
}
