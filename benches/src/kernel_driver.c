// Calls `kernel` once between the markers of the trace, and prints a checksum of all its buffers.
// ARGUMENTS are its integer and pointer arguments, and SCALAR is the type of any floating-point ones.
#include "check.h"

typedef __fp16 f16;
typedef float f32;
typedef double f64;
typedef _Bool bool;

// The length is no multiple of any vector's, so that the tail of the loop counts too.
enum { n = 403, m = 16 };

static _Alignas(64) u8 arena[1 << 20];
static size_t used;

// Between 1/8 and 1 in magnitude if the type has fractions; else any value but the least.
#define ORDINARY(type) ((type)0.5 != (type)0.25 ? (type)((any() >> 8 & 1 ? 1 : -1) * (128 + rand() % 896) / 1024.0) \
                                                : (type)(rand() % 8 ? rand() | 1 : 0))

#define BUFFER(type, count) ({                           \
    type *buffer = (type *)(arena + used);               \
    FOR(i, count) buffer[i] = ORDINARY(type);            \
    used += ((count) * sizeof(type) + 63) / 64 * 64;     \
    (long)buffer;                                        \
})

#define EIGHT(array) array[0], array[1], array[2], array[3], array[4], array[5], array[6], array[7]

void kernel(long, long, long, long, long, long, long, long, f64, f64, f64, f64, f64, f64, f64, f64);

__attribute__((noipa)) void trace_start(void) {}
__attribute__((noipa)) void trace_stop(void) {}

int main(void) {
    long integers[8] = {ARGUMENTS};
    f64 floats[8] = {0};
    FOR(i, 8) memcpy(&floats[i], &(SCALAR){ORDINARY(SCALAR)}, sizeof(SCALAR));
    trace_start();
    kernel(EIGHT(integers), EIGHT(floats));
    trace_stop();
    unsigned sum = 0;
    FOR(i, used) sum = sum * 31 + arena[i];
    printf("%08x\n", sum);
}
