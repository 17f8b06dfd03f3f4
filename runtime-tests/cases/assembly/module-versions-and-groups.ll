; `.symver`, `.weak` and a comdat section in module assembly reach the object.
; object:
; OBJECT-DAG: GLOBAL {{.*}} current@@V2
; OBJECT-DAG: UND memcpy@GLIBC_2.17
; OBJECT-DAG: FUNC WEAK HIDDEN {{.*}} helper
; OBJECT-DAG: COMDAT group section {{.*}} [helper]

module asm ".symver implementation, current@@V2"
module asm ".symver old_memcpy, memcpy@GLIBC_2.17"
module asm ".section .text.helper, \22axG\22, @progbits, helper, comdat"
module asm ".weak helper; .hidden helper; .type helper, @function"
module asm "helper: ret"

declare void @old_memcpy()

define void @implementation() {
  call void @old_memcpy()
  ret void
}
