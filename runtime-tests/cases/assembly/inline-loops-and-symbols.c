// Inline assembly with numbered labels, repetitions, raw words, references to globals, and what module assembly defines.
// run:
// assemble:
// expect: 55 3 42 305419896

#include <stdio.h>

__attribute__((used)) static int answer = 42;

__asm__(".equ STRIDE, 1\n.macro advance register\nadd \\register, \\register, #STRIDE\n.endm");

int main(void) {
    long sum = 0, count = 10, steps = 0, loaded, constant;
    __asm__("1: add %0, %0, %1; subs %1, %1, #1; b.ne 1b" : "+r"(sum), "+r"(count) : : "cc");
    __asm__(".rept 3; advance %0; .inst 0xd503201f; .endr" : "+r"(steps));
    __asm__("adrp %0, answer; ldrsw %0, [%0, :lo12:answer]" : "=r"(loaded));
    __asm__("ldr %0, =0x12345678" : "=r"(constant));
    printf("%ld %ld %ld %ld\n", sum, steps, loaded, constant);
}
