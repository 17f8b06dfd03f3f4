// The foldings that most scalar code depends on, one to a function.
// clang: -O2 -fno-asynchronous-unwind-tables -fomit-frame-pointer
// golden:
typedef unsigned long u64;

long indexed(const int *p, int i) { return p[i]; }
unsigned field(u64 x) { return x >> 12 & 0x7f; }
u64 insert(u64 x, u64 y) { return (x & ~0xff0ul) | (y & 0xff) << 4; }
long extended(long x, short y) { return x + y * 4L; }
long widening(int x, int y, long z) { return z - (long)x * y; }
u64 high_half(u64 x, u64 y) { return (unsigned __int128)x * y >> 64; }
unsigned by_ten(unsigned x) { return x / 10; }
int in_range(int x, int y, int z) { return x < y && y < z; }
int count(int x, int y, int n) { return n + (x == y); }
long magnitude(long x) { return x < 0 ? -x : x; }
int not_negative(int x) { return x > 0 ? x : 0; }
unsigned mixed(unsigned x, unsigned y) { return ~x & (y >> 3 | y << 29); }
double fused(double x, double y, double z) { return z - x * y; }
void copy(char *to, const char *from) { __builtin_memcpy(to, from, 39); }
void callee(void);
void on_bit(int x) { if (x & 64) callee(); }
