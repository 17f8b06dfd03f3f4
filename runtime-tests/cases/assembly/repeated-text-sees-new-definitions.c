// The same text assembles differently once a macro or a symbol that it uses has changed.
// run:
// expect: 1 1 2 3 5

#include <stdio.h>

#define READ() ({ long n; __asm__ volatile(".ifdef value; mov %0, value; .else; mov %0, 1; .endif" : "=r"(n)); n; })

int main(void) {
    long first = READ(), second = READ();
    __asm__ volatile("value = 2");
    long third = READ();
    __asm__ volatile("value = 3");
    long fourth = READ();

    register long counter __asm__("x9") = 4;
    __asm__ volatile("sev" : "+r"(counter));
    __asm__ volatile(".macro sev; add x9, x9, 1; .endm");
    __asm__ volatile("sev" : "+r"(counter));
    printf("%ld %ld %ld %ld %ld\n", first, second, third, fourth, counter);
}
