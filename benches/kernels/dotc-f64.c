// BLAS zdotc with unit strides.
// call: n, in f64x2[n], in f64x2[n], out f64x2[1]
#include <complex.h>

void kernel(int n, const double complex *x, const double complex *y, double complex *result) {
    double complex sum = 0;
    for (int i = 0; i < n; i++) sum += conj(x[i]) * y[i];
    *result = sum;
}
