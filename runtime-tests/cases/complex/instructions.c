// Each kind of loop gets the instructions that it should.
// clang: -O2 -mcpu=neoverse-v2+nosve
// code:
#include <complex.h>
#include <stdint.h>

typedef struct { float re, im; } Pair;

// CODE-LABEL: standard_product
// CODE-COUNT-8: fcadd v{{[0-9]+}}.4s
// CODE: fmaxv
void standard_product(float complex *out, const float complex *a, const float complex *b, long n) {
    for (long i = 0; i < n; i++) out[i] = a[i] * b[i];
}

// CODE-LABEL: conditional_product
// CODE: fcadd v{{[0-9]+}}.2s
void conditional_product(float complex *out, const float complex *a, const char *flags, long n) {
    for (long i = 0; i < n; i++)
        if (flags[i]) out[i] *= a[i];
}

// CODE-LABEL: fused_product
// CODE-NOT: ld2
// CODE: fcmla v{{[0-9]+}}.4s
// CODE-NOT: st2
void fused_product(Pair *restrict out, const Pair *a, const Pair *b, long n) {
    for (long i = 0; i < n; i++)
        out[i] = (Pair){a[i].re * b[i].re - a[i].im * b[i].im, a[i].re * b[i].im + a[i].im * b[i].re};
}

// CODE-LABEL: not_complex
// CODE: ld3
void not_complex(uint8_t *restrict grey, const uint8_t *rgb, long n) {
    for (long i = 0; i < n; i++) grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

// CODE-LABEL: small
// CODE-NOT: fmaxv
__attribute__((minsize)) void small(float complex *out, const float complex *a, long n) {
    for (long i = 0; i < n; i++) out[i] *= a[i];
}
