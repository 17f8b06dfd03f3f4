// A widened loop loads ahead of its test for NaN, so a NaN must not keep the original from any load.
// clang: -O2 -march=armv8.3-a
// run:
#include <complex.h>
#include <setjmp.h>

#include "check.h"

typedef float complex Number;
enum { LENGTH = 64, VALID = 5 };
static jmp_buf escape;

__attribute__((noinline)) void skip(Number *out, const Number *a, const Number *b, long n) {
    for (long i = 0; i < n; i++)
        if (!isnan(crealf(a[i]))) out[i] = a[i] * b[i];
}

__attribute__((noinline)) void keep(float *out, const float *a, const float *b, const u8 *wanted, long n) {
    for (long i = 0; i < 2 * n; i += 2) {
        if (!wanted[i]) continue;
        float re = a[i] * a[0] - a[i + 1] * a[1], im = a[i] * a[1] + a[i + 1] * a[0];
        if (!isnan(re)) re += b[i], im += b[i + 1];
        out[i] = re, out[i + 1] = im;
    }
}

void stop(void) { longjmp(escape, 1); }
void (*volatile on_nan)(void) = stop;

__attribute__((noinline)) void report(Number *out, const Number *a, const Number *b, void (*handler)(void), long n) {
    for (long i = 0; i < n; i++) {
        Number product = out[i] = a[i] * b[i];
        if (isnan(crealf(product))) handler();
    }
}

// The pointer is reloaded in each iteration, but only in one version of the loop.
__attribute__((noinline)) void optional(Number *out, const Number *a, Number **b, int has_b, long n) {
    for (long i = 0; i < n; i++) {
        if (has_b) out[i] += a[i] * (*b)[i];
        else out[i] = a[i] * a[i];
    }
}

int main(void) {
    static Number a[LENGTH], out[LENGTH];
    Number *b = before_guard(VALID * sizeof(Number));
    FOR(i, VALID) b[i] = I;
    FOR(i, LENGTH) a[i] = i < VALID - 1 ? i : NAN;
    skip(out, a, b, LENGTH);
    CHECK(out[3] == 3 * I);
    static u8 wanted[2 * LENGTH];
    memset(wanted, 1, sizeof wanted);
    keep((float *)out, (float *)a, (float *)b, wanted, LENGTH);
    CHECK(out[3] == I);
    if (!setjmp(escape)) report(out, a, b, on_nan, LENGTH), CHECK(0);
    optional(out, a, NULL, 0, LENGTH);
    CHECK(out[3] == 9);
}
