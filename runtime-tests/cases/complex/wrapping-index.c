// A widened loop does not run past the point where a 32-bit index wraps.
// clang: -O2 -march=armv8.3-a
// run:
#include <complex.h>

#include "check.h"

enum { LENGTH = 64 };

__attribute__((noinline)) void multiply(float complex *out, const float complex *a, unsigned first, unsigned n) {
    for (unsigned i = 0; i < n; i++) out[i] *= a[first + i];
}

int main(void) {
    const size_t count = (size_t)1 << 32, size = count * sizeof(float complex), page = 1 << 16;
    char *space = mmap(0, size + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(space != MAP_FAILED);
    CHECK(!mprotect(space, page, PROT_READ | PROT_WRITE) && !mprotect(space + size - page, page, PROT_READ | PROT_WRITE));
    float complex *a = (float complex *)space, out[LENGTH];
    for (unsigned before = 0; before <= LENGTH; before += 13) {
        FOR(i, LENGTH) a[i - before] = i * I, out[i] = 1 + 2 * I;
        multiply(out, a, -before, LENGTH);
        FOR(i, LENGTH) CHECK(out[i] == -2 * i + i * I);
    }
}
