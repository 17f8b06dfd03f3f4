; Target features that select no instruction of their own still change the code.
; code:

; CODE-LABEL: zero_on_apple_a7:
; CODE-NEXT: movi v0.16b, #0
define <2 x i64> @zero_on_apple_a7() "target-cpu"="apple-a7" {
  ret <2 x i64> zeroinitializer
}

declare i32 @setjmp(ptr) returns_twice

; CODE-LABEL: no_landing_pad_after_setjmp:
; CODE: bl
; CODE-NOT: {{bti|hint}}
; CODE: ret
define void @no_landing_pad_after_setjmp(ptr %buffer) "branch-target-enforcement" "target-features"="+no-bti-at-return-twice" {
  call i32 @setjmp(ptr %buffer)
  ret void
}

; CODE-LABEL: link_register_holds_no_value:
; CODE-NOT: {{(ldr|str) x30, \[x[0-9]}}
define void @link_register_holds_no_value(ptr %p) "target-features"="+reserve-lr-for-ra" {
; repeat: 32
  %v$i = load volatile i64, ptr %p
; end
; repeat: 32
  store volatile i64 %v$i, ptr %p
; end
  ret void
}
