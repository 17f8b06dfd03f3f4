// Unwinding restores d8-d15 from a frame that saved them as whole SVE vectors, at any vector length.
// clang: -O2 -march=armv8-a+sve
// bits: 128 384 2048
// run:
// assemble:
#include <arm_sve.h>

#include "check.h"

__attribute__((noinline)) static void fail(void *locals) {
    asm volatile("movi d8, #0; movi d15, #0" : : "r"(locals) : "d8", "d15", "memory");
    throw 1;
}

__attribute__((noinline)) static svint32_t scalable(svint32_t value, long size) {
    svint32_t local = value;
    asm volatile("movi d9, #0; movi d14, #0" : : "r"(&local) : "d9", "d14", "memory");
    if (size) fail(__builtin_alloca(size));
    return local;
}

int main() {
    static volatile double source = 1;
    static volatile long size = 100;
    double a = source, b = source * 2, c = source * 3, d = source * 4;
    double e = source * 5, f = source * 6, g = source * 7, h = source * 8;
    int caught = 0;
    try {
        scalable(svdup_s32(1), size);
    } catch (int thrown) {
        caught = thrown;
    }
    CHECK(caught == 1 && a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8);
}
