// Bytes stay in narrow lanes, records are loaded by field, and a floating-point sum keeps its order.
// clang: -O2 -Xclang -disable-llvm-passes
// code: -passes=default<O2>

// CODE-LABEL: add_bytes
// CODE: add v{{[0-9]+}}.16b
void add_bytes(unsigned char *a, const unsigned char *b, int n) {
    for (int i = 0; i < n; i++) a[i] += b[i];
}

// CODE-LABEL: add_fields
// CODE: ld3
void add_fields(int *restrict a, const int *b, int n) {
    for (int i = 0; i < n; i++) a[i] = b[3 * i] + b[3 * i + 1] + b[3 * i + 2];
}

// CODE-LABEL: add_four
// CODE: fadd v{{[0-9]+}}.4s
void add_four(float *restrict a, const float *b) {
    for (int i = 0; i < 4; i++) a[i] += b[i];
}

// CODE-LABEL: sum_in_order
// CODE-NOT: fadd v
float sum_in_order(const float *a, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}
