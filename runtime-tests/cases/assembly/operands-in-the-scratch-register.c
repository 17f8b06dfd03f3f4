// x16 keeps its operand, although a floating-point constant that is made again after a call goes through it.
// run:
// expect: 47 1
// expect: 48 1

#include <stdio.h>

static inline __attribute__((always_inline)) void report(long start) {
    register long value __asm__("x16") = start;
    double truncated;
    __asm__ volatile("add %0, %2, #5\n\tfrintz %d1, %d3"
                     : "=r"(value), "=w"(truncated)
                     : "r"(value), "w"(1.2345678)
                     : "d8", "d9", "d10", "d11", "d12", "d13", "d14", "d15");
    long result = value;
    printf("%ld %d\n", result, (int)truncated);
}

int main(int argc, char **argv) {
    report(argc + 41);
    report(argc + 42);
    return 0;
}
