// FIR filter with m real taps.
// call: out f32x2[n], in f32x2[n+m], in f32[m], n, m
#include <complex.h>

void kernel(float complex *out, const float complex *in, const float *taps, int n, int m) {
    for (int i = 0; i < n; i++) {
        float complex sum = 0;
        for (int k = 0; k < m; k++) sum += in[i + k] * taps[k];
        out[i] = sum;
    }
}
