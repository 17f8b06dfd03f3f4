; `.symver` can replace a name, and `.globl` lists a symbol that nothing references.
; object:

module asm ".symver removed, api@V1, remove"
module asm ".symver removed, api@V2, remove"
module asm ".symver renamed, api@@@V3"
module asm ".symver kept, other@V1"
module asm ".globl extracted"

@removed = global i32 1
@renamed = global i32 2
@kept = global i32 3
@reference = global ptr @removed

; OBJECT:      R_AARCH64_ABS64 {{0+}} api@V1 + 0
; OBJECT:      0000000000000000 4 OBJECT GLOBAL DEFAULT [[#DATA:]] api@V1
; OBJECT-NEXT: 0000000000000004 4 OBJECT GLOBAL DEFAULT [[#DATA]] api@@V3
; OBJECT-NEXT: 0000000000000008 4 OBJECT GLOBAL DEFAULT [[#DATA]] kept
; OBJECT-NEXT: reference
; OBJECT-NEXT: NOTYPE GLOBAL DEFAULT UND extracted
; OBJECT-NEXT: 0000000000000000 4 OBJECT GLOBAL DEFAULT [[#DATA]] api@V2
; OBJECT-NEXT: 0000000000000008 4 OBJECT GLOBAL DEFAULT [[#DATA]] other@V1
