// A discrete Fourier transform.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    float re, im;
} sample;

// Transforms `count` samples in place. Returns false, and does nothing, unless `count` is a power of two.
bool spectrum_transform(sample *samples, size_t count, bool inverse);

#ifdef __cplusplus
}
#endif
