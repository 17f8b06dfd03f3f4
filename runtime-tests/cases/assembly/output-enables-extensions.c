// The output of -S names the extensions that it uses, again after inline assembly has reset them.
// clang: -O2 -march=armv8.5-a+sve2
// assemble:
// expect: 3 2

#include <arm_acle.h>
#include <arm_sve.h>
#include <stdio.h>

int counter = 1;
__attribute__((noinline)) int convert(double value) { return __jcvt(value); }

int main(void) {
    __asm__ volatile(".arch armv8-a");
    __atomic_fetch_add(&counter, convert(2.5), __ATOMIC_SEQ_CST);
    printf("%d %d\n", counter, (int)svcntd());
}
