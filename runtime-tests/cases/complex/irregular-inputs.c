// Loops are widened though they compute with their index, look numbers up, branch on an invariant, mix in reals or
// check bounds. The random loops of `tests/complex` check the results of such code.
// clang: -O2 -march=armv8.3-a
// code:
// run:
#include <complex.h>

#include "check.h"

typedef float complex Number;
#define KERNEL __attribute__((noinline)) void

// CODE-LABEL: ramp:
// CODE: cvtf {{v[0-9]+}}.4s
KERNEL ramp(Number *a, Number slope, int n) {
    FOR(i, n) a[i] *= slope * (float)i;
}

// CODE-LABEL: mix:
// CODE: fcadd {{v[0-9]+}}.4s
KERNEL mix(Number *out, const Number *a, const Number *table, const u8 *indices, int n) {
    FOR(i, n) out[i] = a[i] * table[indices[i]];
}

// CODE-LABEL: either:
// CODE-DAG: fcadd {{.*}}.4s, #{{90|0x5a}}
// CODE-DAG: fcadd {{.*}}.4s, #{{270|0x10e}}
KERNEL either(Number *out, const Number *a, const Number *b, int adds, int n) {
    FOR(i, n) {
        if (adds) out[i] += a[i] * b[i];
        else out[i] = a[i] * conjf(b[i]);
    }
}

// CODE-LABEL: power:
// CODE: fcadd {{v[0-9]+}}.4s
KERNEL power(float *out, const Number *a, const Number *taps, int m, int n) {
    FOR(i, n) {
        Number sum = 0;
        FOR(k, m) sum += a[i + k] * taps[k];
        out[i] = crealf(sum) * crealf(sum) + cimagf(sum) * cimagf(sum);
    }
}

// CODE-LABEL: smooth:
// CODE: fadd {{v[0-9]+}}.4s
KERNEL smooth(Number *out, const Number *a, const float *taps, int m, int n) {
    FOR(i, n) {
        Number sum = 0;
        FOR(k, m) sum += a[i + k] * taps[k];
        out[i] = sum;
    }
}

// CODE-LABEL: checked:
// CODE: fcadd {{v[0-9]+}}.4s
KERNEL checked(Number *out, const Number *a, size_t length, size_t n) {
    for (size_t i = 0; i < n; i++) {
        if (2 * i >= length) abort();
        out[i] *= a[2 * i];
    }
}

// The next index is only good once this iteration has met its NaN, so nothing may be looked up ahead.
KERNEL repair(Number *out, const Number *table, long *indices, int n) {
    FOR(i, n) {
        out[i] = table[indices[i]] * table[1];
        if (isnan(crealf(out[i]))) indices[i + 1] = 1;
    }
}

// CODE-LABEL: main:
int main(void) {
    enum { LENGTH = 40 };
    Number a[LENGTH], out[LENGTH];
    u8 previous[LENGTH];
    long indices[LENGTH] = {0, 1L << 44};

    // Each entry that is looked up was stored just before.
    FOR(i, LENGTH) a[i] = I, out[i] = 1, previous[i] = i;
    mix(out + 1, a, out, previous, LENGTH - 1);
    FOR(i, LENGTH) CHECK(out[i] == (i & 1 ? I : 1) * (i & 2 ? -1 : 1));

    a[0] = NAN;
    FOR(i, LENGTH - 2) indices[i + 2] = 1;
    repair(out, a, indices, LENGTH);
    FOR(i, LENGTH - 1) CHECK(out[i + 1] == -1);
}
