// Each loop runs twice, optimized and under `optnone`, for every length and for arrays that overlap in every way.
// clang: -O2 -Xclang -disable-llvm-passes -fno-strict-aliasing -fwrapv
// clang: -O2 -Xclang -disable-llvm-passes -fno-strict-aliasing -g
// run:
#include "check.h"

enum { SIZE = 4096, MAX_LENGTH = 70 };
typedef u64 Kernel(void *, void *, void *, int, int);

static void compare_kernels(const char *name, Kernel *optimized, Kernel *reference, int size, int is_float) {
    static _Alignas(16) u8 initial[SIZE], expected[SIZE], actual[SIZE];
    static const int distances[] = {1024, 0, 1, -1, 2, -3, 4, 7, -8, 15, 16, -17, 33};
    fill(initial, SIZE);
    if (is_float) FOR(i, SIZE / 4) ((float *)initial)[i] = (int)(any() % 2001) - 1000;
    FOR(d, sizeof distances / sizeof *distances) for (int n = 0; n <= MAX_LENGTH; n += d ? 5 : 1) {
        int k = (u8)any(), b = 512 + (d ? distances[d] * size : 1024), c = d % 2 ? 512 - size : 2560;
        memcpy(expected, initial, SIZE), memcpy(actual, initial, SIZE);
        u64 difference = reference(expected + 512, expected + b, expected + c, n, k) ^
                         optimized(actual + 512, actual + b, actual + c, n, k);
        if (difference || memcmp(expected, actual, SIZE)) printf("%s: length %d, distance %d\n", name, n, distances[d]), exit(1);
    }
}

#define BODY(T, ...) (void *x, void *y, void *z, int n, int k) { T *a = x, *b = y, *c = z; u64 r = 0; __VA_ARGS__; return r; }
#define KERNEL(name, T, ...)                                                      \
    __attribute__((noinline)) static u64 name BODY(T, __VA_ARGS__)                \
    __attribute__((optnone)) static u64 name##_reference BODY(T, __VA_ARGS__)     \
    __attribute__((constructor)) static void check_##name(void) {                 \
        compare_kernels(#name, name, name##_reference, sizeof(T), (T)0.5 != 0);   \
    }

KERNEL(add, u32, FOR(i, n) a[i] = b[i] + c[i])
KERNEL(scale, float, FOR(i, n) a[i] += b[i] * k)
KERNEL(average, u8, FOR(i, n) a[i] = (b[i] + c[i] + 1) >> 1)
KERNEL(blend, u8, FOR(i, n) a[i] = (b[i] * (k & 255) + c[i] * (255 - (k & 255))) >> 8)
KERNEL(saturate, u8, FOR(i, n) { int t = b[i] + (i8)c[i]; a[i] = t < 0 ? 0 : t > 255 ? 255 : t; })
KERNEL(signed_shift, i16, FOR(i, n) a[i] = (b[i] * 3 - c[i]) >> 3)
KERNEL(distance, u8, FOR(i, n) r += abs(a[i] - b[i]))
KERNEL(dot, i8, int s = k; FOR(i, n) s += a[i] * b[i]; r = s)
KERNEL(extremes, i16, int low = k, high = 0; FOR(i, n) { if (a[i] < low) low = a[i]; if (b[i] > high) high = b[i]; } r = low * 65536ll + high)
KERNEL(count, u8, FOR(i, n) if (a[i] > k) r++)
KERNEL(alternate, u32, u32 s = 1; FOR(i, n) s -= a[i] ^ i; r = s)
KERNEL(ordered_sum, float, float s = 0; FOR(i, n) s += a[i] / 7; memcpy(&r, &s, 4))
KERNEL(reverse, u16, FOR(i, n) a[i] = b[n - i])
KERNEL(descend, u32, for (int i = n; i > 0; i--) a[i] = b[i - 1] + i)
KERNEL(pairs, u16, FOR(i, n) { u16 s = b[2 * i], t = b[2 * i + 1]; a[2 * i] = s + t; a[2 * i + 1] = s - t; })
KERNEL(pixels, u8, FOR(i, n) a[i] = (77 * b[3 * i] + 150 * b[3 * i + 1] + 29 * b[3 * i + 2]) >> 8)
KERNEL(expand, u8, FOR(i, n) { a[0] = b[0]; a[1] = b[1]; a[2] = b[2]; a[3] = 255; a += 4; b += 3; } r = a - (u8 *)x)
KERNEL(gaps, u32, FOR(i, n) a[i] = b[2 * i] ^ c[i])
KERNEL(previous, u32, u32 last = k; FOR(i, n) { u32 t = b[i]; a[i] = t - last; last = t; } r = last)
KERNEL(carried, u32, FOR(i, n) a[i + 3] = a[i] + b[i])
KERNEL(prefix, u8, FOR(i, n) a[i] = a[i - 1] + b[i])
KERNEL(last_value, u16, FOR(i, n) r = a[i] = b[i] * 3)
KERNEL(invariant_load, u32, FOR(i, n) a[i] = b[i] + *c)
KERNEL(conditional_store, u32, FOR(i, n) if (b[i] & 1) a[i] = c[i])
KERNEL(branches, u32, FOR(i, n) { u32 t = b[i]; if (t & 1) t = t & 2 ? t * 3 : t >> 1; else t ^= k; a[i] = t; })
KERNEL(convert, float, FOR(i, n) ((int *)a)[i] = b[i] > 0 ? (int)(c[0] > 2000) : i)
KERNEL(narrow_counter, u8, for (u8 i = k, j = 0; j != n; i++, j++) a[j] = b[i])
KERNEL(pointers, u64, for (u64 *end = a + n / 2; a != end;) *a++ = *b++ >> 3)
KERNEL(copy, u16, FOR(i, n) a[i] = b[i])
KERNEL(clear, u32, FOR(i, n) a[i] = 0)
KERNEL(resumed, u32, long i = 0; for (; i < 40; i++) a[i] = 8; for (; i < 40 + n; i++) a[i] = 9; r = i)
KERNEL(unswitch, u32, FOR(i, n) { if (k & 1) a[i] += b[i]; else a[i] -= c[i]; })
KERNEL(unroll, u32, FOR(i, 4) FOR(j, 3) a[i] += b[j] * n)
KERNEL(search, u8, int i = 0; while (i < n && a[i] > k / 8) i++; r = i)
KERNEL(quad, u32, a[0] = b[0] + c[0]; a[1] = b[1] + c[1]; a[2] = b[2] + c[2]; a[3] = b[3] + c[3])
KERNEL(in_place_quad, u32, u32 t = b[0]; FOR(i, 4) a[i] = a[i] * 3 + t)
KERNEL(chained_quad, u32, FOR(i, 4) a[i + 1] = a[i] * 3)
KERNEL(loaded_quad, u32, u32 p = b[0], q = b[1], s = b[2], t = b[3]; a[0] = p * k; a[1] = q * k; a[2] = s * k; a[3] = t * k; r = q)

int main(void) {}
