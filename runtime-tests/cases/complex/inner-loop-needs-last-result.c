// Iterations cannot go through an inner loop side by side if each needs what the one before has stored.
// clang: -O2 -march=armv8.3-a
// run:
#include <complex.h>

#include "check.h"

typedef float complex Number;
enum { LENGTH = 40, TAPS = 2 };

__attribute__((noinline)) void as_factor(Number *out, const Number *taps, long n, long m) {
    for (long i = 2; i < n; i++) {
        Number sum = 0;
        long k = 0;
        do sum += out[i - 2] * taps[k];
        while (++k != m);
        out[i] = sum;
    }
}

__attribute__((noinline)) void as_start(Number *out, const Number *taps, long n, long m) {
    for (long i = 2; i < n; i++) {
        Number sum = out[i - 2];
        long k = 0;
        do sum += taps[k] * taps[k];
        while (++k != m);
        out[i] = sum;
    }
}

int main(void) {
    static Number out[LENGTH] = {1, 1}, taps[TAPS] = {3 * I, -2 * I};
    as_factor(out, taps, LENGTH, TAPS);
    FOR(i, LENGTH) CHECK(out[i] == (i & 2 ? I : 1) * (i & 4 ? -1 : 1));
    as_start(out, taps, LENGTH, TAPS);
    FOR(i, LENGTH) CHECK(out[i] == 1 - 13 * (i / 2));
}
