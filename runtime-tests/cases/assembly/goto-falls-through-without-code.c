// A static key costs only its `nop`, and values that are live across it arrive on every edge.
// run:
// assemble:
// expect: 10 45 1
// code:
// CODE-LABEL: check_key
// CODE: nop
// CODE-NEXT: mov w0, #0xa

#include <stdio.h>

__attribute__((noinline)) int check_key(void) {
    __asm__ goto("1: nop; .pushsection .data; .balign 4; .long 1b - ., %l0 - .; .popsection" : : : : enabled);
    return 10;
enabled:
    return puts("enabled");
}

int main(int argc, char **argv) {
    long sum = 0, index = argc - 1;
again:
    sum += index++;
    __asm__ goto("cmp %0, 10; b.lt %l1; b.gt %l2" : : "r"(index) : "cc", "x0", "x1", "x19" : again, wrong);
    printf("%d %ld %d\n", check_key(), sum, argc);
    return 0;
wrong:
    return 1;
}
