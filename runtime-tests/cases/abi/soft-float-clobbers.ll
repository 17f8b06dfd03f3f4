; Soft-float code saves no vector register, whatever its assembly clobbers.
; code: -float-abi=soft

; CODE-LABEL: clobber:
; CODE-NOT: d8
; CODE: str x19
; CODE-NOT: d8
define void @clobber() {
  call void asm sideeffect "svc 0", "~{v8},~{x19}"()
  ret void
}
