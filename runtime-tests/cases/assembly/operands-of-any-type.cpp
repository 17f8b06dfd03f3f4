// The optimization barriers of benchmarks, on values of every size, and operands in several registers.
// clang: -O0
// clang: -O2
// run:

#include "check.h"

template <class T> static void check_barriers() {
    T value, copy;
    fill(&value, sizeof value);
    memcpy(&copy, &value, sizeof value);
    asm volatile("" : "+r,m"(value) : : "memory");
    asm volatile("" : "+m,r"(value) : : "memory");
    asm volatile("" : : "r,m"(value) : "memory");
    asm volatile("nop" : "+rm"(value));
    asm volatile("nop" : "+X"(value));
    CHECK(memcmp(&copy, &value, sizeof value) == 0);
}

template <int size> struct Bytes { char bytes[size]; };

int main() {
    check_barriers<char>(), check_barriers<float>(), check_barriers<double>(), check_barriers<long double>();
    check_barriers<u128>(), check_barriers<VECTOR(u8, 4)>(), check_barriers<VECTOR(u32, 4)>();
    check_barriers<VECTOR(u32, 16)>(), check_barriers<Bytes<3>>(), check_barriers<Bytes<8>>();
    check_barriers<Bytes<16>>(), check_barriers<Bytes<24>>(), check_barriers<Bytes<1000>>();

    u128 wide = (u128)5 << 64 | 7;
    asm("add %0, %0, 1; add %H0, %H0, 2" : "+r"(wide));
    CHECK(wide == ((u128)7 << 64 | 8));

    register char *bound asm("sp");
    char *moved;
    asm volatile("mov %1, sp" : "=r"(bound), "=r"(moved));
    CHECK(bound == moved);
}
