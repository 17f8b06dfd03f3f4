// Data, constants, jump tables and exception tables may be further than 4 GiB from the code.
// clang: -O2 -mcmodel=large -fno-pic
// run: -relocation-model=static
// assemble: -relocation-model=static
// object: STATIC -relocation-model=static
// object: PIC

// STATIC-NOT: R_AARCH64_{{ADR_PREL_PG_HI21|PREL32}}
// STATIC: R_AARCH64_MOVW_UABS_G3
// STATIC-NOT: R_AARCH64_{{ADR_PREL_PG_HI21|PREL32}}
// PIC: R_AARCH64_ADR_GOT_PAGE {{.*}} _ZL6counts
#include "check.h"

extern int missing __attribute__((weak));
static volatile int counts[8];
volatile double scale = 2;

__attribute__((noinline)) double dispatch(int x) {
    switch (x) {
    case 0: counts[1] = 4; return scale * 1.2345678;
    case 1: throw 7;
    case 2: return counts[1];
    case 3: counts[5] = 1; return 3;
    case 4: return &missing == nullptr;
    case 5: return scale + counts[2];
    }
    return -1;
}

int main() {
    CHECK(dispatch(0) == 2.4691356 && dispatch(2) == 4 && dispatch(4) == 1 && dispatch(5) == 2);
    try {
        dispatch(1);
    } catch (int thrown) {
        return thrown - 7;
    }
    return 1;
}
