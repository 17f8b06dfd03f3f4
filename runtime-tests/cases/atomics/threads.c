// Threads that race on one word of each width lose no update, with exclusive loops, libgcc's helpers or LSE.
// clang: -O2 -mno-outline-atomics
// clang: -O2 -moutline-atomics
// clang: -O2 -march=armv8.4-a
// run:
#include "check.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 20000, TOTAL = THREADS * ROUNDS };

#define WIDTHS(apply) apply(u8) apply(u16) apply(u32) apply(u64) apply(u128)
#define DECLARE(type) static type added_##type, swapped_##type, flipped_##type;
WIDTHS(DECLARE)
static float added_float;
static u32 lock, guarded, highest;
static u128 halves;

static void *work(void *argument) {
    u32 thread = (uintptr_t)argument;
    FOR(round, ROUNDS) {
#define UPDATE(type)                                                                                            \
    __atomic_fetch_add(&added_##type, 3, __ATOMIC_RELAXED);                                                     \
    __atomic_fetch_xor(&flipped_##type, (type)1 << thread, __ATOMIC_ACQ_REL);                                   \
    for (type old = 0; !__atomic_compare_exchange_n(&swapped_##type, &old, old - 1, 1, __ATOMIC_SEQ_CST, 0);) { \
    }
        WIDTHS(UPDATE)
        __atomic_fetch_add(&added_float, 1.0f, __ATOMIC_SEQ_CST);
        __atomic_fetch_max(&highest, round * THREADS + thread, __ATOMIC_RELAXED);

        while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE)) sched_yield();
        guarded++;
        __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);

        u128 seen = __atomic_fetch_add(&halves, (u128)1 << 64 | 1, __ATOMIC_SEQ_CST);
        CHECK((u64)seen == (u64)(seen >> 64));
    }
    return 0;
}

int main(void) {
    pthread_t threads[THREADS];
    FOR(i, THREADS) CHECK(!pthread_create(&threads[i], 0, work, (void *)(uintptr_t)i));
    FOR(i, THREADS) pthread_join(threads[i], 0);
#define VERIFY(type) CHECK(added_##type == (type)(3 * TOTAL) && swapped_##type == (type)-TOTAL && !flipped_##type);
    WIDTHS(VERIFY)
    CHECK(added_float == TOTAL && guarded == TOTAL && highest == TOTAL - 1 && (u64)halves == TOTAL);
}
