; Patchable bytes replace the call, whose callee need not exist.
; run:
; code:

; CODE-LABEL: main:
; CODE: mov w0, #7
; CODE-COUNT-3: nop
; CODE-NOT: {{nop|bl}}
declare void @missing(i32)

define i32 @main() gc "statepoint-example" {
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 12,
      ptr elementtype(void (i32)) @missing, i32 1, i32 0, i32 7, i32 0, i32 0)
  ret i32 0
}
