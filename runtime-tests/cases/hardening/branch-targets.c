// With branch targets enforced on its pages, code survives indirect calls, switches, computed gotos and longjmp.
// clang: -O2 -mbranch-protection=standard
// clang: -O2 -mbranch-protection=bti -mharden-sls=all
// run:
// object:
// OBJECT: aarch64 feature: BTI
#include <setjmp.h>

#include "check.h"

enum { PAGE = 4096, PROT_BRANCH_TARGETS = 0x10 };
#define GUARDED __attribute__((noinline, section("guarded"))) static

extern char __start_guarded[];
static jmp_buf again;
static volatile int sink;

GUARDED __attribute__((aligned(PAGE))) int leaf(int x) { return x + 1; }
static int (*volatile pointer)(int) = leaf;
GUARDED int tail(int x) { return pointer(x); }
GUARDED int framed(int x) { return x ? pointer(x) + 1 : 0; }

GUARDED int by_table(int x) {
    switch (x) {
    case 0: sink = 1; break;
    case 1: sink += 2; break;
    case 2: sink *= 3; break;
    case 3: sink ^= 4; break;
    case 4: sink -= 5; break;
    case 5: sink <<= 1; break;
    case 6: sink |= 64; break;
    }
    return sink;
}

GUARDED int by_address(int x) {
    static void *volatile labels[] = {&&even, &&odd};
    goto *labels[x];
even:
    return sink = 10;
odd:
    return 11;
}

GUARDED int twice(void) {
    if (setjmp(again)) return 5;
    longjmp(again, 1);
}

// Whatever the linker puts next starts on a page of its own.
GUARDED __attribute__((aligned(PAGE), used)) void padding(void) {}

int main(void) {
    int (*volatile calls[])(int) = {leaf, tail, framed};
    CHECK(mprotect(__start_guarded, PAGE, PROT_READ | PROT_EXEC | PROT_BRANCH_TARGETS) == 0);
    CHECK(calls[0](1) == 2 && calls[1](1) == 2 && calls[2](1) == 3 && calls[2](0) == 0);
    FOR(k, 7) by_table(k);
    CHECK(sink == 80 && by_address(0) == 10 && by_address(1) == 11 && twice() == 5);
}
