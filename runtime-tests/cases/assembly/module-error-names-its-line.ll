module asm "nop"
module asm "add x0, x1, #4097" ; reject: out of range
module asm "ret"
