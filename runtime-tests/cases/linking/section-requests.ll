; Attributes and metadata can choose a section, tie it to another, or put a type's hash before a function.
; object:

@zero = global i32 0 #0
@data = global i32 1 #0
@constant = private unnamed_addr constant i32 2 #0
@record = private constant i32 3, section "records", !associated !0
@dropped = private constant i32 4, section "dropped", !exclude !{}

define void @checked() nounwind !kcfi_type !{i32 12345} {
  ret void
}

attributes #0 = { "bss-section"="my.bss" "data-section"="my.data" "rodata-section"="my.rodata" }
!0 = !{ptr @checked}

; OBJECT:      my.bss NOBITS
; OBJECT-NEXT: my.data PROGBITS
; OBJECT-NEXT: my.rodata PROGBITS {{.*}} A 0
; OBJECT-NEXT: dropped PROGBITS {{.*}} E 0
; OBJECT-NEXT: [[#TEXT:]]] .text PROGBITS
; OBJECT-NEXT: records PROGBITS {{.*}} AL [[#TEXT]]
; OBJECT:      0000000000000004 4 FUNC GLOBAL DEFAULT [[#TEXT]] checked
