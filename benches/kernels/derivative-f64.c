// A derivative in the frequency domain: the index is an operand.
// call: out f64x2[n], n
#include <complex.h>

void kernel(double complex *spectrum, int n, double spacing) {
    for (int i = 0; i < n; i++) spectrum[i] *= I * (spacing * i);
}
