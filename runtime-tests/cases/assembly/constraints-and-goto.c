// Each kind of operand of inline assembly, flags as outputs, and `asm goto` with an output.
// run:
// assemble:
#include "check.h"

__attribute__((noinline)) int classify(long x) {
    long doubled;
    asm goto("add %0, %1, %1\n cbz %1, %l[zero]\n tbnz %1, #63, %l[negative]" : "=&r"(doubled) : "r"(x) : : zero, negative);
    return doubled;
zero:
    return 100;
negative:
    return -doubled;
}

int main(void) {
    u64 x = any() | 1, y, cell = 5;
    asm("add %0, %1, %2" : "=r"(y) : "r"(x), "I"(12));
    CHECK(y == x + 12);
    asm("eor %w0, %w0, %w1" : "+r"(y) : "rZ"(0));
    CHECK(y == (u32)(x + 12));
    asm("ldr %0, %1\n str %2, %1" : "=&r"(y), "+Q"(cell) : "r"(x));
    CHECK(y == 5 && cell == x);

    double half = 0.5, sum;
    asm("fadd %d0, %d1, %d1" : "=w"(sum) : "w"(half));
    CHECK(sum == 1);
    asm("mov %0, %1" : "=r"(y) : "r"(half));
    CHECK(y == 0x3fe0000000000000);
    VECTOR(u32, 4) lanes = {1, 2, 3, 4};
    asm("add %0.4s, %0.4s, %0.4s" : "+w"(lanes));
    CHECK(lanes[3] == 8);

    int lower;
    asm("cmp %1, %2" : "=@cclo"(lower) : "r"(x - 1), "r"(x));
    CHECK(lower);
    register u64 named asm("x21") = 7;
    asm("lsl x21, x21, #1\n mov x19, #0\n movi v9.2d, #0" : "+r"(named) : : "x19", "v9");
    CHECK(named == 14);
    asm volatile("" : "+r"(x), "+w"(sum) : : "memory");
    CHECK(cell == x && sum == 1);

    CHECK(classify(4) == 8 && classify(0) == 100 && classify(-3) == 6);
}
