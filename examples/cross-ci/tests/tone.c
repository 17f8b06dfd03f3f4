// A pure tone has all its energy in one bin.
#include <math.h>
#include <stdio.h>

#include "spectrum.h"

enum { COUNT = 64, BIN = 5 };

int main(void) {
    sample samples[COUNT];
    for (int i = 0; i < COUNT; i++) {
        double angle = 2 * M_PI * BIN * i / COUNT;
        samples[i] = (sample){cos(angle), sin(angle)};
    }
    if (!spectrum_transform(samples, COUNT, false)) return 1;
    for (int i = 0; i < COUNT; i++) {
        float magnitude = hypotf(samples[i].re, samples[i].im);
        if (fabsf(magnitude - (i == BIN ? COUNT : 0)) > 1e-3f) {
            printf("bin %d has magnitude %g\n", i, magnitude);
            return 1;
        }
    }
    return 0;
}
