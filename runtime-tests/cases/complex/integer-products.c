// Dot products and Q15 products of integer pairs, signed and unsigned, with the least integer among the data.
// clang: -O2 -mcpu=neoverse-v2+nosve
// clang: -O2 -mcpu=neoverse-v2 -mllvm -scalable-vectorization=preferred -mllvm -sve-prefer-fixed-over-scalable-if-equal=false
// bits: 128 512
// run:
#include "check.h"

enum { MOST = 300 };

#define KERNEL(name, In, Out, ...) \
    __attribute__((noinline)) void name(Out *restrict out, In *a, In *b, long n) { __VA_ARGS__ } \
    __attribute__((optnone, noinline)) void plain_##name(Out *restrict out, In *a, In *b, long n) { __VA_ARGS__ }
#define PARTS(Wide) Wide ar = a[2 * i], ai = a[2 * i + 1], br = b[2 * i], bi = b[2 * i + 1];
#define DOT(name, In, Wide, re, im) \
    KERNEL(name, In, Wide, Wide x = 0, y = 0; for (long i = 0; i < n; i++) { PARTS(Wide) x += re, y += im; } \
           out[0] = x, out[1] = y;)
#define FIXED(name, re, im) \
    KERNEL(name, i16, i16, for (long i = 0; i < n; i++) { PARTS(u32) out[2 * i] = re, out[2 * i + 1] = im; })

static inline i16 saturate(i32 x) { return x > INT16_MAX ? INT16_MAX : x < INT16_MIN ? INT16_MIN : x; }

DOT(dot, i8, i32, ar * br - ai * bi, ar * bi + ai * br)
DOT(conjugate_dot, i8, i32, ar * br + ai * bi, ai * br - ar * bi)
DOT(unsigned_dot, u8, i32, ar * br - ai * bi, ar * bi + ai * br)
DOT(wide_dot, i16, i64, ai * bi - ar * br, ar * bi - ai * br)
FIXED(rounded, (ar * br - ai * bi + 0x4000) >> 15, (ar * bi + ai * br + 0x4000) >> 15)
FIXED(truncated, (ar * br + ai * bi) >> 16, (5 - ar * bi - ai * br) >> 3)
FIXED(saturated, saturate((i32)(ar * br - ai * bi + 0x4000) >> 15), saturate((i32)(ar * bi + ai * br) >> 15))

#define COMPARE(name, In, Out) \
    for (long n = 0; n < MOST; n += 1 + n / 8) { \
        In a[2 * MOST], b[2 * MOST]; \
        Out got[2 * MOST] = {0}, wanted[2 * MOST] = {0}; \
        FOR(i, 2 * n) a[i] = any(), b[i] = any(); \
        name(got, a, b, n), plain_##name(wanted, a, b, n); \
        CHECK(!memcmp(got, wanted, sizeof got)); \
    }

int main(void) {
    COMPARE(dot, i8, i32)
    COMPARE(conjugate_dot, i8, i32)
    COMPARE(unsigned_dot, u8, i32)
    COMPARE(wide_dot, i16, i64)
    COMPARE(rounded, i16, i16)
    COMPARE(truncated, i16, i16)
    COMPARE(saturated, i16, i16)
}
