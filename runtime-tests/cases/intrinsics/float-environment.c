// Constrained operations see the rounding mode and raise their exceptions, even if nothing uses the result.
// clang: -O2 -ffp-model=strict
// run:
#include "check.h"
#include <fenv.h>

volatile double one = 1, three = 3, zero = 0;

int main(void) {
    double x = one, y = three;
    fesetround(FE_UPWARD);
    double above = x / y;
    CHECK(__builtin_flt_rounds() == 2);
    __builtin_set_flt_rounds(3);
    CHECK(fegetround() == FE_DOWNWARD && x / y < above);

    feclearexcept(FE_ALL_EXCEPT);
    (void)(x / zero);
    CHECK(fetestexcept(FE_DIVBYZERO));
    double nan = zero / zero;
    feclearexcept(FE_ALL_EXCEPT);
    CHECK(nan != x && !fetestexcept(FE_INVALID));
    CHECK(!(nan < x) && fetestexcept(FE_INVALID));
}
