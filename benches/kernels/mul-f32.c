// Element-wise product.
// call: out f32x2[n], in f32x2[n], in f32x2[n], n
#include <complex.h>
#include <stddef.h>

void kernel(float complex *restrict out, const float complex *restrict a, const float complex *restrict b, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = a[i] * b[i];
}
