// A loop that carries a scalable vector, here its index, hands it to no other loop in pieces.
// clang: -O3 -march=armv9-a
// clang: -O3 -march=armv9-a -DSUM
// run:
// bits: 128 256
#include "check.h"

__attribute__((noinline)) float taper(float *x, int low, int high) {
    float sum = 0;
    for (int i = high; i >= low; i--) {
        x[i] -= x[i] * i / 4096;
#ifdef SUM
        sum += x[i];
#endif
    }
    return sum;
}

int main(void) {
    FOR(high, 73) {
        float x[73];
        FOR(i, 73) x[i] = 4096;
        taper(x, 8, high);
        FOR(i, 73) CHECK(x[i] == 4096 - (i >= 8 && i <= high ? i : 0));
    }
}
