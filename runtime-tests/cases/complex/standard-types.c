// Loops over C's complex types give the bits that unoptimised code does, on infinities, NaNs and overlapping arrays.
// clang: -O2 -march=armv8.3-a+fp16
// clang: -O2 -march=armv8-a
// run:
#include <complex.h>

#include "check.h"

enum { LENGTH = 200, MOST = 45, TAPS = 3 };
typedef float complex Single;
typedef double complex Double;

// Defines a function, and a copy that no pass touches.
#define KERNEL(T, name, ...) \
    __attribute__((noinline)) void name(T *out, T *a, T *b, T s, long n) { __VA_ARGS__ } \
    __attribute__((optnone, noinline)) void plain_##name(T *out, T *a, T *b, T s, long n) { __VA_ARGS__ }
#define EACH for (long i = 0; i < n; i++)

KERNEL(Single, multiply, EACH out[i] = a[i] * b[i];)
KERNEL(Single, add_scaled, EACH out[i] += s * conjf(a[i]);)
KERNEL(Single, backwards, EACH out[n - i] = a[n - i] * b[i];)
KERNEL(Single, real_part, EACH ((float *)out)[i] = crealf(a[i] * b[i]);)
KERNEL(Single, oscillator, Single phase = 1; EACH out[i] = a[i] * phase, phase *= s; b[0] = phase;)
KERNEL(Single, filter, EACH {
    Single sum = 0;
    for (long k = 0; k < n % TAPS + 1; k++) sum += a[i + k] * b[k];
    out[i] = sum;
})
KERNEL(Single, filter_in_memory, EACH {
    out[i] = s;
    for (long k = 0; k < n % TAPS + 1; k++) out[i] += a[i + k] * b[k];
})
KERNEL(Single, narrow_stride, for (unsigned i = 0, step = n % 3 - 1; i < n; i++) out[i] = a[(int)(i * step)] * b[i];)
KERNEL(Single, conditional, EACH if (i * i % 3) out[i] = a[i] * b[i] * s + out[i];)
KERNEL(Double, table, EACH {
    Double u = out[i], t = a[i * i % 7] * b[i];
    out[i] = u + t, a[i] = u - t;
})
KERNEL(Double, dot, Double sum = s; EACH sum += conj(a[i]) * b[i]; *out = sum;)
KERNEL(Double, butterfly, EACH {
    Double u = out[i], t = a[i] * b[i];
    out[i] = u + t, a[i] = u - t;
})

static double number(int specials) {
    static const double special[] = {INFINITY, -INFINITY, NAN, 0.0, -0.0, 1e30};
    return specials && rand() % specials == 0 ? special[rand() % 6] : rand() / (RAND_MAX / 2.0) - 1;
}

#define COMPARE(T, Part, name) \
    FOR(trial, 4 * MOST) { \
        Part memory[2][2 * LENGTH]; \
        FOR(i, 2 * LENGTH) memory[0][i] = memory[1][i] = number((int[]){0, 0, 40, 3}[trial % 4]); \
        long out = trial % 3 ? 0 : 60 + rand() % 21 - 10; \
        T s = __builtin_complex((Part)number(9), (Part)number(9)), *x = (T *)memory[0], *y = (T *)memory[1]; \
        name(x + out, x + 60, x + 130, s, trial / 4); \
        plain_##name(y + out, y + 60, y + 130, s, trial / 4); \
        FOR(i, 2 * LENGTH) { \
            Part *got = &memory[0][i], *wanted = &memory[1][i]; \
            CHECK(!memcmp(got, wanted, sizeof(Part)) || (isnan(*got) && isnan(*wanted))); \
        } \
    }

int main(void) {
    COMPARE(Single, float, multiply)
    COMPARE(Single, float, add_scaled)
    COMPARE(Single, float, backwards)
    COMPARE(Single, float, real_part)
    COMPARE(Single, float, oscillator)
    COMPARE(Single, float, filter)
    COMPARE(Single, float, filter_in_memory)
    COMPARE(Single, float, narrow_stride)
    COMPARE(Single, float, conditional)
    COMPARE(Double, double, table)
    COMPARE(Double, double, dot)
    COMPARE(Double, double, butterfly)
}
