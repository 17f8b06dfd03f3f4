// Neighbouring accesses pair only when nothing between them could see the difference.
// run:
// code:
#include "check.h"

// CODE-LABEL: swap:
// CODE: ldp
// CODE: stp
__attribute__((noinline)) void swap(long *p, long k) { long a = p[0], b = p[1]; p[0] = b / k; p[1] = a; }

// CODE-LABEL: across_store:
// CODE-NOT: ldp
__attribute__((noinline)) long across_store(long *p, long *q) { long a = p[0]; *q = 50; return a + p[1]; }

// CODE-LABEL: across_load:
// CODE-NOT: stp
__attribute__((noinline)) long across_load(long *p, long *q, long x) { p[0] = x; long old = *q; p[1] = x + 1; return old; }

// CODE-LABEL: stays_apart:
// CODE-NOT: ldp
__attribute__((noinline)) long stays_apart(volatile long *p) { return p[0] + p[1]; }

// CODE-LABEL: chase:
__attribute__((noinline)) long chase(long **p) { return p[0][1]; }

// CODE-LABEL: store_own_address:
// CODE-NOT: ], #8
__attribute__((noinline)) void **store_own_address(void **p) { *p = p; return p + 1; }

// CODE-LABEL: append:
// CODE: str x1, [x0], #8
__attribute__((noinline)) long *append(long *p, long x) { *p = x; return p + 1; }

int main(void) {
    static volatile long one = 1;
    long v[2] = {1, 2}, *pointers[2] = {v, 0};
    swap(v, one);
    CHECK(v[0] == 2 && v[1] == 1 && across_store(v, v + one) == 52);
    CHECK(across_load(v, v, 7) == 7 && across_load(v, v + one, 20) == 8 && stays_apart(v) == 41);
    CHECK(chase(pointers) == 21 && append(v, 9) == v + 1 && v[0] == 9);
    CHECK(store_own_address((void **)pointers) == (void **)pointers + 1 && pointers[0] == (long *)pointers);
}
