#include "check.h"

typedef unsigned long Function(unsigned long bound);
Function scalar_remainder, truncated_minimum, wide_minimum, member_remainder, lane_remainder, scalable_remainder,
    frozen_lanes, frozen_phi;

// Gives each caller-saved register, other than the argument, a large value of its own.
void fill_registers(void);
asm(".text; fill_registers:\n"
    ".irp n,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17\n mov x\\n, #1001 * \\n\n .endr\n"
    ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23\n movi v\\n\\().16b, #\\n + 1\n .endr\n ret");

int main(void) {
    Function *functions[] = {scalar_remainder, truncated_minimum,  wide_minimum, member_remainder,
                             lane_remainder,   scalable_remainder, frozen_lanes, frozen_phi};
    FOR(index, sizeof functions / sizeof *functions) {
        fill_registers();
        CHECK(functions[index](7) <= 7);
    }
}
