; Only a variable that names such a section goes in `.bss`.
; object: -nozero-initialized-in-bss

; OBJECT: .data PROGBITS
; OBJECT: .tdata PROGBITS
; OBJECT: .bss.named NOBITS
@plain = global i32 0
@per_thread = thread_local global i32 0
@named = global i32 0, section ".bss.named"
