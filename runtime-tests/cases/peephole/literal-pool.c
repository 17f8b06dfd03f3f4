// Literals of every size that are loaded together share one page, wherever the linker puts the data before them.
// run:
// assemble:
// code:
#include "check.h"

typedef VECTOR(double, 2) Pair;

const char almost_a_page[4070] = {1};

// CODE-LABEL: blend:
// CODE: adrp
// CODE-NOT: adrp
// CODE: ret
__attribute__((noinline)) Pair blend(Pair x) {
    return ((x + (Pair){1.1, 2.2}) * (Pair){3.3, 4.4} - (Pair){5.5, 6.6}) / (Pair){7.7, 8.8};
}

__attribute__((noinline)) double mixed(Pair x, VECTOR(float, 2) y) {
    x = (x + (Pair){0.5, 1024.25}) * (Pair){3, 5};
    y = (y + (VECTOR(float, 2)){100.5, 200.25}) * (VECTOR(float, 2)){7, 9};
    return x[0] + x[1] + y[0] + y[1];
}

int main(void) {
    static volatile double one = 1;
    Pair result = blend((Pair){one, one});
    CHECK(fabs(result[0] - 1.43 / 7.7) < 1e-12 && fabs(result[1] - 7.48 / 8.8) < 1e-12);
    CHECK(mixed((Pair){one, one}, (VECTOR(float, 2)){one, one}) == 4.5 + 5126.25 + 710.5 + 1811.25);
}
