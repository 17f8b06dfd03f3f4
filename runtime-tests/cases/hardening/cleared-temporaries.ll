; "zero-call-used-regs"="used-gpr" also clears the temporaries of an exclusive loop.
; code:
; CODE: stlxr [[STATUS:w[0-9]+]], x[[STORED:[0-9]+]],
; CODE-DAG: mov [[STATUS]], #0
; CODE-DAG: mov w[[STORED]], #0
; CODE: ret

define void @toggle(ptr %address, i64 %mask) "zero-call-used-regs"="used-gpr" {
  atomicrmw xor ptr %address, i64 %mask release
  ret void
}
