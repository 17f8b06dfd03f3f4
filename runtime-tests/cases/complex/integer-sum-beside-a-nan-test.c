// A loop that sums complex products and integers tests only the floating-point sums for NaN.
// run:
// expect: -20 40 28
#include <complex.h>
#include <stdio.h>

__attribute__((noinline)) float complex sum_products(const float complex *a, const float complex *b,
                                                     const long *weights, long count, long *total_weight) {
    float complex sum = 0;
    long total = 0;
    for (long i = 0; i < count; i++) {
        sum += a[i] * b[i];
        total += weights[i];
    }
    *total_weight = total;
    return sum;
}

int main(void) {
    float complex a[8], b[8];
    long weights[8], total_weight;
    volatile long count = 8;
    for (int i = 0; i < count; i++) {
        a[i] = 0.5f + I;
        b[i] = 3 + 4 * I;
        weights[i] = i;
    }
    float complex sum = sum_products(a, b, weights, count, &total_weight);
    printf("%g %g %ld\n", crealf(sum), cimagf(sum), total_weight);
}
