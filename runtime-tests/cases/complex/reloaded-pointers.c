// A loop that reloads its pointers and its bound is widened, yet still notices a store that changes them.
// clang: -O2 -march=armv8.3-a -fno-strict-aliasing
// code:
// run:
#include <complex.h>

#include "check.h"

enum { LENGTH = 50 };
struct Vector { float complex *begin, *end; };

// CODE-LABEL: multiply
// CODE: fmaxv
__attribute__((noinline)) void multiply(struct Vector *out, const struct Vector *a, const struct Vector *b) {
    for (long i = 0; i < out->end - out->begin; i++) out->begin[i] = a->begin[i] * b->begin[i];
}

// Here they are reloaded only after a call of `__mulsc3`.
// CODE-LABEL: dot
// CODE-COUNT-4: fcadd
__attribute__((noinline)) float complex dot(const struct Vector *a, const struct Vector *b) {
    float complex sum = 0;
    for (long i = 0; i < a->end - a->begin; i++) sum += a->begin[i] * b->begin[i];
    return sum;
}

int main(void) {
    float complex a[LENGTH], b[LENGTH];
    union { float complex numbers[LENGTH]; struct Vector vectors[LENGTH / 2]; } out;
    struct Vector first = {a, a + LENGTH}, second = {b, b + LENGTH}, whole = {out.numbers, out.numbers + LENGTH};
    FOR(i, LENGTH) a[i] = i, b[i] = 1 + 2 * I;
    multiply(&whole, &first, &second);
    FOR(i, LENGTH) CHECK(out.numbers[i] == i + 2 * i * I);
    CHECK(dot(&first, &second) == 1225 + 2450 * I);
    a[9] = __builtin_complex(INFINITY, NAN);
    CHECK(isinf(crealf(dot(&first, &second))));

    // The vector lies in its own elements, with its end first to go; that ends the loop after one number.
    FOR(i, LENGTH) out.numbers[i] = 7;
    out.vectors[0] = (struct Vector){out.numbers + 1, out.numbers + LENGTH};
    multiply(&out.vectors[0], &first, &second);
    CHECK(!out.vectors[0].end && out.numbers[2] == 7);
}
