// Overrunning a buffer reaches the guard before anything else, and the function does not return.
// clang: -O2 -fstack-protector-strong
// clang: -O2 -fstack-protector
// run:
#include "check.h"
#include <signal.h>
#include <unistd.h>

static void caught(int signal) { _exit(0); }

__attribute__((noinline)) int overrun(int length) {
    char buffer[24];
    FOR(i, length) ((volatile char *)buffer)[i] = 1;
    return buffer[3];
}

int main(void) {
    CHECK(overrun(24) == 1);
    signal(SIGABRT, caught);
    close(2);
    overrun(40);
    return 1;
}
