// Loops that clang has vectorised give the results of unoptimised code. The data are small integers, so that every
// order of a sum gives the same one.
// clang: -O2 -mcpu=neoverse-v2+nosve
// clang: -O2 -mcpu=neoverse-v2 -mllvm -prefer-predicate-over-epilogue=predicate-else-scalar-epilogue
// clang: -O3 -ffast-math -mcpu=neoverse-v2 -mllvm -scalable-vectorization=preferred -mllvm -sve-prefer-fixed-over-scalable-if-equal=false
// bits: 128 256
// run:
#include "check.h"

enum { MOST = 70, TAPS = 37 };
typedef struct { float re, im; } Pair;

#define PARAMETERS (Pair *restrict out, Pair *restrict a, Pair *restrict b, _Bool *restrict flags, int n, int m)
#define KERNEL(name, ...) \
    __attribute__((noinline)) void name PARAMETERS { __VA_ARGS__ } \
    __attribute__((optnone, noinline)) void plain_##name PARAMETERS { __VA_ARGS__ }
#define TIMES(x, y) (Pair){x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re}
#define ADD(sum, x) do { Pair addend = x; sum.re += addend.re, sum.im += addend.im; } while (0)

KERNEL(multiply, FOR(i, n) out[i] = TIMES(a[i], b[i]);)
KERNEL(dot, Pair sum = b[0]; FOR(i, n) ADD(sum, TIMES(a[i], b[i])); *out = sum;)
KERNEL(masked, FOR(i, n) if (flags[i]) out[i] = TIMES(out[i], a[i]);)
KERNEL(filter, FOR(i, n) {
    Pair sum = {0, 0};
    FOR(k, m) ADD(sum, TIMES(a[i + k], b[k]));
    out[i] = sum;
})
KERNEL(convolve_onto, FOR(i, n) {
    Pair sum = out[i];
    FOR(k, m) ADD(sum, TIMES(a[i + m - k], b[k]));
    out[i] = sum;
})
// Two loops in a row that a vectoriser did not make of one.
KERNEL(two_sums, FOR(i, n) {
    Pair sum = {0, 0};
    int k = 0;
    _Pragma("clang loop vectorize(disable)") for (; k < m / 2; k++) ADD(sum, TIMES(a[i + k], b[k]));
    _Pragma("clang loop vectorize(disable)") for (; k < m; k++) ADD(sum, TIMES(a[i + k], b[k + 1]));
    out[i] = sum;
})

static void compare(void (*kernel) PARAMETERS, void (*plain) PARAMETERS) {
    Pair out[2][MOST], a[MOST + TAPS], b[MOST + TAPS];
    _Bool flags[MOST];
    FOR(n, MOST) {
        FOR(i, MOST + TAPS) a[i] = (Pair){rand() % 9 - 4, rand() % 9 - 4}, b[i] = (Pair){rand() % 7 - 3, rand() % 5};
        FOR(i, MOST) out[0][i] = out[1][i] = (Pair){i, -i}, flags[i] = rand() % 2;
        kernel(out[0], a, b, flags, n, 7 * n % TAPS);
        plain(out[1], a, b, flags, n, 7 * n % TAPS);
        FOR(i, MOST) CHECK(out[0][i].re == out[1][i].re && out[0][i].im == out[1][i].im);
    }
}

int main(void) {
    compare(multiply, plain_multiply);
    compare(dot, plain_dot);
    compare(masked, plain_masked);
    compare(filter, plain_filter);
    compare(convolve_onto, plain_convolve_onto);
    compare(two_sums, plain_two_sums);
}
