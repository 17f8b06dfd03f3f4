// Subsections follow the rest of their section in order, and a literal load is one instruction.
// run:
// assemble:
// expect: 13 abc 1 1122334455667788 7

#include <stdio.h>

__asm__(".pushsection letters, \"a\"; letters_start: .subsection 2; .asciz \"c\"; .popsection");
extern const char letters_start[];
int variable = 7;

int main(void) {
    long sum = 10, skipped, literal;
    int *address;
    __asm__("b 1f; 2: .subsection 1; 1: add %0, %0, 3; b 2b; .previous" : "+r"(sum));
    __asm__ volatile(".pushsection letters, 1; .ascii \"b\"; .subsection 0; .ascii \"a\"; .popsection");
    __asm__("mov %0, 1; b .+8; ldr %0, =0x1122334455667788" : "=r"(skipped));
    __asm__("ldr %0, =0x1122334455667788; ldr %1, =%2" : "=r"(literal), "=r"(address) : "S"(&variable));
    printf("%ld %s %ld %lx %d\n", sum, letters_start, skipped, literal, *address);
}

void emit_offsets(void) { __asm__ volatile(".ascii \"->SIZE %0\"" : : "i"(240)); }
