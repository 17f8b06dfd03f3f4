// Loops that clang vectorises, with and without their tails folded in, give what their scalar copies do.
// clang: -O2 -fno-strict-aliasing -march=armv8-a+sve -mllvm -prefer-predicate-over-epilogue=predicate-dont-vectorize
// clang: -O2 -fno-strict-aliasing -march=armv9-a -mllvm -scalable-vectorization=preferred
// run:
// bits: 128 256 2048

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 531, BYTES = 8 * COUNT + 2048 };
static _Alignas(16) uint8_t input[2 * BYTES], got[BYTES], wanted[BYTES];

#define LOOP(name, hint, Out, In, body)                                                              \
    __attribute__((noinline)) static void name(Out *restrict out, In *restrict a, In *restrict b, long n) { \
        Out sum = 0;                                                                                 \
        _Pragma(hint) for (long i = 0; i < n; i++) { body; }                                         \
        out[n] += sum;                                                                               \
    }

#define LOOPS(X)                                                                                     \
    X(dot, uint32_t, uint8_t, sum += a[i] * b[i])                                                    \
    X(signed_dot, int64_t, int8_t, sum += (int64_t)a[i] * b[i])                                      \
    X(pairs, uint32_t, int16_t, sum += a[i] * b[i])                                                  \
    X(long_sum, int64_t, int32_t, sum += a[i])                                                       \
    X(distances, uint32_t, uint8_t, sum += abs(a[i] - b[i]))                                         \
    X(mean, int8_t, int8_t, out[i] = (a[i] + b[i]) >> 1)                                             \
    X(high_product, int16_t, int16_t, out[i] = a[i] * b[i] >> 16)                                    \
    X(rounded, uint8_t, uint16_t, out[i] = (a[i] + 8) >> 4)                                          \
    X(conditional, uint32_t, uint16_t, if (a[i] > 30000) out[i] = b[i] + 7)                          \
    X(gathered, uint32_t, uint32_t, out[i] = b[a[i] & 255])                                          \
    X(scattered, uint16_t, uint8_t, out[a[i]] = b[i])                                                \
    X(reversed, uint64_t, uint16_t, out[i] = a[n - 1 - i] + 3 * i)                                   \
    X(grey, uint8_t, uint8_t, out[i] = (77 * a[3 * i] + 150 * a[3 * i + 1] + 29 * a[3 * i + 2]) >> 8) \
    X(paired, uint16_t, uint16_t, out[2 * i] = a[i] ^ 5; out[2 * i + 1] = b[i] / 7)                  \
    X(recurrence, uint32_t, uint32_t, out[i] = a[i] - sum; sum = a[i])                               \
    X(blend, uint32_t, uint32_t, out[i] = (a[i] << 7 | a[i] >> 25) ^ ((a[i] & 0xff00ff) | (b[i] & ~0xff00ff))) \
    X(quotient, int16_t, int16_t, out[i] = a[i] / (b[i] | 1) + a[i] % 8)                             \
    X(ordered, float, int8_t, sum += a[i] * 0.25f)

#define DEFINE(name, ...)                                                 \
    LOOP(name, "clang loop vectorize(enable)", __VA_ARGS__)               \
    LOOP(name##_scalar, "clang loop vectorize(disable)", __VA_ARGS__)
LOOPS(DEFINE)

#define CHECK(name, ...)                                                  \
    name((void *)got, (void *)input, (void *)(input + BYTES), n);         \
    name##_scalar((void *)wanted, (void *)input, (void *)(input + BYTES), n); \
    if (memcmp(got, wanted, BYTES)) printf(#name " of %ld\n", n);         \
    memset(got, 0, BYTES), memset(wanted, 0, BYTES);

int main(void) {
    for (int i = 0; i < 2 * BYTES; i++) input[i] = rand() >> 7;
    for (long n = 0; n <= COUNT; n += 59) {
        LOOPS(CHECK)
    }
}
