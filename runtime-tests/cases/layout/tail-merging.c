// Rare paths that end alike share their ends, except for calls that must keep their own addresses.
// run:
// code:
#include "check.h"

static volatile int total, last;
__attribute__((noinline)) void note(int number) { total += number; }
__attribute__((noinline)) void finish(void) { last = total; }
__attribute__((noinline, nomerge)) void *caller(void) { return __builtin_return_address(0); }

#define RARELY(condition) __builtin_expect(condition, 0)

// CODE-LABEL: shared:
// CODE: CALL26 finish
// CODE-NOT: CALL26 finish
// CODE-LABEL: distinct:
__attribute__((noinline, disable_tail_calls)) int shared(volatile int *x) {
    if (RARELY(*x == 1)) { total = 10; note(1); note(100); finish(); return 0; }
    if (RARELY(*x == 2)) { last = 20; total = 20; note(2); note(100); finish(); return 0; }
    if (RARELY(*x == 3)) { total = 30; last = 30; total = 30; note(2); note(100); finish(); return 0; }
    return 1;
}

static void *volatile seen;
__attribute__((noinline)) void distinct(volatile int *x) {
    if (RARELY(*x == 1)) seen = caller();
    else if (RARELY(*x == 2)) seen = caller();
}

int main(void) {
    volatile int x = 0;
    CHECK(shared(&x) == 1);
    CHECK((x = 1, shared(&x)) == 0 && last == 111);
    CHECK((x = 2, shared(&x)) == 0 && last == 122);
    CHECK((x = 3, shared(&x)) == 0 && last == 132);
    x = 1, distinct(&x);
    void *first = seen;
    x = 2, distinct(&x);
    CHECK(seen != first);
}
