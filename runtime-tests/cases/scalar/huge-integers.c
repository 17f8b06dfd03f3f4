// Division and float conversions of integers too wide for the runtime's helpers.
// clang: -O0 -Xclang -disable-O0-optnone -Xclang -fexperimental-max-bitint-width=1024
// run:
#include "check.h"

typedef _BitInt(300) wide;
typedef unsigned _BitInt(300) uwide;

int main(void) {
    FOR(round, 200) {
        uwide x = 0, y = any() | 1;
        FOR(word, 5) x = x << 64 | any();
        y <<= any() % 200;
        CHECK(x / y * y + x % y == x && x % y < y);
        wide a = x, b = round & 1 ? y : -y;
        CHECK(a / b * b + a % b == a && (a % b == 0 || (a % b < 0) == (a < 0)));

        int shift = any() % 230;
        i64 small = any();
        CHECK((double)((wide)small << shift) == ldexp(small, shift));
        CHECK((wide)ldexp(small >> 11, shift) == (wide)(small >> 11) << shift);
        CHECK((long double)((uwide)(u64)small << shift) == ldexpl((u64)small, shift));
    }
    // A bit far below the last digit breaks a tie.
    uwide tie = ((uwide)1 << 53 | 1) << 200;
    CHECK((double)tie == 0x1p253 && (double)(tie + 1) == 0x1.0000000000001p253);
    CHECK((float)tie == INFINITY && (wide)-0.75 == 0);
}
