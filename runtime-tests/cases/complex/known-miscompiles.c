#include "check.h"

typedef void Kernel(float *out, const float *a, const float *b);
Kernel negative_zero, repeated_addend, crooked_mask, negated_factor, sign_of_fma, conjugate_second,
    late_splats_and_two_exits;

static const float a[] = {1, 2, 3, 4, 5, 6, 7, 8}, b[] = {10, 20, 30, 50, 70, 110, 130, 170};

#define EXPECT(kernel, a, b, ...) \
    do { \
        float out[8], expected[] = {__VA_ARGS__}; \
        kernel(out, a, b); \
        CHECK(!memcmp(out, expected, sizeof expected)); \
    } while (0)

int main(void) {
    const float zeros[] = {-0.0f, 0.0f, -0.0f, -0.0f}, ones[] = {1, 1, 1, 1};
    EXPECT(negative_zero, zeros, ones, -0.0f, 0.0f, 0.0f, -0.0f);
    EXPECT(repeated_addend, a, b, 21, 42, 63, 104);
    EXPECT(crooked_mask, a, b, -19, 12, -47, 34, -103, 76, -165, 138);
    EXPECT(negated_factor, a, b, 30, -40, 110, -270);
    EXPECT(sign_of_fma, a, b, 40, -20, 140, -220);
    EXPECT(conjugate_second, a, (b + 2), 130, 10, 650, -50);
    EXPECT(late_splats_and_two_exits, a, b, -100, -140, 200, 320);
}
