// Without floating-point registers, arithmetic calls the runtime with the bits in general registers.
// clang: -O2 -march=armv8-a+nofp -mabi=aapcs-soft
// run:
// with: soft-float-runtime.c
#include "check.h"

typedef VECTOR(float, 4) Floats;
typedef VECTOR(short, 8) Shorts;

volatile double third = 1.0 / 3, not_a_number = NAN;
volatile float ten = 10;
volatile long large = -(1l << 40);

__attribute__((noinline)) double sum(int count, ...) {
    va_list list;
    va_start(list, count);
    double total = 0;
    while (count--) total += va_arg(list, double);
    return total;
}

__attribute__((noinline)) Floats scale(Floats x, float factor) { return x * factor; }
__attribute__((noinline)) Shorts clamp(Shorts x, Shorts limit) { return __builtin_elementwise_min(x, limit); }

int main(void) {
    CHECK(third * 3 == 1 && 1 - third > 0.66 && ten / 4 == 2.5f && -third < 0 && fabs(-third) == third);
    CHECK((float)third == 1.0f / 3 && (double)ten == 10 && (int)ten == 10 && (long)(large * third) == -366503875925);
    CHECK(!(not_a_number < third) && !(not_a_number >= third) && not_a_number != third);
    CHECK(sum(10, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, (double)ten) == 55);
    Floats scaled = scale((Floats){1, 2, 3, 4}, ten);
    CHECK(scaled[0] == 10 && scaled[3] == 40);
    Shorts clamped = clamp((Shorts){1, 9, 2, 8, 3, 7, 4, 6}, (Shorts){5, 5, 5, 5, 5, 5, 5, 5});
    CHECK(clamped[0] == 1 && clamped[7] == 5);
}
