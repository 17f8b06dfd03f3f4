; A branch-protection flag of value 2 leaves the choice to each function's attributes, and keeps the module's note.
; The flags "probe-stack" and "stack-probe-size" are defaults for every function.
; code:
; object:
; OBJECT: Properties: aarch64 feature: BTI

; CODE-LABEL: unprotected
; CODE-NOT: {{bti|paci|hint}}
; CODE: sub sp, sp, #0x800
; CODE-NEXT: str xzr, [sp
; CODE: ret
define void @unprotected() {
  %buffer = alloca [4000 x i8]
  call void @fill(ptr %buffer)
  ret void
}

declare void @fill(ptr)

!llvm.module.flags = !{!0, !1, !2, !3}
!0 = !{i32 8, !"sign-return-address", i32 2}
!1 = !{i32 8, !"branch-target-enforcement", i32 2}
!2 = !{i32 4, !"probe-stack", !"inline-asm"}
!3 = !{i32 8, !"stack-probe-size", i32 2048}
