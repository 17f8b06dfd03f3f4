; Sections of one name stay apart if their `unique` numbers or linked symbols differ, and keep their own flags.
; object:

module asm ".section code,\22ax\22,@progbits; first: nop"
module asm ".section code,\22axy\22,@progbits,unique,1; second: nop"
module asm ".section notes,\22ao\22,@progbits,first; .byte 1"
module asm ".section notes,\22ao\22,@progbits,second; .byte 2"

; OBJECT:      [[#FIRST:]]] code PROGBITS {{.*}} AX 0
; OBJECT-NEXT: [[#SECOND:]]] code PROGBITS {{.*}} AXy 0
; OBJECT-NEXT: notes PROGBITS {{.*}} AL [[#FIRST]]
; OBJECT-NEXT: notes PROGBITS {{.*}} AL [[#SECOND]]
