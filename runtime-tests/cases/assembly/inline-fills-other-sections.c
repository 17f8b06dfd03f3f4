// Inline assembly records its own address in another section, names a label, reads a table and aligns a loop.
// run:
// assemble:
// link: -static -fuse-ld=lld
// link: -pie
// expect: 1 1 30 1

#include <stdio.h>

extern void *const __start_sites[], *const __stop_sites[];

__attribute__((noinline)) static void *site(void) {
    void *address;
    __asm__ volatile("1: adr %0, 1b\n"
                     ".pushsection sites, \"aw\"\n"
                     ".balign 8; .quad 1b\n"
                     ".popsection"
                     : "=r"(address));
    return address;
}

__attribute__((noinline)) static int look_up(long index) {
    int entry;
    __asm__("adrp %x0, table%=; add %x0, %x0, :lo12:table%=; ldr %w0, [%x0, %1, lsl #2]\n"
            ".section .rodata; .balign 4; table%=: .word 10, 20, 30; .previous"
            : "=&r"(entry)
            : "r"(index));
    return entry;
}

__attribute__((noinline)) static unsigned long aligned(void) {
    unsigned long address;
    __asm__ volatile("nop; .p2align 6; 1: adr %0, 1b" : "=r"(address));
    return address;
}

int main(void) {
    printf("%d %d %d %d\n", (int)(__stop_sites - __start_sites), site() == __start_sites[0], look_up(2), aligned() % 64 == 0);
}
