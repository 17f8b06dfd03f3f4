// A mixer whose oscillator is a table.
// call: out f32x2[n], in f32x2[n], in f32x2[256], n, m
#include <complex.h>

void kernel(float complex *out, const float complex *in, const float complex *table, int n, unsigned step) {
    for (int i = 0; i < n; i++) out[i] = in[i] * table[i * step % 256];
}
