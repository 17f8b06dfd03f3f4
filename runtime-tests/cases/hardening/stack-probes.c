// A frame larger than the guard below a stack faults on the guard, and never reaches the memory beyond it.
// clang: -O2 -fstack-clash-protection -mstack-probe-size=4096
// run:
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "check.h"

enum { BEYOND = 1 << 20, GUARD = 8192, STACK = 4096 };
static sigjmp_buf faulted;
static volatile long size = 200000;

#define TOUCH(bytes) asm volatile("strb wzr, [%0]" : : "r"(bytes) : "memory")
static void unrolled(void) { char bytes[16000]; TOUCH(bytes); }
static void looped(void) { char bytes[300000]; TOUCH(bytes); }
static void aligned(void) { _Alignas(32768) char bytes[16000]; TOUCH(bytes); }
static void dynamic(void) { TOUCH(__builtin_alloca(size)); }

static void on_fault(int signal) { siglongjmp(faulted, 1); }

int main(void) {
    static char signal_stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, 0);
    char *memory = mmap(0, BEYOND + GUARD + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(memory, 1, BEYOND);
    CHECK(mprotect(memory + BEYOND, GUARD, PROT_NONE) == 0);

    static void (*const frames[])(void) = {unrolled, looped, aligned, dynamic};
    static ucontext_t outer, inner;
    for (volatile int k = 0; k < 4; k++) {
        getcontext(&inner);
        inner.uc_stack = (stack_t){.ss_sp = memory + BEYOND + GUARD, .ss_size = STACK};
        inner.uc_link = &outer;
        makecontext(&inner, frames[k], 0);
        if (!sigsetjmp(faulted, 1)) {
            swapcontext(&outer, &inner);
            CHECK(!"the frame leapt the guard");
        }
        CHECK(!memchr(memory, 0, BEYOND));
    }
}
