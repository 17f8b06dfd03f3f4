// An inner sum that is the same in every outer iteration has no partner to share a register with.
// clang: -O2 -fno-slp-vectorize -mcpu=a64fx
// compile:
void spread(double *o, double *a, double *b, long n, long m) {
    for (long i = 0; i < n; i++) {
        double x = 0;
        for (long j = 0; j < m; j++) x += a[2 * j] * b[2 * j] - a[2 * j + 1] * b[2 * j + 1];
        double re = x + b[2 * (n - 1 - i) + 1], im = (o[2 * i + 1] - a[2 * i + 1]) * (a[2 * i] - a[2 * i]);
        o[2 * i + 2] += re, o[2 * i + 3] += im;
    }
}
