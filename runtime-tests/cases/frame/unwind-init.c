// A conservative collector finds the callee-saved registers between the stack address and the caller's frame.
// run:
#include "check.h"

__attribute__((noinline)) int is_on_stack(u64 complement, const u64 *end) {
    __builtin_unwind_init();
    for (const volatile u64 *word = __builtin_stack_address(); word < end; word++)
        if (*word == ~complement) return 1;
    return 0;
}

int main(void) {
    register u64 root asm("x27") = ~0x123456789abcull;
    asm volatile("" : "+r"(root));
    CHECK(is_on_stack(0x123456789abc, __builtin_stack_address()));
    asm volatile("" : : "r"(root));
}
