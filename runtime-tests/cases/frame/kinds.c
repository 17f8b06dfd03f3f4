// Locals keep their contents and alignment in large, over-aligned and dynamic frames, beside arguments on the stack.
// clang: -O2
// clang: -O2 -fomit-frame-pointer -fstack-clash-protection
// cpu: max cortex-a53
// run:
#include "check.h"

#define TEN long a, long b, long c, long d, long e, long f, long g, long h, long i, long j

__attribute__((noinline)) long last_two(TEN) { return i * 10 + j; }
__attribute__((noinline)) void paint(void *bytes, size_t size, int color) { memset(bytes, color, size); }

__attribute__((noinline)) void inspect(const volatile u8 *bytes, size_t size, size_t align, int color) {
    CHECK((size_t)bytes % align == 0);
    FOR(i, size) CHECK(bytes[i] == color);
}

#define FRAME(name, size, align, dynamic) \
    __attribute__((noinline)) long name(TEN) { \
        volatile u8 byte = 9; \
        volatile long word = 77; \
        _Alignas(align) u8 fixed[size]; \
        paint(fixed, size, 1); \
        FOR(round, 3) { \
            _Alignas(align) u8 variable[dynamic]; \
            paint(variable, dynamic, 2); \
            CHECK(last_two(a, b, c, d, e, f, g, h, j, i) == j * 10 + i); \
            inspect(variable, dynamic, align, 2); \
        } \
        ((volatile u8 *)fixed)[size - 1] = 3; \
        inspect(fixed, size - 1, align, 1); \
        CHECK(byte == 9 && word == 77 && fixed[size - 1] == 3); \
        return i + j; \
    }

FRAME(small, 24, 8, 1)
FRAME(past_pairs, 600, 16, 1)
FRAME(past_one_immediate, 70001, 16, 1)
FRAME(aligned, 100, 128, 1)
FRAME(aligned_to_pages, 5000, 16384, 1)
FRAME(dynamic, 24, 8, a)
FRAME(large_dynamic, 40000, 16, a * 9000)
FRAME(aligned_dynamic, 100, 64, a * 33)

int main(void) {
    long (*volatile frames[])(TEN) = {
        small, past_pairs, past_one_immediate, aligned, aligned_to_pages, dynamic, large_dynamic, aligned_dynamic,
    };
    FOR(k, 8) CHECK(frames[k](3, 0, 0, 0, 0, 0, 0, 0, 4, 5) == 9);
}
