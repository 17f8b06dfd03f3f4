; Under +execute-only every section of compiled code is marked, and so is the empty `.text` of module assembly.
; object: -mattr=+execute-only
; assemble: -mattr=+execute-only

module asm ".section .text.pure,\22ax\22"

$shared = comdat any

define linkonce_odr void @shared() nounwind comdat {
  ret void
}

define void @named() nounwind section "code" {
  ret void
}

define i32 @main() nounwind {
  ret i32 0
}

; OBJECT:      .text PROGBITS {{.*}} AXy
; OBJECT-NEXT: .text.pure PROGBITS {{.*}} AXy
; OBJECT-NEXT: .text.shared PROGBITS {{.*}} AXGy
; OBJECT-NEXT: code PROGBITS {{.*}} AXy
; OBJECT-NEXT: .text PROGBITS {{.*}} AXy
