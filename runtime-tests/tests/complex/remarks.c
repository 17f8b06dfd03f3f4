#include <complex.h>

void multiply(float complex *out, const float complex *a, const float complex *b, long n) {
    for (long i = 0; i < n; i++) out[i] = a[i] * b[i];
}

void divide(float complex *out, const float complex *a, const float complex *b, long n) {
    for (long i = 0; i < n; i++) out[i] = a[i] / b[i];
}
