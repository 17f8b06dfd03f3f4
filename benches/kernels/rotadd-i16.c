// a - i*b, wrapping.
// call: out i16x2[n], in i16x2[n], in i16x2[n], n
#include <stdint.h>

void kernel(int16_t *restrict out, const int16_t *restrict a, const int16_t *restrict b, long n) {
    for (long i = 0; i < n; i++) {
        out[2 * i] = (int16_t)(a[2 * i] + b[2 * i + 1]);
        out[2 * i + 1] = (int16_t)(a[2 * i + 1] - b[2 * i]);
    }
}
