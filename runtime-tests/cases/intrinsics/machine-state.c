// The builtins that read the stack and the system registers.
// run:
#include "check.h"

static __thread int local;
register char *stack asm("sp");

__attribute__((noinline)) void *own_caller(void) { return __builtin_return_address(0); }
__attribute__((noinline)) void *callers_frame(void) { return __builtin_frame_address(1); }

int main(void) {
    CHECK((char *)own_caller() > (char *)main && (char *)own_caller() < (char *)main + 4096);
    CHECK(callers_frame() == __builtin_frame_address(0) && (char *)__builtin_frame_address(0) >= stack);
    CHECK((char *)__builtin_dwarf_cfa() > (char *)__builtin_frame_address(0));
    CHECK((char *)&local > (char *)__builtin_thread_pointer());
    u64 before = __builtin_readcyclecounter();
    CHECK(__builtin_readsteadycounter() >= before);
    __builtin_prefetch(&local, 1, 2);
    __builtin_arm_wsr64("fpcr", 1 << 22);
    CHECK(__builtin_arm_rsr64("3:3:4:4:0") == 1 << 22);
}
