// An exception passes through each kind of frame, and the catcher finds its callee-saved registers intact.
// clang: -O2
// clang: -O2 -fomit-frame-pointer -fstack-clash-protection
// clang: -O2 -mbranch-protection=standard
// clang: -O2 -mbranch-protection=pac-ret+leaf+b-key
// run:
// assemble:
#include "check.h"

#define FRAME __attribute__((noinline)) static long
#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")
#define SPOIL() asm volatile("mov x20, #1; mov x23, #1; mov x28, #1; movi d8, #0; movi d15, #0" ::: "x20", "x23", "x28", "d8", "d15")

static int cleanups;
struct Cleanup {
    ~Cleanup() { cleanups++; }
};

FRAME fail(long n) {
    if (n > 0) throw n;
    return n;
}

FRAME small(long n) { SPOIL(); return fail(n) + 1; }
FRAME large(long n) { char bytes[70000]; KEEP(bytes); SPOIL(); return fail(n) + 1; }
FRAME aligned(long n) { alignas(256) char bytes[40]; KEEP(bytes); SPOIL(); return fail(n) + 1; }
FRAME dynamic(long n) { KEEP(__builtin_alloca(n * 5000 + 1)); SPOIL(); return fail(n) + 1; }
FRAME both(long n) { alignas(64) char bytes[400]; KEEP(bytes); KEEP(__builtin_alloca(n + 1)); SPOIL(); return fail(n) + 1; }
FRAME cleaned(long n) { Cleanup cleanup; SPOIL(); return fail(n) + 1; }

// The call lies after one epilogue, and after code that has no frame.
FRAME wrapped(long n) {
    if (n == 0) return 1;
    if (__builtin_expect(n < 0, 1)) return fail(n) * 3;
    SPOIL();
    return fail(n) + 1;
}

int main() {
    long (*volatile frames[])(long) = {small, large, aligned, dynamic, both, cleaned, wrapped};
    static volatile long source = 3;
    for (auto frame : frames) {
        long a = source, b = source * 2, c = source * 3, d = source * 4, e = source * 5, f = source * 6, caught = 0;
        double x = source * 0.5, y = source * 1.5;
        CHECK(frame(0) == 1);
        try {
            frame(7);
        } catch (long thrown) {
            caught = thrown;
        }
        CHECK(caught == 7 && a == 3 && b == 6 && c == 9 && d == 12 && e == 15 && f == 18 && x == 1.5 && y == 4.5);
    }
    CHECK(cleanups == 2);
}
