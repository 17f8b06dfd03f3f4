#include "spectrum.h"

#include <math.h>

static sample multiply(sample a, sample b) {
    return (sample){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static void reverse_bit_order(sample *samples, size_t count) {
    for (size_t i = 1, j = 0; i < count; i++) {
        size_t bit = count / 2;
        for (; j & bit; bit /= 2) j ^= bit;
        j |= bit;
        if (i < j) {
            sample held = samples[i];
            samples[i] = samples[j];
            samples[j] = held;
        }
    }
}

bool spectrum_transform(sample *samples, size_t count, bool inverse) {
    if (count == 0 || (count & (count - 1)) != 0) return false;
    reverse_bit_order(samples, count);
    for (size_t half = 1; half < count; half *= 2) {
        for (size_t k = 0; k < half; k++) {
            float angle = (inverse ? M_PI : -M_PI) * k / half;
            sample twiddle = {cosf(angle), sinf(angle)};
            for (size_t i = k; i < count; i += 2 * half) {
                sample even = samples[i], odd = multiply(twiddle, samples[i + half]);
                samples[i] = (sample){even.re + odd.re, even.im + odd.im};
                samples[i + half] = (sample){even.re - odd.re, even.im - odd.im};
            }
        }
    }
    for (size_t i = 0; inverse && i < count; i++) samples[i] = (sample){samples[i].re / count, samples[i].im / count};
    return true;
}
