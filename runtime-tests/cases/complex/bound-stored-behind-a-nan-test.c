// A store on the NaN path may lower a bound that the loop reloads, so no element may be loaded ahead of it.
// clang: -O2 -fno-slp-vectorize -fno-strict-aliasing -ffp-contract=off
// run:
// expect: 0 -5 10
#include <stdio.h>
#include <sys/mman.h>

typedef struct { float re, im; } Pair;

__attribute__((noinline)) void multiply(Pair *products, const Pair *a, const Pair *b, const long *count, long *limit) {
    long i = 0;
    do {
        float re = a[i].re * b[i].re - a[i].im * b[i].im, im = a[i].re * b[i].im + a[i].im * b[i].re;
        if (re != re) *limit = 0;
        products[i] = (Pair){re, im};
    } while (++i < *count);
}

int main(void) {
    enum { PAGE_BYTES = 1 << 16 };
    static Pair products[64], b[64] = {{3, 4}};
    char *pages = mmap(0, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE_BYTES, PAGE_BYTES, PROT_NONE);
    Pair *a = (Pair *)(pages + PAGE_BYTES) - 2;
    a[0] = (Pair){1, 2};
    a[1].re = __builtin_nanf("");
    long count = 64;
    multiply(products, a, b, &count, &count);
    printf("%ld %g %g\n", count, products[0].re, products[0].im);
}
