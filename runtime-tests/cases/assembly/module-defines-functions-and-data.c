// Module assembly defines code, data and aliases that C uses, and uses what C defines.
// run:
// run: -function-sections
// assemble:
// link: -static -fuse-ld=lld
// link: -pie
// expect: 52 7 9 text 5 0

#include <stdio.h>

int from_c(int x) { return x + 10; }

__asm__(".macro entry name\n"
        "  .globl \\name; .type \\name, %function; .p2align 4\n"
        "\\name:\n"
        ".endm\n"
        ".text\n"
        "entry twice_then_c\n"
        "  .cfi_startproc\n"
        "  stp x29, x30, [sp, #-16]!\n"
        "  .cfi_def_cfa_offset 16; .cfi_offset x30, -8\n"
        "  add w0, w0, w0\n"
        "  bl from_c\n"
        "  ldp x29, x30, [sp], #16\n"
        "  .cfi_def_cfa_offset 0; .cfi_restore x30\n"
        "  ret\n"
        "  .cfi_endproc\n"
        "  .size twice_then_c, . - twice_then_c\n"
        "entry second\n"
        "  adrp x0, .Lnumbers; ldr w0, [x0, :lo12:.Lnumbers + 4]; ret\n"
        ".section .rodata\n"
        ".balign 4\n"
        ".Lnumbers: .word 3, 7\n"
        ".Ltext: .asciz \"text\"\n"
        ".data\n"
        ".balign 8\n"
        ".globl pointers\n"
        "pointers: .quad .Ltext\n"
        ".globl counter\n"
        "counter: .word 4 + 5\n"
        ".comm zeroed, 4, 4\n"
        ".globl length; .set length, 5\n"
        ".globl lengths; lengths: .word length\n"
        ".text\n");

int twice_then_c(int), second(void);
extern int counter, lengths, zeroed;
extern const char *pointers;

int main(void) { printf("%d %d %d %s %d %d\n", twice_then_c(21), second(), counter, pointers, lengths, zeroed); }
