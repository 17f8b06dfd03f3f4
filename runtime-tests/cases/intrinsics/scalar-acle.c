// The scalar functions of arm_acle.h, and the exclusive accesses.
// clang: -O2 -march=armv8.5-a+crc+rng+memtag
// run:

#include <arm_acle.h>
#include <stdlib.h>

#define EXPECT(condition) if (!(condition)) abort()

static volatile uint64_t ones = -1, word = 0x0123456789abcdef;
static volatile double fraction = -2.75, huge = 4294967301.0;

int main(void) {
    EXPECT(~__crc32d(__crc32b(ones, '1'), 0x3938373635343332) == 0xcbf43926);
    EXPECT(~__crc32cw(__crc32ch(__crc32ch(__crc32cb(ones, '1'), 0x3332), 0x3534), 0x39383736) == 0xe3069283);
    EXPECT(__cls(ones) == 31 && __clsll(word) == 6 && __rbitll(word) == 0xf7b3d591e6a2c480);
    EXPECT(__rint32z(fraction) == -2 && __rint64xf(fraction) == -3 && __jcvt(huge) == 5);

    __dmb(11), __dsb(15), __isb(15), __yield(), __sevl(), __wfe(), __nop();
    __pldx(1, 2, 1, &word);

    uint64_t random[2];
    EXPECT(__rndr(&random[0]) == 0 && __rndrrs(&random[1]) == 0 && random[0] != random[1]);
    EXPECT(__arm_mte_ptrdiff(&random[1], &random[0]) == 8);

    uint16_t half[2] = {40, 7};
    while (__builtin_arm_stlex((uint16_t)(__builtin_arm_ldaex(half) + 2), half)) {}
    EXPECT(half[0] == 42 && half[1] == 7);
    __int128 pair = (__int128)1 << 64;
    while (__builtin_arm_strex(__builtin_arm_ldrex(&pair) - 1, &pair)) {}
    EXPECT(pair == ones);
    __builtin_arm_clrex();
}
