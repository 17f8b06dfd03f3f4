// Unwind rules that only a debugger needs are in .debug_frame, which is not loaded.
// clang: -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables
// object:
// assemble:
// expect: called
#include <stdio.h>

int main(void) { puts("called"); }

// OBJECT-NOT: .eh_frame
// OBJECT:     .debug_frame PROGBITS {{[0-9a-f ]+}} 00 0 0 8
// OBJECT-NOT: .eh_frame
// OBJECT:     Relocation section '.rela.debug_frame'
// OBJECT:     R_AARCH64_ABS32 {{0+}} .debug_frame + 0
// OBJECT:     R_AARCH64_ABS64 {{0+}} .text + 0
