#include "check.h"

typedef unsigned long Function(unsigned long first, unsigned long second);
Function keep_across_call, reload_after_spill, swap_arguments, pass_truncations, choose_through_phi, pass_to_assembly;

void check_arguments(unsigned long first, unsigned long second) { CHECK(first >> 32 == 0 && second >> 32 == 0); }

int main(void) {
    const unsigned long first = 0x1234567800000001, second = 0x2345678900000002;
    CHECK(keep_across_call(first, second) == 1);
    CHECK(reload_after_spill(first, second) == 1);
    swap_arguments(first, second);
    pass_truncations(first, second);
    CHECK(choose_through_phi(first, second) == 2);
    CHECK(pass_to_assembly(first, second) == 1);
}
