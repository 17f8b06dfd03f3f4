// Cross spectrum: a times the conjugate of b. The buffers may overlap.
// call: out f32x2[n], in f32x2[n], in f32x2[n], n
typedef struct { float re, im; } cfloat;

void kernel(cfloat *out, const cfloat *a, const cfloat *b, int n) {
    for (int i = 0; i < n; i++) {
        cfloat x = a[i], y = b[i];
        out[i].re = x.re * y.re + x.im * y.im;
        out[i].im = x.im * y.re - x.re * y.im;
    }
}
