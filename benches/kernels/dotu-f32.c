// BLAS cdotu on interleaved floats.
// call: n, in f32x2[n], in f32x2[n], out f32x2[1]
typedef struct { float re, im; } cfloat;

void kernel(long n, const cfloat *x, const cfloat *y, cfloat *result) {
    float re = 0, im = 0;
    for (long i = 0; i < n; i++) {
        re += x[i].re * y[i].re - x[i].im * y[i].im;
        im += x[i].re * y[i].im + x[i].im * y[i].re;
    }
    *result = (cfloat){re, im};
}
