// A statement sees the macros, variables and labels of those before it, in its own function and in earlier ones.
// run:
// assemble:
// expect: 24 1 2 17 17 22 8 5

#include <stdio.h>

__asm__(".pushsection .data; .balign 8; state: .quad 11; limit: .quad 22; .popsection; .set counter, 0");

#define NEXT() ({ long n; __asm__ volatile(".set counter, counter + 1; mov %0, counter" : "=r"(n)); n; })
#define ONCE() ({ long n; __asm__ volatile(".ifndef once; .pushsection .rodata; .balign 8; once: .quad 17; .popsection; .endif\n" \
                                           "adrp %0, once; ldr %0, [%0, :lo12:once]" : "=r"(n)); n; })

__attribute__((noinline)) void define(long *out) {
    __asm__ volatile(".macro triple reg; add \\reg, \\reg, \\reg, lsl 1; .endm");
    out[0] = NEXT();
    out[1] = ONCE();
}

int main(void) {
    long earlier[2], tripled = 8, field, skipped;
    define(earlier);
    __asm__ volatile("triple %0" : "+r"(tripled));
    long second = NEXT(), again = ONCE();
    __asm__("adrp %0, state; add %0, %0, :lo12:state; ldr %0, [%0, limit - state]" : "=r"(field));

    extern const unsigned char distance;
    __asm__ volatile("1: nop; nop; 2:");
    __asm__ volatile(".pushsection .rodata; .globl distance; distance: .byte 2b - 1b; .popsection");
    __asm__ volatile("mov %0, 5; b 3f; mov %0, 6" : "=r"(skipped));
    __asm__ volatile("3:");
    printf("%ld %ld %ld %ld %ld %ld %d %ld\n", tripled, earlier[0], second, earlier[1], again, field, distance, skipped);
}
