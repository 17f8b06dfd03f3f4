#include <complex.h>

void filter(float complex *restrict out, const float complex *in, const float complex *taps, long n, long m) {
    for (long i = 0; i < n; i++) {
        float complex sum = 0;
        for (long k = 0; k < m; k++) sum += in[i + k] * taps[k];
        out[i] = sum;
    }
}
