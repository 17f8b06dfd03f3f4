// The power out of a matched filter.
// call: out f32[n], in f32x2[n+m], in f32x2[m], n, m
#include <complex.h>

void kernel(float *power, const float complex *in, const float complex *pattern, int n, int m) {
    for (int i = 0; i < n; i++) {
        float complex sum = 0;
        for (int k = 0; k < m; k++) sum += in[i + k] * conjf(pattern[k]);
        power[i] = crealf(sum) * crealf(sum) + cimagf(sum) * cimagf(sum);
    }
}
