// Runs each test on several kinds of input, and prints a digest of all the memory that it could have written.

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "layout.h"

extern const struct test tests[];

enum kind { SMALL_FLOATS, LARGE_FLOATS, SMALL_INTEGERS, SPARSE, ANY_BITS, KINDS };
enum { ROUNDS = 3 * KINDS };

static uint64_t next(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 33;
}

// Every odd byte may hold the top of an exponent. Which NaN an operation passes on is not specified, so make none.
static unsigned char byte_of(enum kind kind, int offset, uint64_t random) {
    switch (kind) {
    case SMALL_FLOATS: return offset % 2 ? (random & 0x87) | 0x38 : random;
    case LARGE_FLOATS: return offset % 2 ? (random & 0x83) | 0x40 : random;
    case SMALL_INTEGERS: return random % 4;
    case SPARSE: return offset % 8 ? 0 : random % 16;
    default: return random;
    }
}

static void fill(char *image, int round, const char *memory) {
    enum kind kind = round % KINDS;
    uint64_t state = round;
    for (int offset = 0; offset < RESULT; offset++) image[offset] = byte_of(kind, offset, next(&state));
    for (int lane = 0; lane < 64; lane++) {
        ((uint32_t *)(image + BASES32))[lane] = (uintptr_t)memory + MIDDLE + 24 * lane;
        ((uint32_t *)(image + OFFSETS32))[lane] = 8 * (lane ^ 1);
    }
    for (int lane = 0; lane < 32; lane++) {
        ((uint64_t *)(image + BASES64))[lane] = (uintptr_t)memory + MIDDLE + 24 * lane;
        ((uint64_t *)(image + OFFSETS64))[lane] = 8 * (lane ^ 1);
    }
}

int main(void) {
    static _Alignas(16) char images[ROUNDS][TOTAL];
    // A gather of words can reach only the first 4 GiB.
    char *memory = mmap((void *)0x30000000, TOTAL, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    for (int round = 0; round < ROUNDS; round++) fill(images[round], round, memory);
    for (const struct test *test = tests; test->name; test++) {
        int has_floats = strstr(test->name, "f16") || strstr(test->name, "f32") || strstr(test->name, "f64");
        uint64_t digest = 0;
        for (int round = 0; round < ROUNDS; round++) {
            if (has_floats && round % KINDS == ANY_BITS) continue;
            memcpy(memory, images[round], TOTAL);
            test->run(memory, memory + RESULT);
            for (int word = MIDDLE / 8; word < TOTAL / 8; word++) digest = (digest ^ digest >> 29) * 0x9e3779b97f4a7c15 + ((uint64_t *)memory)[word];
        }
        printf("%s %016lx\n", test->name, digest);
    }
}
