; Mapping symbols delimit the data that inline assembly puts among instructions, but not an `.inst`.
; object:
; assemble:

define i32 @main() nounwind {
  call void asm sideeffect ".inst 0xd503201f", ""()
  call void asm sideeffect "b 1f; .quad 7; 1:", ""()
  call void asm sideeffect "b 1f; .byte 1, 2, 3, 4; 1: nop", ""()
  ret i32 0
}

; OBJECT:      0000000000000000 0 NOTYPE LOCAL DEFAULT [[#TEXT:]] $x
; OBJECT-NEXT: 0000000000000008 0 NOTYPE LOCAL DEFAULT [[#TEXT]] $d
; OBJECT-NEXT: 0000000000000010 0 NOTYPE LOCAL DEFAULT [[#TEXT]] $x
; OBJECT-NEXT: 0000000000000014 0 NOTYPE LOCAL DEFAULT [[#TEXT]] $d
; OBJECT-NEXT: 0000000000000018 0 NOTYPE LOCAL DEFAULT [[#TEXT]] $x
