// A call through a pointer of the wrong type traps, and the trap names the registers that the kernel reports.
// clang: -O2 -fsanitize=kcfi
// clang: -O2 -fsanitize=kcfi -fpatchable-function-entry=4,2 -mbranch-protection=standard -ffixed-x9
// run:
#include "check.h"
#include <signal.h>
#include <ucontext.h>

static volatile int trap_count;
static void *volatile target;

static long sum(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
    return a + b + c + d + e + f + g + h + i;
}
static int twice(int x) { return 2 * x; }
static int halve(unsigned x) { return x / 2; }

static void resume(int signal, siginfo_t *info, void *context) {
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    u32 immediate = *(u32 *)state->pc >> 5 & 0xffff;
    CHECK(immediate >> 10 == 0x20 && state->regs[immediate & 31] == (u64)target);
    const u32 *hash = (const u32 *)twice - 1;
    while (*hash == 0xd503201f) hash--;
    CHECK(state->regs[immediate >> 5 & 31] == *hash);
    trap_count++;
    state->pc += 4;
}

__attribute__((noinline)) int call(int x) { return ((int (*)(int))target)(x) + 1; }
__attribute__((noinline)) int tail_call(int x) { return ((int (*)(int))target)(x); }

int main(void) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = resume, .sa_flags = SA_SIGINFO}, 0);
    target = sum;
    CHECK(((typeof(sum) *)target)(1, 2, 3, 4, 5, 6, 7, 8, 9) == 45);
    target = twice;
    CHECK(call(4) == 9 && tail_call(4) == 8 && trap_count == 0);
    target = halve;
    CHECK(call(4) == 3 && trap_count == 1);
    CHECK(tail_call(4) == 2 && trap_count == 2);
}
