// More values live across calls than there are registers to keep them in.

volatile long seed = 11;

__attribute__((noinline)) long observe(long x) { return x * seed % 1000; }

struct range { int low; long high; };

__attribute__((noinline)) long churn(long a, int rounds, double scale, unsigned char small) {
    long b = a * seed, c = b + seed, d = c ^ seed, e = d - seed, f = e * seed, g = f + seed, h = g ^ seed;
    int i = h - seed, j = i * seed, k = j + seed, l = k ^ seed, m = l - seed, n = m + seed, o = n ^ seed;
    short p = o * seed;
    float half = scale / seed;
    struct range range = {seed, -seed};
    int round = 0;
    while (round < rounds) {
        a += observe(b + c);
        if (a & 1)
            b ^= d + e, i += j * k, range.low += small;
        else
            c -= f * g, l ^= m + n, range.high -= p;
        d += h, e ^= a, f += o, g -= b, h ^= c, j += l, k ^= i, m += j, n -= k, o ^= m, p += 77, small += 3;
        scale += half;
        half += 1;
        round++;
    }
    return a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + small + range.low + range.high + scale;
}

int main(void) { return churn(seed, seed - 3, seed / 2.0, seed + 200) == 0; }
