// Conversions to `bfloat` round once, to nearest even, from every source.
// run:
#include "check.h"

static u16 bits(__bf16 x) {
    u16 result;
    memcpy(&result, &x, 2);
    return result;
}

int main(void) {
    volatile float tie = 1 + 0x1p-8f, odd_tie = 1 + 0x3p-8f, nan = __builtin_nansf("1");
    volatile double above_tie = 1 + 0x1p-8 + 0x1p-40;
    volatile i64 integer = (1ll << 60) + (1ll << 52) + 1;
    CHECK(bits(tie) == 0x3f80 && bits(odd_tie) == 0x3f82 && bits(above_tie) == 0x3f81);
    CHECK(bits(integer) == 0x5d81 && (bits(nan) & 0x7fff) > 0x7f80);
    volatile __bf16 three = 3;
    CHECK((double)(__bf16)(three * three) == 9 && (int)three == 3);
}
