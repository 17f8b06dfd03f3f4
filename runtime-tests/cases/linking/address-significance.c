// The linker merges equal functions unless their addresses are compared.
// run: -addrsig -function-sections
// link: -static -fuse-ld=lld -Wl,--icf=safe
#include "check.h"

#define DEFINE(name, factor) \
    __attribute__((noinline)) void *name(long *x) { return *x *= factor, ({ void *pc; asm("adr %0, ." : "=r"(pc)); pc; }); }

DEFINE(called_first, 3) DEFINE(called_second, 3) DEFINE(compared_first, 5) DEFINE(compared_second, 5)
void *(*volatile compared[])(long *) = {compared_first, compared_second};

int main(void) {
    long x = 1;
    CHECK(called_first(&x) == called_second(&x));
    CHECK(compared[0] != compared[1]);
}
